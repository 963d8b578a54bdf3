/** The one list of requests that every report is a function of. */

import type { Priceable, PriceTable } from "../claude/prices.js";
import type { Basis, Usage } from "../claude/usage.js";
import type { StepDetail } from "../facts/detail.js";
import type { Attributes } from "../facts/events.js";
import type { InputKind } from "../facts/input.js";
import type { SummaryTick } from "../facts/log.js";
import type { Warning } from "../facts/warnings.js";

/** What the inputs can tell about a stretch of a session. Its entries share one object. */
export interface Coverage {
  /** A running total of the client's holds the entries' dollars, also the ones that are unknown one by one. */
  total: Basis | null;
  /** Whether transcripts were read for it, so that `listed` means something. */
  transcripts: boolean;
  /** How well the dollars that no transcript lists are known. */
  unseen: Basis | null;
  /** How well the summaries' share of the watched entries is known. */
  share: Basis | null;
  /** False when a log's filter hid most requests. */
  countable: boolean;
}

/** A request, a group of like requests, or the remainder of a running total. */
export class Entry implements Priceable {
  model: string | null = null;
  promptTokens: number | null = null;
  fast = false;
  usOnly = false;
  /** When it ended, as nearly as is known. */
  time: number | null;
  sentAt: number | null = null;
  source: string;
  agentId: string | null = null;
  requestId: string | null = null;
  sequence: number | null = null;
  /** Null for a remainder of unknown requests; 0 for dollars whose requests have entries of their own. */
  requests: number | null = 1;
  usage: Usage | null = null;
  costUsd: number | null = null;
  basis: Basis | null = null;
  /** Its output count is a placeholder, so its cost is a lower bound. */
  partial = false;
  /** Its dollars are in a remainder of the same source. */
  pooled = false;
  /** A running total has been held against it. */
  settled = false;
  /** It has an assistant entry in a transcript. */
  listed = false;
  /** It lies where events or a debug log show every request. */
  watched = false;
  compactedAfter = false;
  coverage: Coverage = NO_COVERAGE;
  /** For a remainder: the entries that its total also holds. They say when it was spent. */
  among: Entry[] | null = null;
  version: string | null = null;
  branch: string | null = null;
  attributes: Attributes | null = null;
  detail: StepDetail | null = null;

  constructor(source: string, time: number | null) {
    this.source = source;
    this.time = time;
  }

  /** A changed copy. Unlike a spread, it keeps the one shape that makes loops over entries fast. */
  with(changes: Partial<Entry>): Entry {
    return Object.assign(new Entry(this.source, this.time), this, changes);
  }
}

export interface Agent {
  id: string;
  type: string | null;
  start: number | null;
  end: number | null;
  /** The count that the debug log gives when the agent ends. */
  requests: number | null;
  toolCalls: number;
  readingCalls: number;
}

export interface Session {
  id: string | null;
  /** The id, or a stand-in for it that is the same in every run. */
  key: string;
  version: string | null;
  project: string | null;
  branch: string | null;
  attributes: Attributes | null;
  /** By time. */
  entries: Entry[];
  /** Null when no debug log shows the summary timer's decisions. */
  ticks: SummaryTick[] | null;
  agents: Agent[];
  summariesOff: boolean;
  /** Its first request continues a conversation that began in another session, or before the inputs do. */
  continued: boolean;
  /** False when the entries are sums made by a database. */
  itemised: boolean;
  /** Its first tool-use id, by which it is known where it has no id. */
  anchor: string | null;
}

export interface Ledger {
  sessions: Session[];
  prices: PriceTable;
  inputs: Partial<Record<InputKind | "clickhouse", number>>;
  warnings: Warning[];
}

export const NO_COVERAGE: Coverage = Object.freeze({
  total: null,
  transcripts: false,
  unseen: null,
  share: null,
  countable: true,
});
export const UNNAMED_SESSION = "unnamed-";

export function newSession(key: string): Session {
  return {
    id: key.startsWith(UNNAMED_SESSION) ? null : key,
    key,
    version: null,
    project: null,
    branch: null,
    attributes: null,
    entries: [],
    ticks: null,
    agents: [],
    summariesOff: false,
    continued: false,
    itemised: true,
    anchor: null,
  };
}

/** It has no dollars of its own, and no remainder of its source holds them. */
export function isUncosted(entry: Entry): boolean {
  return entry.costUsd === null && !entry.pooled;
}

export function byTime(a: { time: number | null }, b: { time: number | null }): number {
  return (a.time ?? 0) - (b.time ?? 0);
}
