/** What the readers learn from each kind of input. Plain data: it crosses threads and goes into the cache. */

import type { TelemetryEvent } from "./events.js";
import type { LogSegment, LogText } from "./log.js";
import type { AgentMeta, HeadlessPart, TranscriptPart } from "./transcript.js";
import type { Warning } from "./warnings.js";

/** Starts the key of a session whose id no input gives. */
export const STAND_IN = "unnamed-";

/** `looksBack`: a log has lines that a client of an earlier launch can have written. */
export type Facts =
  | { kind: "transcript"; parts: TranscriptPart[] }
  | { kind: "agent-meta"; meta: AgentMeta | null }
  | { kind: "debug-log"; segments: LogSegment[]; text?: LogText; looksBack?: boolean }
  | { kind: "events" | "store"; events: TelemetryEvent[] }
  | { kind: "headless"; parts: HeadlessPart[] };

export type InputKind = Facts["kind"];

/** One input that was read. */
export interface Input {
  /** As the user would write it. */
  name: string;
  /** Absolute. Facts that came from no file have none. */
  path?: string;
  facts: Facts;
  warnings: Warning[];
  /** Found by us and not asked for: it only counts for sessions that another input has. */
  discovered: boolean;
  /** A history gave its facts, and not the file itself. */
  fromHistory?: boolean;
  /** It is one of several that a large log or store is read as. */
  slice?: "first" | "later";
}
