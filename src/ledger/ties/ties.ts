/**
 * Tells which inputs must go into one ledger. A fork's transcript, for example, repeats its parent's replies, and read
 * apart both would count them. Both files have those replies' ids, and that ties them. Inputs without a tie give the same
 * sessions apart as together, so threads and the cache can work on each group alone.
 *
 * Every rule of `dedupe/`, `join/` or `families.ts` that looks from one input to another needs a tie here. A missing tie
 * gives wrong figures, and a needless one only costs time. `groups.ts` compares the ties.
 */

import { runsAgents } from "../../claude/tool-names.js";
import type { TelemetryEvent } from "../../facts/events.js";
import type { Input } from "../../facts/input.js";
import type { LogSegment, LogText } from "../../facts/log.js";
import type { HeadlessPart, TranscriptPart } from "../../facts/transcript.js";
import { startsWithLaunch } from "../../sources/debug-log/kept-lines.js";
import { sessionPath } from "../../sources/discover.js";
import { MINUTE } from "../../util/calendar.js";
import { concat, earliest, getOrAdd } from "../../util/collections.js";
import { hashOf } from "../../util/strings.js";
import { agentInName } from "../dedupe/sessions.js";
import type { Balance } from "../join/joined.js";
import { candidatesOf, closingBalance } from "../join/opening-balances.js";
import { marksBefore, marksOf, openingUsd, SAME_USD } from "../join/result-marks.js";
import { isStandIn, sessionKeyOf, standInFor } from "../session-keys.js";

/**
 * A stretch of time. One that `seeks` is tied to each that `has` the same thing and overlaps it. For example, a log without
 * a session id seeks requests from 10:00 to 10:30, and so meets a transcript that has requests at 10:10.
 */
export type Span = readonly [
  of: "requests" | "log" | `launches of ${string}`,
  role: "has" | "seeks",
  from: number,
  to: number,
];

/** The ties of one input, or of a group. Ids are kept as hashes. */
export interface Ties {
  /** Of sessions, replies, launches and so on, sorted. Two inputs that share one are tied. */
  ids: Float64Array;
  /**
   * The request ids of its events. They tie it to a transcript with the same id in `ids`, but not to other events: a
   * gateway can give all requests one id.
   */
  eventIds: Float64Array;
  /**
   * What it refers to, such as the transcript of a subagent that it launched. If no input of its group `has` that, it is
   * tied to the earliest input that does.
   */
  wants: number[];
  has: number[];
  spans: Span[];
  /** A debug log's segments. A resumed launch is tied to the earlier ones whose closing total it may have started from. */
  segments: { start: number; closing: Balance | null; candidates: ReturnType<typeof candidatesOf> }[];
  /** When it first spent something. */
  start: number | null;
  /** The user asked for it. False for a transcript that was only found through a log or through events. */
  isGiven: boolean;
  /**
   * Its total may include earlier spend of unknown size, as a resumed run's does. Whether the ledger counts that total
   * depends on whether any session began before it. So it is tied to the earliest input.
   */
  needsEarliest: boolean;
}

/** No rule of `join/` looks further than this from a request or a line. */
const REACH_MS = 16 * MINUTE;
const ALWAYS = [0, Number.MAX_SAFE_INTEGER] as const;
const ANY_SESSION = hashOf("any session");

type Draft = Omit<Ties, "ids" | "eventIds"> & { ids: number[]; eventIds: number[] };

export function tiesOf({ facts, name, path, discovered, slice }: Input): Ties {
  const ties: Draft = {
    ids: [],
    eventIds: [],
    wants: [],
    has: [],
    spans: [],
    segments: [],
    start: null,
    isGiven: !discovered,
    needsEarliest: false,
  };
  if (facts.kind === "transcript" || facts.kind === "agent-meta") ties.ids.push(hashOf(sessionPath(path ?? name)));
  if (facts.kind === "transcript") add(ties.has, "transcript of ", agentInName(name));
  if (facts.kind === "agent-meta")
    for (const id of [facts.meta?.agentId, facts.meta?.toolUseId]) add(ties.has, "meta of ", id);
  for (const part of "parts" in facts ? facts.parts : []) addPart(ties, part);
  for (const segment of "segments" in facts ? facts.segments : []) addSegment(ties, segment);
  if ("text" in facts && facts.text) addLogFile(ties, facts.text, slice && name);
  if ("events" in facts) addEvents(ties, facts.events);
  return { ...ties, ids: distinct([ties.ids]), eventIds: distinct([ties.eventIds]) };
}

export function allTies(each: readonly Ties[]): Ties {
  if (each.length === 1) return each[0] as Ties;
  return {
    ids: distinct(each.map(({ ids }) => ids)),
    eventIds: distinct(each.map(({ eventIds }) => eventIds)),
    wants: [...new Set(concat(each.map(({ wants }) => wants)))],
    has: [...new Set(concat(each.map(({ has }) => has)))],
    spans: concat(each.map(({ spans }) => spans)),
    segments: concat(each.map(({ segments }) => segments)),
    start: each.reduce<number | null>((time, { start }) => earliest(time, start), null),
    isGiven: each.some(({ isGiven }) => isGiven),
    needsEarliest: each.some(({ needsEarliest }) => needsEarliest),
  };
}

/** A typed array takes a tenth of the memory of a set. */
function distinct(lists: readonly ArrayLike<number>[]): Float64Array {
  const all = new Float64Array(lists.reduce((count, { length }) => count + length, 0));
  let filled = 0;
  for (const list of lists) {
    all.set(list, filled);
    filled += list.length;
  }
  all.sort();
  let count = 0;
  for (let place = 0; place < all.length; place++)
    if (count === 0 || all[place] !== all[count - 1]) all[count++] = all[place] as number;
  return all.slice(0, count);
}

function add(hashes: number[], kind: string, id: string | number | null | undefined): void {
  if (id !== null && id !== undefined) hashes.push(hashOf(kind + id));
}

function around(start: number | null, end: number | null): readonly [number, number] {
  return start && end ? [start - REACH_MS, end + REACH_MS] : ALWAYS;
}

/** A debug log prints a total with four decimals, so totals are compared at that precision. */
const printed = (usd: number): number => Math.round(usd * 1e4);

function addPart(ties: Draft, part: TranscriptPart | HeadlessPart): void {
  const { ids, wants, has } = ties;
  const results = "results" in part ? part.results : [];
  const agents = new Set<string | null>();
  add(ids, "", part.sessionId);
  has.push(ANY_SESSION);
  ties.spans.push(["requests", "has", ...(part.start && part.end ? ([part.start, part.end] as const) : ALWAYS)]);
  for (const { messageId, requestId, agentId, tools, endedAt } of part.responses) {
    add(ids, "", messageId);
    add(ids, "", requestId);
    agents.add(agentId);
    ties.start = earliest(ties.start, endedAt ?? 0);
    for (const { id, name, launched } of tools ?? []) {
      if (launched) add(wants, "transcript of ", launched);
      else if (runsAgents(name) || name === "Skill") add(wants, "meta of ", id);
    }
  }
  for (const id of agents) add(wants, "meta of ", id);
  for (const id of agents) add(has, "transcript of ", id);
  for (const id of part.workflowAgents) add(wants, "transcript of ", id);
  for (const id of part.responses.length === 0 ? part.snapshotIds : []) add(has, "snapshot ", id);
  for (const { time, agentId } of part.limitNotices) add(ids, `notice ${agentId} `, time);
  for (const { lineage } of part.costStates) add(ids, "lineage ", lineage);
  for (const { costUsd } of [...part.costStates, ...results]) add(has, "total ", printed(costUsd));
  for (const result of results) {
    for (const mark of [...marksOf(result), ...marksBefore(result)]) add(ids, "", mark);
    ties.start = earliest(ties.start, result.time ?? 0);
    ties.needsEarliest ||= openingUsd(result) > SAME_USD;
  }
}

function addSegment(ties: Draft, segment: LogSegment): void {
  const { ids, wants } = ties;
  const { start, end, firstTotal, lastTotal, beginning } = segment;
  for (const key of [segment.sessionId, standInFor(segment)]) add(ids, "", key);
  add(ids, "launch ", segment.openedAt);
  for (const { id } of segment.agents) add(ids, "logged ", id);
  for (const id of segment.snapshotIds) add(wants, "snapshot ", id);
  if (lastTotal) add(wants, "total ", printed(lastTotal.costUsd));
  else if (beginning === "unknown") wants.push(ANY_SESSION);
  ties.spans.push(["requests", "seeks", ...around(start, end)]);
  ties.segments.push({
    start: start ?? 0,
    closing: lastTotal && closingBalance(segment),
    candidates: candidatesOf(segment),
  });
  ties.start = earliest(ties.start, start ?? 0);
  ties.needsEarliest ||= beginning === "unknown" && firstTotal !== null;
}

/**
 * Ties a log file to its copies, and to the part before it if it starts in the middle of a launch. `cutFrom` names a
 * large log that was cut into launches for the threads: those that overlap in time are tied again.
 */
function addLogFile({ ids, spans }: Draft, text: LogText, cutFrom: string | undefined): void {
  const { firstAt, lastAt } = text;
  if (!firstAt || !lastAt) return;
  add(ids, "launch ", firstAt);
  spans.push(["log", "has", firstAt, lastAt]);
  for (const role of cutFrom === undefined ? [] : (["has", "seeks"] as const))
    spans.push([`launches of ${cutFrom}`, role, firstAt, lastAt]);
  if (!startsWithLaunch(text)) spans.push(["log", "seeks", ...around(firstAt, lastAt)]);
}

function addEvents(ties: Draft, events: readonly TelemetryEvent[]): void {
  const times = new Map<string, { start: number; end: number }>();
  for (const event of events) {
    if (event.name === "batch") continue;
    const { time } = event;
    const span = getOrAdd(times, sessionKeyOf(event), () => ({ start: time, end: time }));
    span.start = Math.min(span.start, time - (("durationMs" in event && time && event.durationMs) || 0));
    span.end = Math.max(span.end, time);
    if (event.name !== "api_request") continue;
    add(ties.eventIds, "", event.requestId);
    ties.start = earliest(ties.start, time);
  }
  // A file can have a session's batches without any event that is kept.
  for (const { name, sessionId } of events)
    if (name === "batch" && !times.has(sessionId ?? "")) add(ties.ids, "", sessionId);
  if (ties.start !== null) ties.has.push(ANY_SESSION);
  for (const [key, { start, end }] of times) {
    add(ties.ids, "", key);
    ties.spans.push(["requests", "has", ...(start > 0 ? ([start, end] as const) : ALWAYS)]);
    if (isStandIn(key)) ties.spans.push(["requests", "seeks", ...around(start, end)]);
  }
}
