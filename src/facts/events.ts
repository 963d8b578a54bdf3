import type { Labels } from "../claude/dimensions.js";
import type { Basis, Usage } from "../claude/usage.js";

/** Values of the attributes that the user opted in to, as `[key, value]` pairs. */
export type Attributes = [string, string][];

interface EventBase {
  sessionId: string | null;
  /** 0 when the record has no time. */
  time: number;
  sequence: number | null;
  agentId: string | null;
  requestId: string | null;
}

/** What `ccunseen export` adds to a request. */
export interface ExportMark {
  basis: Basis | null;
  /** 1 for a request, 0 or null for dollars that belong to no single one. */
  requests: number | null;
  /** A hash of all that one export said about this session, so that sending the same again changes nothing. */
  batch: string;
  /** The period of the session that the export covers. */
  from: number;
  to: number;
  exportedAt: number;
  /** When the spending began, for a remainder of a total. */
  spanStart: number;
  /** The session's first tool-use id, by which an export that lacks the session's id is known. */
  anchor: string | null;
  /** What the exported inputs covered, as words: see `ledger/coverage-words.ts`. */
  coverageWords: string;
}

export interface RequestEvent extends EventBase {
  name: "api_request";
  version: string | null;
  source: string;
  model: string | null;
  usage: Usage | null;
  costUsd: number | null;
  durationMs: number | null;
  fast: boolean;
  labels: Labels;
  attributes: Attributes | null;
  exported: ExportMark | null;
}

export interface ErrorEvent extends EventBase {
  name: "api_error";
  source: string;
  model: string | null;
  statusCode: number | null;
}

export interface ToolEvent extends EventBase {
  name: "tool_result";
  tool: string;
  toolUseId: string | null;
  resultBytes: number | null;
}

export interface CompactionEvent extends EventBase {
  name: "compaction";
}

export interface AgentEvent extends EventBase {
  name: "subagent_completed";
  agentType: string | null;
  durationMs: number | null;
}

/** Which of a session's events came together. `sequence` and `last` are their lowest and highest numbers. */
export interface BatchEvent extends EventBase {
  name: "batch";
  sequence: number;
  last: number;
  durationMs: number;
  /** Some numbers between those two are missing. */
  hasGaps: boolean;
  hasPrompt: boolean;
  /** It has events that are neither prompts nor of a kind that is kept. */
  hasOthers: boolean;
}

/** The allow-list: nothing of a telemetry event outlives its parsing but these fields. */
export type TelemetryEvent = RequestEvent | ErrorEvent | ToolEvent | CompactionEvent | AgentEvent | BatchEvent;

/** With the time and the session, this tells a resent event from a new one. A sequence number alone repeats. */
export function eventKey(event: TelemetryEvent): string {
  if (event.name === "api_request" && event.exported) return `${event.sequence} ${event.exported.batch}`;
  if (event.name === "batch") return `${event.sequence} batch ${event.last}`;
  if (event.sequence !== null) return `${event.sequence} ${event.requestId ?? event.name}`;
  if (event.name === "tool_result") return `${event.name} ${event.toolUseId ?? event.resultBytes}`;
  if (event.name !== "api_request") return `${event.name} ${event.agentId}`;
  const { requestId, source, usage } = event;
  return [requestId, source, usage?.input, usage?.output, usage?.cacheRead, usage?.cacheWrite].join(" ");
}
