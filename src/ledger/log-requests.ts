/** Joins a debug log's request lines to the entries that better inputs gave, by source and time. */

import { canonicalModel } from "../claude/model-id.js";
import { kindOfSource, SUMMARY, UNKNOWN_SOURCE } from "../claude/query-source.js";
import { notesSummaryUsage } from "../claude/summary-usage.js";
import { promptTokens } from "../claude/usage.js";
import type { LogRequest, LogSegment } from "../facts/log.js";
import { groupBy, maxBy } from "../util/collections.js";
import type { Draft } from "./draft.js";
import { preferredSource } from "./events.js";
import { byTime, Entry } from "./ledger.js";

/** Two inputs log one moment a few milliseconds apart. */
const CLOCK_SLACK_MS = 50;
/** A request is timed from a little before its line is logged. */
const LEAD_MS = 500;
const SENDING_SLACK_MS = 5000;
/** Outweighs any difference in time. */
const MISMATCH = 1e9;
const MOST_WAITING = 256;

export function joinLogSegments(draft: Draft): void {
  const { session } = draft;
  const unjoined = new Set(draft.entries.filter((entry) => entry.requests === 1).sort(byTime));
  const summarised = new Set<string | null>();
  draft.wanted = true;
  for (const segment of draft.segments) {
    const known = unjoined.size > 0 ? match(segment, unjoined) : null;
    const entries = segment.requests.map((request) => {
      const entry = known?.get(request) ?? new Entry(request.source, request.finishedAt ?? request.time);
      if (!known?.has(request)) draft.entries.push(entry);
      absorb(entry, request, segment);
      if (request.notesChars !== null && entry.usage === null && entry.costUsd === null) {
        entry.usage = notesSummaryUsage(request.notesChars, !summarised.has(request.agentId));
        draft.guessed.add(entry);
      }
      if (request.source === SUMMARY) summarised.add(request.agentId);
      return entry;
    });
    draft.logged.set(segment, entries);
    session.version = segment.version ?? session.version;
    session.summariesOff ||= segment.summariesOff;
    session.anchor ??= segment.toolUseIds[0] ?? null;
    for (const { id, start, end, type, requests } of segment.agents) {
      const agent = draft.agent(id, start, end);
      if (agent.type === null || agent.type === "custom") agent.type = type ?? agent.type;
      if (requests !== null) agent.requests = (agent.requests ?? 0) + requests;
    }
  }
  if (draft.segments.every((segment) => segment.showsTicks))
    session.ticks = draft.segments.flatMap((segment) => segment.ticks);
  for (const { entry, advisors } of draft.sightings) for (const advisor of advisors) advisor.watched = entry.watched;
}

/** In order of their ends, each entry takes the best of the requests sent before; so none is left out needlessly. */
function match(segment: LogSegment, unjoined: Set<Entry>): Map<LogRequest, Entry> {
  const known = new Map<LogRequest, Entry>();
  const queues = new Map(
    [...groupBy(segment.requests, (request) => kindOfSource(request.source))].map(([family, all]) => [
      family,
      { all, next: 0, waiting: [] as LogRequest[] },
    ]),
  );
  const [start, end] = [segment.start ?? 0, segment.end ?? Number.POSITIVE_INFINITY];
  for (const entry of unjoined) {
    const queue = queues.get(kindOfSource(entry.source));
    const ended = entry.time ?? 0;
    if (!queue || ended < start - CLOCK_SLACK_MS) continue;
    if (segment.opening === "unknown" && entry.sentAt !== null && entry.sentAt < start - LEAD_MS) continue;
    if (entry.sentAt === null ? ended > end + 120 * SENDING_SLACK_MS : entry.sentAt > end + SENDING_SLACK_MS) continue;
    for (
      let next = queue.all[queue.next];
      next && (next.time ?? 0) <= ended + CLOCK_SLACK_MS;
      next = queue.all[++queue.next]
    )
      queue.waiting.push(next);
    const best = maxBy(queue.waiting.slice(-MOST_WAITING), (request) => -distance(request, entry));
    if (!best) continue;
    queue.waiting.splice(queue.waiting.lastIndexOf(best), 1);
    known.set(best, entry);
    unjoined.delete(entry);
  }
  // Old events name no source, so they can be of any family.
  for (const entry of [...unjoined].filter(({ source }) => source === UNKNOWN_SOURCE)) {
    const open = segment.requests.filter(
      (request) =>
        !known.has(request) &&
        Math.abs((request.firstTryAt ?? request.time ?? 0) - (entry.sentAt ?? 0)) <= SENDING_SLACK_MS,
    );
    const best = maxBy(open, (request) => -distance(request, entry));
    if (!best) continue;
    known.set(best, entry);
    unjoined.delete(entry);
  }
  return known;
}

function distance(request: LogRequest, entry: Entry): number {
  const differs = (a: string | null, b: string | null): number => Number(a !== null && b !== null && a !== b);
  const sameSource = request.source === entry.source || request.source.startsWith(`${entry.source}:`);
  const mismatches =
    Number(!sameSource) +
    differs(canonicalModel(request.model), canonicalModel(entry.model)) +
    differs(request.agentId, entry.agentId);
  const gap = (time: number | null): number => Math.abs((time ?? 0) - (entry.sentAt ?? entry.time ?? 0));
  return mismatches * MISMATCH + Math.min(gap(request.time), gap(request.firstTryAt ?? request.time));
}

function absorb(entry: Entry, request: LogRequest, segment: LogSegment): void {
  // A transcript's source is our own guess, unless it also records the request being sent.
  entry.source =
    entry.watched || (entry.listed && entry.sentAt !== null)
      ? preferredSource(entry.source, request.source)
      : preferredSource(request.source, entry.source);
  entry.watched = true;
  entry.sentAt ??= request.time;
  entry.model ??= request.model;
  entry.agentId ??= request.agentId;
  entry.version ??= segment.version;
  if (entry.usage === null && request.usage) {
    entry.usage = request.usage;
    entry.promptTokens = request.pooled ? null : promptTokens(request.usage);
  }
}
