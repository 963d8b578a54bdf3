import { runStatus } from "../api/status.js";
import { inert } from "../render/safe-text.js";
import { STATUS_PARTS, type StatusPart, statusLine } from "../render/status-line.js";
import { shortened } from "../report/format.js";
import { parseObject } from "../sources/io/json-records.js";
import { errorText } from "../util/errors.js";
import { MIB } from "../util/limits.js";
import { EXIT, type Host } from "./host.js";

export interface StatusFlags {
  show?: StatusPart[];
  width?: number;
  format?: "line" | "json";
  prices?: string;
  timezone?: string;
}

/** Claude Code indents the line, and cuts what comes within this of the right edge. */
const MARGIN = 4;
const NO_INPUT = "no session data on stdin. See ccunseen statusline --help";

/** Whatever happens, it prints one line and exits with 0: otherwise Claude Code blanks the row. */
export async function statusCommand(host: Host, flags: StatusFlags): Promise<number> {
  try {
    const input = await readInput(host);
    if (!input) return statusFault(host, NO_INPUT, flags);
    const status = await runStatus(input, { ...flags, cwd: host.cwd(), env: host.env });
    const line = statusLine(status, flags.show ?? STATUS_PARTS, widthFor(host, flags));
    if (flags.format === "json") host.stdout.write(`${JSON.stringify(status)}\n`);
    else host.stdout.write(`${line || (flags.show ? "" : "$?")}\n`);
    return EXIT.done;
  } catch (error) {
    return statusFault(host, errorText(error), flags);
  }
}

export function statusFault(host: Host, message: string, flags: StatusFlags = {}): number {
  const line = shortened(inert(`ccunseen: ${message}`), widthFor(host, flags));
  host.stdout.write(`${flags.format === "json" ? JSON.stringify({ schemaVersion: 1, error: message }) : line}\n`);
  return EXIT.done;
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
