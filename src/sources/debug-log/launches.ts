/** A large log is read launch by launch, so that threads can share it and no thread holds all of its requests. */

import { closeSync, openSync, readSync } from "node:fs";
import type { Input } from "../../facts/input.js";
import { Warnings } from "../../facts/warnings.js";
import { type FileFacts, failureOf } from "../file-facts.js";
import { CHUNK_BYTES, firstChunk } from "../io/bytes.js";
import { NEWLINE } from "../io/lines.js";
import type { Range } from "../source.js";
import { sessionInName } from "./builder.js";
import { LAUNCH } from "./grammar.js";
import { DebugLogReader } from "./reader.js";

const LINE_HEAD = /^\d{4}-\d\d-\d\dT[\d:.]{12}Z \[DEBUG\] $/;
const HEAD_BYTES = "2026-12-25T09:00:19.881Z [DEBUG] ".length;
const MARK = Buffer.from(LAUNCH);
let buffer: Buffer | undefined;

/** Only a log as the client wrote it, with its request lines, and not one that is named after its one session. */
export function canCut(path: string): boolean {
  const head = sessionInName(path) ? null : firstChunk(path);
  return head !== null && launchIn(head, 0) === 0 && head.includes("] [API REQUEST] ");
}

/** Each launch that starts in the range, to its end. `size` is the file's, as it was when it was listed. */
export function readLaunches(
  path: string,
  [from, to]: Range,
  size: number,
  onBytes: (count: number) => void,
): [Range, FileFacts][] {
  const launches: [Range, FileFacts][] = [];
  let open = null as { start: number; reader: DebugLogReader; warnings: Warnings } | null;
  const close = (end: number): void => {
    if (!open) return;
    const facts = { ...open.reader.finish(), looksBack: open.reader.looksBack };
    launches.push([[open.start, end], { kind: "facts", facts, warnings: open.warnings.list() }]);
    open = null;
  };
  try {
    for (const [at, block] of blocksOf(path, Math.max(0, from - 1), size)) {
      onBytes(Math.max(0, Math.min(block.length, to - at)));
      let start = 0;
      for (let next = launchIn(block, Math.max(0, from - at)); next >= 0; next = launchIn(block, next + 1)) {
        open?.reader.push(block.subarray(start, next));
        close(at + next);
        if (at + next >= to) return launches;
        const warnings = new Warnings();
        open = {
          start: at + next,
          warnings,
          reader: new DebugLogReader({ path, warnings, detail: false, keepAttributes: [] }, false),
        };
        start = next;
      }
      if (!open && at + block.length >= to) return launches;
      open?.reader.push(block.subarray(start));
    }
  } catch (error) {
    return [[[from, to], failureOf(error)]];
  }
  close(size);
  return launches;
}

/**
 * Whether launches that were read apart would read otherwise as one log: their clients ran at the same time, or their
 * lines may be repeated, in that log or another.
 */
export function areEntangled(inputs: readonly Input[]): boolean {
  if (!inputs.some(({ facts, slice }) => slice && facts.kind === "debug-log")) return false;
  const seen = new Set<string | number | null | undefined>();
  const lastTimes = new Map<string, number>();
  for (const { facts, slice, name } of inputs) {
    if (facts.kind !== "debug-log") continue;
    const { text, looksBack, segments } = facts;
    if ((text?.firstAt ?? 0) < (lastTimes.get(name) ?? 0)) return true;
    lastTimes.set(name, text?.lastAt ?? 0);
    if (!slice || text?.goesBack || seen.has(text?.firstAt) || (looksBack && slice === "later")) return true;
    if (segments.some(({ resumed, agents }) => !resumed && agents.some(({ id }) => seen.has(id)))) return true;
    for (const { agents } of segments) for (const { id } of agents) seen.add(id);
    seen.add(text?.firstAt);
  }
  return false;
}

/** Where the first line of a launch starts, from `from` on; -1 if nowhere. */
function launchIn(block: Buffer, from: number): number {
  for (let at = block.indexOf(MARK, from + HEAD_BYTES); at >= 0; at = block.indexOf(MARK, at + 1)) {
    const start = at - HEAD_BYTES;
    if ((start === 0 || block[start - 1] === NEWLINE) && LINE_HEAD.test(block.toString("latin1", start, at)))
      return start;
  }
  return -1;
}

/** With their positions. They end with a line, unless that is longer than a block or is the file's last. */
function* blocksOf(path: string, from: number, size: number): Generator<[number, Buffer]> {
  const fd = openSync(path, "r");
  buffer ??= Buffer.allocUnsafeSlow(CHUNK_BYTES);
  try {
    for (let at = from; at < size; ) {
      const count = readSync(fd, buffer, 0, Math.min(buffer.length, size - at), at);
      if (count === 0) return;
      const length = at + count < size ? buffer.lastIndexOf(NEWLINE, count - 1) + 1 || count : count;
      yield [at, buffer.subarray(0, length)];
      at += length;
    }
  } finally {
    closeSync(fd);
  }
}
