import { basename, dirname, sep } from "node:path";
import type { Input } from "../facts/input.js";

const LIKE_AN_INPUT = /^[^.]+$|^[^.].*\.(?:jsonl?|ndjson|log|txt|out|pb|binpb|bin|grpc|db|gz)$/i;
const NAMED_BY_CLIENT = /^(?:agent-|[0-9a-f]{8}-)/;

/** Of the empty files in a folder, those that a run may have failed to write. The client leaves empty transcripts. */
export function suspectEmpties<File extends { path: string }>(
  empties: readonly File[],
  inputs: readonly Input[],
): File[] {
  if (empties.length === 0) return [];
  const folders = new Set(
    inputs.flatMap(({ facts, path }) => (path && facts.kind === "transcript" ? dirname(path) : [])),
  );
  const isTranscript = (path: string): boolean =>
    path.endsWith(".jsonl") &&
    (folders.has(dirname(path)) ||
      dirname(dirname(path)).endsWith(`${sep}projects`) ||
      path.includes(`${sep}subagents${sep}`) ||
      NAMED_BY_CLIENT.test(basename(path)));
  return empties.filter(({ path }) => LIKE_AN_INPUT.test(basename(path)) && !isTranscript(path));
}
