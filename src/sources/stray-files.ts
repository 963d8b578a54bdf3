/** Of the files in a folder that gave no facts, those that a run may have failed to write. */

import { basename, dirname, extname, sep } from "node:path";
import { UUID } from "../claude/uuid.js";
import { type Warning, warning } from "../facts/warnings.js";
import type { OutlinedFile } from "./source.js";

export interface StrayFile {
  path: string;
  shownAs: string;
  content: "empty" | "other-json" | "unrecognised";
}

const DATA_ENDING = /^[^.].*\.(?:jsonl?|ndjson|pb|binpb|grpc|db|gz)$|debug.*\.(?:log|txt)$/i;
const NAMED_BY_CLIENT = new RegExp(String.raw`^(?:agent-(?:.*-)?[0-9a-f]{6,}|${UUID})\.jsonl$`);
const OF_STDERR = /(?:std|\b)err(?:ors?)?\b/i;

/** `run-7.json` is named like `run-12.json`, in any folder. */
const shapeOf = (path: string): string => basename(path).replace(/\d+/g, "0");
const placeOf = (path: string): string => `${dirname(path)} ${extname(path)}`;

export function warningsOfStrays(strays: readonly StrayFile[], inputs: readonly OutlinedFile[]): Warning[] {
  if (strays.length === 0) return [];
  const pathsOf = (kind: string): string[] => inputs.flatMap((input) => (input.kind === kind && input.path) || []);
  const transcriptFolders = new Set(pathsOf("transcript").map(dirname));
  const results = pathsOf("headless");
  const [shapes, places] = [new Set(results.map(shapeOf)), new Set(results.map(placeOf))];
  // The client leaves empty transcripts.
  const isTranscript = (path: string): boolean =>
    path.endsWith(".jsonl") &&
    (transcriptFolders.has(dirname(path)) ||
      dirname(dirname(path)).endsWith(`${sep}projects`) ||
      path.includes(`${sep}subagents${sep}`) ||
      NAMED_BY_CLIENT.test(basename(path)));
  const isSuspect = ({ path, content }: StrayFile): boolean => {
    if (shapes.has(shapeOf(path))) return true;
    if (content === "other-json" || basename(path).startsWith(".") || isTranscript(path)) return false;
    if (content === "empty" && DATA_ENDING.test(basename(path))) return true;
    return places.has(placeOf(path)) && !OF_STDERR.test(basename(path));
  };
  return strays
    .filter(isSuspect)
    .map(({ shownAs, content }) => warning(content === "empty" ? "empty-file" : "no-result:file", { file: shownAs }));
}
