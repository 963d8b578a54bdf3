/** The JSON of `why`. */

import type { Basis } from "../claude/usage.js";
import type { Warning } from "../facts/warnings.js";
import type { PromptReport } from "./context-report.js";
import type { FrameKind } from "./frames.js";
import type { Account, Scope, SessionReport } from "./report.js";

export interface Cost {
  costUsd: number | null;
  isEstimate: boolean;
  /** The true figure may be higher. */
  costIsFloor: boolean;
}

export interface WhyRow extends Cost {
  /** Null for the last rows of a list: those that were cut, and the dollars that have no such name. */
  kind: FrameKind | null;
  /** A session's id, a cause's code, a tool, a whole path, and so on. */
  name: string;
  /** The same for a reader: a title, a cause in words, or the end of a path. */
  label: string;
  /** Of the target's cost. */
  share: number | null;
  /** Of calls, rebuilds or requests. Null where the row holds things of several kinds. */
  count: number | null;
  /** It explains this row. */
  command: string | null;
  /** The next level. They add up to this row. */
  rows?: WhyRow[];
}

/** `place` is a program or folder, `use` a program's subcommand, and `way` how a file or skill came into the context. */
export type WhyLevel = "session" | "day" | "thread" | "cause" | "part" | "place" | "use" | "item" | "way";

export interface WhyList {
  by: WhyLevel;
  /** Costliest first. They add up to the target's cost. */
  rows: WhyRow[];
}

/** The size of a thread's context, request by request. */
export interface ContextCurve {
  /** Each is the largest of `perPoint` requests. */
  tokens: number[];
  perPoint: number;
  /**
   * `at` is a request's index. A `compaction` follows its request. The others come before theirs: a `pause` that let the
   * cache expire, a costly `prompt`, and a `jump` in size.
   */
  marks: { at: number; kind: "compaction" | "pause" | "prompt" | "jump"; label?: string }[];
  /** The times of the first and the last request. */
  span?: [string, string] | undefined;
}

export interface WhySession
  extends Pick<SessionReport, "id" | "title" | "project" | "clientVersion" | "start" | "end"> {
  /** Of the main thread. Null if the inputs do not give its requests' sizes. */
  context: (ContextCurve & { requests: number; meanTokens: number }) | null;
  /** The costliest, in the order of their marks' labels. */
  prompts: Omit<PromptReport, "addedTokens">[];
}

export interface WhyReport extends Cost, WhyList {
  schemaVersion: 1;
  scope: Scope;
  /** Null for all that is selected. The kind `command` stands for the commands that name a file. */
  target: { kind: FrameKind; name: string } | null;
  /** How many sessions it cost anything in. */
  sessions: number;
  /** As in a row. */
  count: number | null;
  /** For what is carried in a context: the tokens that it added, and those that were billed for all requests that held it. */
  carried: { addedTokens: number; billedTokens: number } | null;
  /** The same dollars, divided in other ways. */
  also: WhyList[];
  /** The commands for the next step down. */
  next: { label: string; command: string }[];
  session: WhySession | null;
  /** For a file: what the commands that name it cost, beyond `costUsd`. */
  commands: Cost | null;
  /** For a skill: all of the requests that were made while it was active, as in `--by skill`. */
  whileActive: { requests: number | null; costUsd: number | null; basis: Basis | null } | null;
  /** Of the session or the day. For any other target, of all that is selected. */
  totals: Account;
  warnings: Warning[];
}
