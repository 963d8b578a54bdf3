/** What `join` hands to `reconcile`. */

import type { EngineTotal, LogSegment } from "../../facts/log.js";
import type { ApiResponse } from "../../facts/transcript.js";
import type { RecordedSession } from "../dedupe/sessions.js";
import type { JoinedRequest, LedgerSession } from "../ledger.js";

/** A session's priced requests, beside the running totals that they have not been held against yet. */
export interface JoinedSession extends RecordedSession {
  readonly session: LedgerSession;
  readonly hasEvents: boolean;
  /** Some of its events did not arrive, and no debug log stands in for them. */
  readonly lostEvents: boolean;
  /** Those that it paid for. */
  readonly responses: readonly Readonly<ApiResponse>[];
  /** It launched a subagent whose transcript was not read. */
  readonly lacksAgentFile: boolean;
  /** The message ids and event keys of its requests for which no input has all token counts. */
  readonly lackingCounts: readonly string[];
  /** By time. A fork's parent is the owner of the last. */
  readonly copies: readonly Copy[];
  /** Another session's known spend can be inside a total of its own that goes on from an unknown one. */
  readonly mayHoldOthers: boolean;
  readonly segments: readonly JoinedSegment[];
}

/** A response in a session's files that another session paid for. */
export interface Copy {
  readonly owner: string;
  readonly time: number | null;
  readonly request: JoinedRequest;
}

export interface JoinedSegment extends Readonly<LogSegment> {
  /** What each of its request lines was joined to. */
  readonly joined: readonly JoinedRequest[];
  readonly opening: OpeningBalance;
}

/** The four figures of an engine line. */
export type Balance = Pick<EngineTotal, "costUsd" | "input" | "output" | "apiMs">;

/** What a segment's totals started from. */
export interface OpeningBalance<From = Balance & { sessionKey: string }> {
  /** "unknown": something that is not in the inputs. */
  readonly from: From | "nothing" | "unknown";
  readonly sure: boolean;
  /** The log begins, or begins again, in the middle of a launch: its totals hold requests that it does not show. */
  readonly midRun?: boolean | undefined;
}
