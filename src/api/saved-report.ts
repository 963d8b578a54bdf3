import { UNKNOWN_SOURCE } from "../claude/query-source.js";
import { asBasis, TOKEN_KINDS } from "../claude/usage.js";
import { asAmount, asName, asObject, asObjects, type Json } from "../facts/values.js";
import type { Account, Report, SessionReport, SourceSpend, Spend } from "../report/report.js";
import { UserError } from "../util/errors.js";

const SCHEMA_VERSION = 1;
const figure = (value: unknown): number | null =>
  typeof value === "number" ? asAmount(value, Number.MAX_SAFE_INTEGER) : null;

/**
 * What `compare` and `ci --baseline` need of a saved report. Every figure is checked, and a field that the release
 * which wrote it did not have is unknown.
 */
export function checkSavedReport(value: unknown): Report {
  const file = asObject(value);
  // `ci --format json` holds the report whole.
  const saved = asObject(file?.report) ?? file;
  const totals = asObject(saved?.totals);
  if (Number(saved?.schemaVersion) > SCHEMA_VERSION)
    throw new UserError(`it was written by a newer release (schema version ${saved?.schemaVersion}). Update ccunseen.`);
  if (saved?.schemaVersion !== SCHEMA_VERSION || !totals)
    throw new UserError("it is not a saved report. Make one with `ccunseen analyze --format json`.");
  const sessions = asObjects(saved.sessions).map(sessionOf);
  return {
    schemaVersion: SCHEMA_VERSION,
    scope: {
      from: null,
      to: null,
      since: null,
      until: null,
      timezone: "UTC",
      inputs: {},
      sessions: figure(asObject(saved.scope)?.sessions) ?? sessions.length,
    },
    totals: accountOf(totals),
    sessions,
    by: asName(saved.by) ?? undefined,
    groups: Array.isArray(saved.groups)
      ? asObjects(saved.groups).map((group) => ({ key: asName(group.key) ?? "", ...accountOf(group) }))
      : undefined,
    models: Array.isArray(saved.models) ? saved.models.flatMap((model) => asName(model) ?? []) : [],
    findings: [],
    warnings: [],
  };
}

function figures<Key extends string>(value: unknown, keys: readonly Key[]): Record<Key, number | null> {
  const object = asObject(value);
  return Object.fromEntries(keys.map((key) => [key, figure(object?.[key])])) as Record<Key, number | null>;
}

function spendOf(saved: Json): Spend {
  const tokens = figures(saved.tokens, TOKEN_KINDS);
  return {
    requests: figure(saved.requests),
    tokens: Object.values(tokens).includes(null) ? null : (tokens as Spend["tokens"]),
    costUsd: figure(saved.costUsd),
    basis: asBasis(saved.basis),
  };
}

function accountOf(saved: Json): Account {
  const hidden = {
    ...figures(saved.hidden, ["requests", "costUsd", "share"]),
    basis: asBasis(asObject(saved.hidden)?.basis),
  };
  const summaryShare = figure(saved.summaryShare);
  const coverage = figures(saved.coverage, ["summaries", "hidden"]);
  const rowOf = (row: Json): SourceSpend => ({
    source: asName(row.source) ?? UNKNOWN_SOURCE,
    ...spendOf(row),
    unseen: typeof row.unseen === "boolean" ? row.unseen : null,
  });
  return {
    ...spendOf(saved),
    costIsFloor: saved.costIsFloor === true,
    requestsIsFloor: saved.requestsIsFloor === true,
    bySource: asObjects(saved.bySource).map(rowOf),
    summaryShare,
    summaryShareBasis: asBasis(saved.summaryShareBasis),
    summaries: figures(saved.summaries, [
      "sent",
      "timerFired",
      "forked",
      "fromNotes",
      "skippedUnchanged",
      "skippedOther",
      "messagesReread",
    ]),
    hidden,
    coverage: {
      summaries: coverage.summaries ?? Number(summaryShare !== null),
      hidden: coverage.hidden ?? Number(hidden.share !== null),
    },
    peakTokens: figure(saved.peakTokens),
    agentMinutes: figure(saved.agentMinutes),
  };
}

function sessionOf(saved: Json): SessionReport {
  const names = {
    id: asName(saved.id),
    clientVersion: asName(saved.clientVersion),
    project: null,
    branch: null,
    start: null,
    end: null,
  };
  return { ...names, ...accountOf(saved), summariesOff: saved.summariesOff === true, agents: [] };
}
