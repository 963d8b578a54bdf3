/** On GitHub Actions: the annotations and the step summary. Announcing returns the summary's Markdown. */
import { appendFileSync } from "node:fs";
import type { Verdict } from "../../analysis/budgets/budgets.js";
import { annotation, annotationsOf } from "../../render/github.js";
import { renderMarkdown } from "../../render/markdown.js";
import { failureView } from "../../render/views/ci.js";
import { fileProblem } from "../../util/errors.js";
import { type Host, type Output, say } from "../host.js";
import { type Presentation, render } from "./present.js";

export function isOnGithub({ env }: Host): boolean {
  return env.GITHUB_ACTIONS === "true" || Boolean(env.GITHUB_STEP_SUMMARY);
}

export async function announceVerdict(
  host: Host,
  commands: Output,
  verdict: Verdict,
  presentation: Presentation,
): Promise<string> {
  const { chunks } = await render("markdown", presentation, false);
  return announce(host, commands, annotationsOf(verdict), [...chunks].join(""));
}

export function announceFailure(host: Host, commands: Output, message: string): string {
  const error = annotation("error", "ccunseen cannot judge the budgets", message);
  return announce(host, commands, error, renderMarkdown(failureView(message)));
}

/** The summary is a courtesy: failing to write it does not change the verdict. */
function announce(host: Host, commands: Output, annotations: string, markdown: string): string {
  const { GITHUB_ACTIONS, GITHUB_STEP_SUMMARY: path } = host.env;
  if (GITHUB_ACTIONS === "true") commands.write(annotations);
  try {
    if (path) appendFileSync(path, `\n${markdown}`);
  } catch (error) {
    say(host, `warning: cannot append to the step summary ${path}: ${fileProblem(error)}`);
  }
  return markdown;
}
