import type { Warning } from "../../facts/warnings.js";
import type { Sheet } from "../../render/csv.js";
import type { Document } from "../../render/document.js";
import type { ViewOptions } from "../../render/views/parts.js";
import { wrap } from "../../render/wrap.js";
import { formatCount } from "../../report/format.js";
import type { Inputs } from "../../report/why-command.js";
import { writeWholeFile } from "../../sources/io/whole-file.js";
import { groupBy, sum } from "../../util/collections.js";
import { UserError } from "../../util/errors.js";
import type { Format, OutputFlags } from "../flags.js";
import { type Host, type Output, say, screenOf } from "../host.js";
import { refuseToOverwrite, writeStream } from "./write.js";

/** One result, ready for any format. */
export interface Presentation {
  json: object;
  view(options: ViewOptions): Promise<Document>;
  /** Gets the CSV module, which only that format loads. A command without it does not offer the format. */
  sheet?(sheets: typeof import("../../render/csv.js")): Sheet;
  /** Only `analyze` offers this format. */
  pprof?(): Promise<Uint8Array>;
  /** What `why` would have to be given. */
  inputs?: Inputs | null;
  warnings: Warning[];
  /** The files that were read. */
  files: string[];
}

const SCREEN_LINES = 50;
const FILES_NAMED = 3;
const MOST_WARNINGS_IN_A_DOCUMENT = 20;
const FORMAT_BY_ENDING: [RegExp, Format][] = [
  [/\.json$/i, "json"],
  [/\.csv$/i, "csv"],
  [/\.md$/i, "markdown"],
  [/\.html?$/i, "html"],
  [/\.(?:pb\.gz|pprof)$/i, "pprof"],
];

/** `--format`, or else what the ending of `--output` says. */
export function formatOf({ format, output }: OutputFlags): Format {
  return format ?? FORMAT_BY_ENDING.find(([ending]) => ending.test(output ?? ""))?.[1] ?? "table";
}

export async function present(
  host: Host,
  flags: OutputFlags,
  result: Presentation,
  stream: Output = host.stdout,
): Promise<void> {
  const screen = fileOf(flags) === undefined ? screenOf(stream, host.env) : undefined;
  const format = formatOf(flags);
  if (format === "pprof") {
    if (!result.pprof) throw new UserError(`${flags.output}: only analyze writes pprof. Give the file another ending.`);
    return deliver(host, flags, [await result.pprof()], result, stream);
  }
  const inputs = screen && format === "table" ? result.inputs : null;
  const { chunks, warnings } = await render(format, { ...result, inputs }, flags.all ?? false, screen);
  await deliver(host, flags, chunks, { ...result, warnings }, stream);
}

export function fileOf({ output }: OutputFlags): string | undefined {
  return output === "-" ? undefined : output;
}

/** Writes the text where the flags say, and then the warnings to stderr. */
export async function deliver(
  host: Host,
  flags: OutputFlags,
  chunks: Iterable<string | Uint8Array>,
  { warnings, files }: Pick<Presentation, "warnings" | "files">,
  stream: Output = host.stdout,
): Promise<void> {
  const file = fileOf(flags);
  if (file === undefined) await writeStream(stream, chunks);
  else {
    refuseToOverwrite(file, host.cwd(), [...files, ...(flags.prices ? [flags.prices] : [])]);
    writeWholeFile(file, host.cwd(), chunks);
  }
  for (const line of warningLines(warnings)) say(host, `warning: ${line}`);
}

/** `warnings` are those that are left for stderr. */
export async function render(
  format: Format,
  result: Presentation,
  all: boolean,
  screen = { width: 80, colour: false },
): Promise<{ chunks: Iterable<string>; warnings: Warning[] }> {
  if (format === "json")
    return { chunks: (await import("../../render/json.js")).renderJson(result.json), warnings: result.warnings };
  if (format === "csv" && result.sheet) {
    const sheets = await import("../../render/csv.js");
    return { chunks: [sheets.renderCsv(result.sheet(sheets))], warnings: result.warnings };
  }
  const document = await result.view({ all, charts: format === "html", inputs: result.inputs ?? null });
  const warnings = result.warnings.filter(({ code }) => !document.statedWarnings?.includes(code));
  const lines = warningLines(warnings).map((line) => `Warning: ${line}`);
  if (format === "table") {
    const room = (document.height ?? SCREEN_LINES) - sum(lines, (line) => wrap(line, screen.width).length);
    return { chunks: [(await import("../../render/terminal.js")).renderToFit(document, screen, room)], warnings };
  }
  // These travel without the stderr of the run that made them.
  document.blocks.push({ kind: "notes", lines: lines.slice(0, MOST_WARNINGS_IN_A_DOCUMENT) });
  if (format === "markdown")
    return { chunks: [(await import("../../render/markdown.js")).renderMarkdown(document)], warnings };
  return { chunks: [(await import("../../render/html/page.js")).renderHtml(document)], warnings };
}

/** Many files with one problem make one line. Its code leads to docs/warnings.md. */
function warningLines(warnings: Warning[]): string[] {
  return [...groupBy(warnings, (warning) => warning.message)].map(([message, alike]) => {
    const files = alike.flatMap((warning) => warning.file ?? []);
    const named =
      files.slice(0, FILES_NAMED).join(", ") +
      (files.length > FILES_NAMED ? ` and ${formatCount(files.length - FILES_NAMED)} more` : "");
    const count = sum(alike, (warning) => warning.count);
    return `${named ? `${named}: ` : ""}${message}${count > (named ? 0 : 1) ? ` (count: ${formatCount(count)})` : ""} [${alike[0]?.code}]`;
  });
}
