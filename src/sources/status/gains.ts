/** Reads only the new lines of a running session's transcripts, since the status line runs every few seconds. */

import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { TranscriptGain } from "../../facts/status.js";
import { Warnings } from "../../facts/warnings.js";
import { isMissing } from "../../util/errors.js";
import { MAX_RECORD_BYTES } from "../../util/limits.js";
import { JsonRecords } from "../io/json-records.js";
import { NEWLINE } from "../io/lines.js";
import { TranscriptHandler } from "../transcript/handler.js";

/** How far a file was read, and a checksum of the bytes just before, which tells if it was rewritten. */
export type Bookmark = [offset: number, checksum: number];

export interface Gains {
  /** One for each file, the main one first. None before the first prompt. */
  gains: TranscriptGain[];
  bookmarks: Record<string, Bookmark>;
  /** Some lines are left for the next call. */
  isBehind: boolean;
}

const START: Bookmark = [0, 0];
const CHECKED_BYTES = 128;
/** The client kills a call when the next one is due, so a large session is read over several. */
const MOST_BYTES = MAX_RECORD_BYTES;

type Content = Pick<TranscriptGain, "parts" | "isDamaged" | "lastSpeaker">;
const NOTHING: Content = { parts: [], isDamaged: false, lastSpeaker: null };

export function readGains(mainPath: string, earlier: Record<string, Bookmark>): Gains {
  const result: Gains = { gains: [], bookmarks: {}, isBehind: false };
  let budget = MOST_BYTES;
  for (const path of [mainPath, ...subagentFiles(mainPath)]) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) {
      if (path === mainPath) break;
      continue;
    }
    const known = earlier[path] ?? START;
    const isUnchanged = stats.size === known[0];
    const read = isUnchanged || budget <= 0 ? null : gainAfter(path, known, stats.size);
    budget -= read?.length ?? 0;
    result.isBehind ||= read?.isBehind ?? !isUnchanged;
    result.bookmarks[path] = read?.bookmark ?? known;
    result.gains.push({ path, isMain: path === mainPath, modifiedAt: stats.mtimeMs, ...(read?.content ?? NOTHING) });
  }
  return result;
}

function gainAfter(
  path: string,
  known: Bookmark,
  size: number,
): { content: Content; length: number; bookmark: Bookmark; isBehind: boolean } {
  const { lines, ...place } = linesAfter(path, known, size);
  const content = contentOf(path, lines);
  // A compaction zeroes a reply's counts, and only the lines before it can restore them.
  const isZeroed = content.parts.some(({ responses }) => responses.some(({ promptTokens }) => promptTokens === 0));
  if (isZeroed && known !== START && size <= MOST_BYTES) return gainAfter(path, START, size);
  return { content, length: lines.length, ...place };
}

function subagentFiles(mainPath: string): string[] {
  const folder = join(mainPath.replace(/\.jsonl$/, ""), "subagents");
  try {
    const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
    return names.filter((name) => /agent-[^/\\]*\.jsonl$/.test(name)).map((name) => join(folder, name));
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}

/** Whole lines only: the last one may still be being written. */
function linesAfter(
  path: string,
  [offset, checksum]: Bookmark,
  size: number,
): { lines: Buffer; bookmark: Bookmark; isBehind: boolean } {
  const fd = openSync(path, "r");
  const bytesAt = (from: number, to: number): Buffer => {
    const buffer = Buffer.allocUnsafe(to - from);
    return buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, from));
  };
  const checksumAt = (at: number): number => crc32(bytesAt(Math.max(0, at - CHECKED_BYTES), at));
  try {
    const start = offset <= size && checksumAt(offset) === checksum ? offset : 0;
    const bytes = bytesAt(start, Math.min(size, start + MOST_BYTES));
    const isBehind = start + bytes.length < size;
    // A line past the limit is passed over, as damage.
    const length = bytes.lastIndexOf(NEWLINE) + 1 || (isBehind ? bytes.length : 0);
    return { lines: bytes.subarray(0, length), bookmark: [start + length, checksumAt(start + length)], isBehind };
  } finally {
    closeSync(fd);
  }
}

function contentOf(path: string, lines: Buffer): Content {
  const warnings = new Warnings();
  const reader = new JsonRecords(
    new TranscriptHandler({ path, warnings, detail: false, keepAttributes: [] }),
    warnings,
  );
  reader.push(lines);
  const facts = reader.finish();
  const [user, assistant] = [lines.lastIndexOf('"type":"user"'), lines.lastIndexOf('"type":"assistant"')];
  return {
    parts: facts?.kind === "transcript" ? facts.parts : [],
    isDamaged: warnings.list().length > 0,
    lastSpeaker: user === assistant ? null : user > assistant ? "user" : "assistant",
  };
}
