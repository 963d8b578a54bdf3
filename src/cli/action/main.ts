/** The GitHub Action: `ci`, with the step's outputs and a comment on the pull request. */
import { appendFileSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Verdict } from "../../analysis/budgets/budgets.js";
import { runGate } from "../../api/ci.js";
import { annotation } from "../../render/github.js";
import { renderJson } from "../../render/json.js";
import { writeWholeFile } from "../../sources/io/whole-file.js";
import { errorText } from "../../util/errors.js";
import { ciPresentation, EXIT_BY_STATUS, REDACTED_FAILURE } from "../commands/ci.js";
import { type Host, say } from "../host.js";
import { announceFailure, announceVerdict } from "../output/github.js";
import { present } from "../output/present.js";
import { putComment } from "./comment.js";
import { isOn, optionsOf, pathsOf } from "./inputs.js";

interface Outcome {
  markdown: string;
  verdict?: Verdict;
  reportFile?: string;
}

/** Returns the step's exit status, which is that of `ci`. */
export async function runAction(host: Host): Promise<number> {
  let [comments, redact] = [false, false];
  let outcome: Outcome;
  try {
    [comments, redact] = [isOn(host.env, "comment"), isOn(host.env, "redact")];
    outcome = await judge(host, redact);
  } catch (error) {
    say(host, `error: ${errorText(error)}`);
    outcome = { markdown: announceFailure(host, host.stdout, redact ? REDACTED_FAILURE : errorText(error)) };
  }
  if (host.env.GITHUB_OUTPUT) appendFileSync(host.env.GITHUB_OUTPUT, outputsOf(outcome));
  // Also after a failure, so that an earlier run's PASS does not stay.
  if (comments) await comment(host, outcome.markdown);
  return EXIT_BY_STATUS[outcome.verdict?.status ?? "unknown"];
}

async function judge(host: Host, redact: boolean): Promise<Outcome> {
  const { env } = host;
  const gate = await runGate(pathsOf(env), { ...optionsOf(env), redact, cache: false, cwd: host.cwd(), env });
  const reportFile = join(mkdtempSync(join(env.RUNNER_TEMP ?? tmpdir(), "ccunseen-")), "ccunseen-report.json");
  writeWholeFile(reportFile, host.cwd(), renderJson(gate.report));
  const presentation = ciPresentation(gate);
  await present(host, {}, presentation);
  const markdown = await announceVerdict(host, host.stdout, gate.verdict, presentation);
  return { markdown, verdict: gate.verdict, reportFile };
}

/** An unknown figure is empty, never 0. */
function outputsOf({ verdict, reportFile }: Outcome): string {
  const totals = verdict?.report.totals;
  const hasCost = typeof totals?.costUsd === "number";
  const outputs = {
    status: verdict?.status ?? "unknown",
    "cost-usd": totals?.costUsd,
    "cost-basis": totals?.basis,
    "cost-is-floor": hasCost ? totals.costIsFloor : null,
    // A share of only some sessions would pass for that of all.
    "summary-share": totals?.coverage.summaries === 1 ? totals.summaryShare : null,
    "unseen-share": totals?.coverage.hidden === 1 ? totals.hidden.share : null,
    report: reportFile,
  };
  return Object.entries(outputs)
    .map(([name, value]) => `${name}=${value ?? ""}\n`)
    .join("");
}

/** A comment that cannot be written does not change the verdict. */
async function comment(host: Host, markdown: string): Promise<void> {
  try {
    if (!(await putComment(host.env, markdown)))
      say(host, "note: this run is of no pull request, so it has no comment.");
  } catch (error) {
    const cause = errorText((error as Error).cause ?? error);
    host.stdout.write(annotation("warning", "ccunseen cannot comment", `The comment was not written: ${cause}.`));
  }
}
