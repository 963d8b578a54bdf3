import { runStatus } from "../api/status.js";
import { parseObject } from "../facts/values.js";
import { inert } from "../render/safe-text.js";
import { STATUS_PARTS, statusLine } from "../render/status-line.js";
import { shortened } from "../report/format.js";
import { errorText, UserError } from "../util/errors.js";
import { MIB } from "../util/limits.js";
import { EXIT, type Host } from "./host.js";
import { STATUS_HELP, type StatusFlags, statusFlagsOf } from "./status-flags.js";

/** Claude Code indents the line, and cuts what comes within this of the right edge. */
const MARGIN = 4;

/** Whatever happens, it prints one line and exits with 0: otherwise Claude Code blanks the row. */
export async function statusCommand(host: Host, args: string[]): Promise<number> {
  let flags: StatusFlags = {};
  let output: string;
  try {
    flags = statusFlagsOf(args, host.env);
    output = flags.help ? STATUS_HELP.trimEnd() : await statusText(host, flags);
  } catch (fault) {
    const error = errorText(fault);
    output = flags.json
      ? JSON.stringify({ schemaVersion: 1, error })
      : shortened(inert(`ccunseen: ${error}`), widthFor(host, flags));
  }
  host.stdout.on("error", () => {}).write(`${output}\n`);
  return EXIT.done;
}

async function statusText(host: Host, flags: StatusFlags): Promise<string> {
  const input = await readInput(host);
  if (!input) throw new UserError("no session data on stdin. See ccunseen statusline --help.");
  const status = await runStatus(input, { ...flags, cwd: host.cwd(), env: host.env });
  if (flags.json) return JSON.stringify(status);
  return statusLine(status, flags.show ?? STATUS_PARTS, widthFor(host, flags)) || (flags.show ? "" : "$?");
}

function widthFor({ env }: Host, { width }: StatusFlags): number {
  const columns = Number(env.COLUMNS);
  return width ?? (columns > 0 ? Math.max(1, columns - MARGIN) : Number.POSITIVE_INFINITY);
}

async function readInput({ stdin }: Host): Promise<object | null> {
  if (stdin.isTTY) return null;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stdin) {
    chunks.push(Buffer.from(chunk));
    size += chunk.length;
    if (size > MIB) return null;
  }
  return parseObject(new TextDecoder().decode(Buffer.concat(chunks)));
}
