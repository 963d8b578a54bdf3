/** The profiles' requests as the attributes of `claude_code.api_request` log records. */

import { createHash } from "node:crypto";
import { labelsAsAttributes } from "../claude/dimensions.js";
import { isSubagent } from "../claude/query-source.js";
import type { OutgoingRecord } from "../otlp/exporter.js";
import type { Request, Session } from "../profile/profile.js";
import type { Profiles } from "../profile/profiles.js";
import type { Period } from "../util/calendar.js";
import { firstPlaceWhere } from "../util/collections.js";
import { coverageWords } from "./coverage-words.js";
import { SEAM_MS } from "./dedupe/overlaps.js";
import { withoutAgentNames } from "./export-names.js";

/** Above any number of the client's, so that ours never collide with them. */
const FIRST_OWN_SEQUENCE = 1e9;

export interface ExportContext {
  exportedAt: number;
  period: Period;
  /** A store can hold attributes that were kept for local use; only these go out. */
  keepAttributes: string[];
}

type Dated = Request & { endedAt: number; spanStart: number };
type Values = Record<string, string | number | null | undefined>;

/**
 * In order of time, so that a batch touches few of a table's daily partitions.
 * Requests without a time are left out: a log record needs one.
 */
export function* recordsOf({ sessions }: Profiles, context: ExportContext): Generator<OutgoingRecord> {
  let waiting: { endedAt: number; records: Generator<OutgoingRecord> }[] = [];
  let leftWaiting = 0;
  for (const [place, closed] of sessions.entries()) {
    const { session, requests: all } = closed.open();
    const unnamed = withoutAgentNames(session);
    const requests = all.flatMap((request): Dated[] => {
      const { endedAt, among, source, agentId } = request;
      if (endedAt === null) return [];
      const spanStart = (among ?? []).reduce((start, index) => Math.min(start, all[index]?.endedAt ?? start), endedAt);
      return [{ ...request, ...((isSubagent(source) || agentId !== null) && unnamed(request)), endedAt, spanStart }];
    });
    const records = recordsOfSession(session, requests, context);
    for (const { endedAt } of requests) waiting.push({ endedAt, records });
    const next = sessions[place + 1];
    // Sorting after every session would be slow beside one that lasts very long.
    if (next && waiting.length < 2 * leftWaiting) continue;
    waiting.sort((a, b) => a.endedAt - b.endedAt);
    // No later session has a request before its first.
    const due = next ? firstPlaceWhere(waiting, ({ endedAt }) => endedAt > (next.firstEndedAt ?? 0)) : waiting.length;
    for (const turn of waiting.slice(0, due)) yield turn.records.next().value as OutgoingRecord;
    waiting = waiting.slice(due);
    leftWaiting = waiting.length;
  }
}

function* recordsOfSession(
  session: Session,
  requests: Dated[],
  { exportedAt, period, keepAttributes }: ExportContext,
): Generator<OutgoingRecord> {
  const hash = createHash("sha256");
  for (const request of requests) hash.update(JSON.stringify(attributesOf(request)));
  const began = requests.reduce(
    (time, request) => Math.min(time, request.sentAt ?? request.spanStart),
    Number.POSITIVE_INFINITY,
  );
  const shared: Values = {
    "event.name": "api_request",
    "session.id": session.key,
    "ccunseen.exported_at": exportedAt,
    "ccunseen.batch": hash.digest("hex").slice(0, 16),
    // Within the period asked for, so that exports of neighbouring periods do not overlap.
    "ccunseen.from": Math.floor(Math.max(began, period.since ?? 0)),
    "ccunseen.to": Math.min((requests.at(-1)?.endedAt ?? 0) + SEAM_MS, (period.until ?? Number.POSITIVE_INFINITY) - 1),
    "ccunseen.anchor": session.anchor,
  };
  for (const [index, request] of requests.entries()) {
    const pairs = [...labelsAsAttributes(request.labels), ...(request.attributes ?? session.attributes ?? [])];
    const all: Values = {
      ...Object.fromEntries(pairs.filter(([key]) => keepAttributes.includes(key))),
      ...shared,
      ...attributesOf(request),
      "event.sequence": FIRST_OWN_SEQUENCE + index,
      "app.version": request.version ?? session.version,
    };
    const known = Object.entries(all).filter(([, value]) => value !== null && value !== undefined);
    yield { time: request.endedAt, attributes: Object.fromEntries(known) as OutgoingRecord["attributes"] };
  }
}

function attributesOf(request: Dated): Values {
  const { endedAt, usage, sentAt } = request;
  const hour =
    usage && usage.cacheWrite1h !== null ? Math.min(Math.max(0, usage.cacheWrite1h), usage.cacheWrite) : null;
  return {
    "event.timestamp": new Date(endedAt).toISOString(),
    query_source: request.source,
    model: request.model,
    agent_id: request.agentId,
    request_id: request.requestId,
    input_tokens: usage?.input,
    output_tokens: usage?.output,
    cache_read_tokens: usage?.cacheRead,
    cache_creation_tokens: usage?.cacheWrite,
    cache_creation_5m_tokens: usage && hour !== null ? usage.cacheWrite - hour : null,
    cache_creation_1h_tokens: hour,
    cost_usd: request.costUsd,
    duration_ms: sentAt !== null && sentAt <= endedAt ? endedAt - sentAt : null,
    speed: request.fast ? "fast" : "normal",
    "ccunseen.basis": request.basis,
    "ccunseen.requests": request.count,
    "ccunseen.coverage": coverageWords(request),
    "ccunseen.span_start": request.spanStart,
  };
}
