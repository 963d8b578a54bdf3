/** Requests as a database adds them up, when there are too many to read one by one. */
import { UNKNOWN_SOURCE } from "../claude/query-source.js";
import { asBasis, type Basis, type Usage, usageFrom } from "../claude/usage.js";
import { asAmount, asModel, asName, type Json } from "./values.js";

/** Requests that are alike in everything that their price and their place in a report depend on. */
export interface RequestGroup {
  /** The session, or the value of `--by`. */
  key: string | null;
  agentId: string | null;
  source: string;
  model: string | null;
  version: string | null;
  fast: boolean;
  /** Of exported records; null for the client's own. */
  exported: { basis: Basis | null; coverageWords: string } | null;
  requests: number | null;
  usage: Usage | null;
  costUsd: number | null;
  peakPrompt: number | null;
  firstSent: number;
  lastEnded: number;
}

export interface AgentTools {
  sessionId: string;
  agentId: string;
  calls: number;
  readingCalls: number;
}

export interface Sums {
  all: RequestGroup[];
  /** Of the costliest sessions only, by session and agent. */
  bySession: RequestGroup[];
  byKey: RequestGroup[] | null;
  agentTools: AgentTools[];
  /** Some sessions' requests, each as a group of one. A session stands for `weight` sessions like it. */
  sample?: { weight: number; requests: RequestGroup[] }[];
  sessionCount: number;
  /** How long all subagents ran; null if no request names one. */
  agentMs: number | null;
  /** Rows with neither usable tokens nor a usable cost. */
  unusable: number;
}

/** For both engines: how many of the price table's tiers the column `prompt` is over. */
export function priceTierSql(tiers: readonly number[]): string {
  return ["(prompt > 0)", ...tiers.map((over) => `(prompt > ${Math.floor(over)})`)].join(" + ");
}

/** From a result row. Both engines' queries use these column names, and either may give numbers as text. */
export function requestGroupOf(row: Json): RequestGroup {
  const number = (column: string): number | null => asAmount(row[column], Number.MAX_VALUE);
  return {
    key: asName(row.group_key),
    agentId: asName(row.group_agent),
    source: asName(row.source) ?? UNKNOWN_SOURCE,
    model: asModel(row.model),
    version: asName(row.last_version),
    fast: number("fast") === 1,
    exported:
      number("is_exported") === 1
        ? { basis: asBasis(row.export_basis), coverageWords: asName(row.export_coverage) ?? "" }
        : null,
    requests: number("sum_requests"),
    usage: usageFrom(
      ["sum_input", "sum_output", "sum_cache_read", "sum_cache_write"].map(number),
      number("sum_cache_write_1h"),
    ),
    costUsd: number("sum_cost"),
    peakPrompt: number("peak_prompt"),
    firstSent: number("first_sent") ?? 0,
    lastEnded: number("last_ended") ?? 0,
  };
}
