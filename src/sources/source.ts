/** What `readInputs` asks to have read, and the little that it needs to know of each result. */

import type { Facts, Input, InputKind } from "../facts/input.js";
import type { TranscriptPart } from "../facts/transcript.js";
import type { FileFacts } from "./file-facts.js";
import type { InputFile } from "./find-files.js";

/** From a byte up to, but not including, another. */
export type Range = readonly [from: number, to: number];

/** Gives the facts of sources that are not read from a file, in the thread that asks. */
export type Loader = (sources: Source[]) => Promise<[Source, FileFacts][]>;

/** A file, or something in its place. With an empty `stamp`, nothing of it is cached. */
export interface Source extends InputFile {
  /** `history`: it is opened only so that the history can keep it. */
  use: "given" | "discovered" | "history";
  /** The history lacks it. */
  keep?: boolean | undefined;
  fromHistory?: boolean;
  /** It is one of several that a large file is read as. */
  slice?: Input["slice"];
  loader?: Loader;
}

export interface Outline {
  kind: InputKind;
  /** One for each part of a transcript, segment of a log, or session with events of the client's own. */
  sessions: { id: string | null; start: number | null; end: number | null; mayBeFork?: boolean; agentIds?: string[] }[];
}

export type OutlinedFile = Outline & { path: string };

export type FileOutline = Exclude<FileFacts, { kind: "facts" }> | { kind: "facts"; outline: Outline };

export interface SourceReader {
  /** A source can have several results. `onKept` gets the history's text for each source with `keep`. */
  read(sources: Source[], onKept?: (source: Source, text: string) => Promise<void>): Promise<[Source, FileOutline][]>;
}

/** For facts that are in memory already. */
export function heldSource(origin: Pick<Source, "shownAs"> & Partial<Source>, result: FileFacts): Source {
  const loader: Loader = async (sources) => sources.map((source) => [source, result]);
  return { path: "", named: false, isPipe: false, size: 0, modifiedAt: 0, use: "given", ...origin, stamp: "", loader };
}

/** Of files that were not asked for, only transcripts count. */
export function counts({ use }: Pick<Source, "use">, kind: InputKind): boolean {
  return use === "given" || (use === "discovered" && (kind === "transcript" || kind === "agent-meta"));
}

/** Null if it does not count. */
export function inputOf(source: Source, result: FileFacts): Input | null {
  if (result.kind !== "facts" || (source.path !== "" && !counts(source, result.facts.kind))) return null;
  const { shownAs: name, path, use, fromHistory, slice } = source;
  const { facts, warnings } = result;
  return { name, path: path || undefined, facts, warnings, discovered: use === "discovered", fromHistory, slice };
}

export function outlineOf(result: FileFacts): FileOutline {
  if (result.kind !== "facts") return result;
  return { kind: "facts", outline: { kind: result.facts.kind, sessions: sessionsIn(result.facts) } };
}

function sessionsIn(facts: Facts): Outline["sessions"] {
  if ("parts" in facts)
    return facts.parts.map((part) => ({
      id: part.sessionId,
      start: part.start,
      end: part.end,
      mayBeFork: mayBeFork(part),
    }));
  if ("segments" in facts)
    return facts.segments.map(({ sessionId: id, start, end, agents }) => ({
      id,
      start,
      end,
      agentIds: agents.map((agent) => agent.id),
    }));
  const ids = new Set<string>();
  for (const event of "events" in facts ? facts.events : [])
    if (event.name === "api_request" && event.sessionId && !event.exported) ids.add(event.sessionId);
  return [...ids].map((id) => ({ id, start: null, end: null }));
}

function mayBeFork({ responses: [first], costStates }: TranscriptPart): boolean {
  return first !== undefined && !first.sidechain && first.sentAt === null && (first.copied || costStates.length > 0);
}
