import { runExport } from "../../api/export.js";
import type { ExportResult } from "../../api/options.js";
import { type Document, text } from "../../render/document.js";
import { renderJson } from "../../render/json.js";
import { renderTerminal } from "../../render/terminal.js";
import { sourceTable } from "../../render/views/sources.js";
import { formatCount, formatDuration, formatTotal, plural } from "../../report/format.js";
import { UserError } from "../../util/errors.js";
import { type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host, say, screenOf } from "../host.js";
import { deliver } from "../output/present.js";
import { Progress } from "../output/progress.js";

export interface ExportFlags extends ReadingFlags {
  endpoint?: string;
  attribute?: string[];
  dryRun?: boolean;
}

export async function exportCommand(host: Host, paths: string[], flags: ExportFlags): Promise<number> {
  const attributes = Object.fromEntries((flags.attribute ?? []).map(parsePair));
  const progress = new Progress(host.stderr, "Sending");
  const onSent = (delivered: number, total: number): void => progress.update(delivered, total);
  const onWait = (ms: number): void => {
    progress.clear();
    say(host, `The collector is busy, and asks for a pause of ${formatDuration(ms)}.`);
  };
  const result = await reading(host, flags, (options) =>
    runExport(paths, { ...options, attributes, onSent, onWait }),
  ).finally(() => progress.clear());
  const screen = screenOf(host.stdout, host.env);
  const chunks =
    flags.format === "json" ? renderJson(result) : result.failure ? [] : [renderTerminal(outcome(result), screen)];
  await deliver(host, {}, chunks, { warnings: result.warnings, files: [] });
  if (result.failure === null) return EXIT.done;
  const count = `${formatCount(result.delivered)} of ${plural(result.records, "record")} delivered`;
  throw new UserError(
    `${count} to ${result.endpoint}: ${result.failure}. You can export again: nothing will count twice.`,
  );
}

function parsePair(pair: string): [string, string] {
  const at = pair.indexOf("=");
  if (at < 1) throw new UserError(`--attribute ${pair} has no key and value. Write it as team=payments.`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

function outcome({ dryRun, records, sessions, endpoint, totals }: ExportResult): Document {
  if (records === 0) return { title: "", blocks: [text("No requests found, so nothing was sent.")] };
  const what = `${plural(records, "record")} of ${plural(sessions, "session")} (${totals.costUsd === null ? "cost unknown" : formatTotal(totals)})${endpoint ? ` to ${endpoint}` : ""}`;
  return {
    title: "",
    blocks: [text(dryRun ? `Dry run: would send ${what}.` : `Sent ${what}.`, "strong"), sourceTable(totals)],
  };
}
