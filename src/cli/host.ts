import { inert } from "../render/safe-text.js";
import { wrap } from "../render/wrap.js";
import type { Environment } from "../sources/locations.js";

export type Output = NodeJS.WritableStream & { isTTY?: boolean; columns?: number; rows?: number };

/** The parts of `process` that the CLI uses, so that tests can drive it in-process. */
export interface Host {
  argv: string[];
  env: Environment;
  cwd(): string;
  stdin: AsyncIterable<Buffer> & { isTTY?: boolean };
  stdout: Output;
  stderr: Output;
  on(signal: NodeJS.Signals, listener: () => void): unknown;
  off(signal: NodeJS.Signals, listener: () => void): unknown;
}

export const EXIT = { done: 0, overBudget: 1, failed: 2 } as const;
const USUAL_WIDTH = 80;

export function widthOf(stream: Output): number {
  return stream.isTTY && stream.columns ? Math.max(60, Math.min(stream.columns, 100)) : USUAL_WIDTH;
}

/** A message on stderr. Only a terminal gets it wrapped: elsewhere, one line is easier to search. */
export function say({ stderr }: Host, message: string): void {
  const line = inert(message);
  stderr.write(`${stderr.isTTY ? wrap(line, widthOf(stderr)).join("\n") : line}\n`);
}

/** Until the function that it returns is called, these signals go to `listener` and do not end us. */
export function catchSignals(
  host: Host,
  signals: readonly NodeJS.Signals[],
  listener: (signal: NodeJS.Signals) => void = () => {},
): () => void {
  const listeners = signals.map((signal) => [signal, (): void => listener(signal)] as const);
  for (const [signal, each] of listeners) host.on(signal, each);
  return () => {
    for (const [signal, each] of listeners) host.off(signal, each);
  };
}

export function screenOf(stream: Output, env: Environment): { width: number; colour: boolean } {
  return { width: widthOf(stream), colour: wantsColour(stream, env) };
}

function wantsColour(stream: Output, env: Environment): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR !== undefined) return env.FORCE_COLOR !== "0" && env.FORCE_COLOR !== "false";
  return stream.isTTY === true && env.TERM !== "dumb";
}
