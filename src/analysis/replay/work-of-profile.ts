/** From a profile to its work. */

import { LONG_LIFETIME, SHORT_LIFETIME } from "../../claude/cache.js";
import { INSTRUCTION_TOKENS, SMALL_LIMIT } from "../../claude/compaction.js";
import { canonicalModel } from "../../claude/model-id.js";
import { type PriceTable, usualRatios } from "../../claude/prices.js";
import {
  COMPACT,
  isConversation,
  isMain,
  RECAP,
  SUGGESTION,
  SUMMARY,
  UNATTRIBUTED,
} from "../../claude/query-source.js";
import { SUMMARY_INTERVAL_SECONDS } from "../../claude/summary-usage.js";
import { promptTokens } from "../../claude/usage.js";
import { hourShareOf, paidRates } from "../../profile/paid-rates.js";
import { type Profile, type Request, startOf } from "../../profile/profile.js";
import { type TreeNode, treeOf } from "../../profile/tree.js";
import { MINUTE } from "../../util/calendar.js";
import { groupBy, sum } from "../../util/collections.js";
import { lastUpTo, onceEach, sliceBetween } from "../../util/searches.js";
import { USUAL } from "./changes.js";
import { LaneList } from "./lane-list.js";
import { uncachedSteps } from "./uncached.js";
import type { Role, Row, Work } from "./work.js";

const ROLES = new Map<string, Role>([
  [COMPACT, "compaction"],
  [SUMMARY, "summary"],
  [SUGGESTION, "suggestion"],
  [RECAP, "away-note"],
  ["extract_memories", "memory"],
]);
/** The client compacts a large idle session shortly before its cache expires, whatever the window. */
const IDLE_MS = 50 * MINUTE;
/** The client skips an extra request now and then, so one that is missing does not show that they were off. */
const LEAST_DUE = 2;

export function workOf(profile: Profile, prices: PriceTable): Work {
  const { requests } = profile;
  const lanes = new LaneList(profile);
  const nodes = treeOf(requests);
  const uncached = uncachedSteps(requests);
  const steps = nodes.map((node) => stepOf(node, lanes, uncached.get(node.request), prices));
  const inferred = nodes.flatMap((node) => inferredRow(node, lanes, steps[node.place] as Row) ?? []);
  const { listed, unlisted } = compactionsOf(requests, nodes, steps);
  const latestStep = latestSteps(nodes);
  const standIns = inferred.concat(unlisted);
  const rows = steps.concat(standIns);
  for (let index = 0; index < requests.length; index++) {
    const request = requests[index] as Request;
    if (request.parts || (!request.usage && !request.costUsd)) continue;
    if (request.source === UNATTRIBUTED) {
      for (const row of unnamedCopies(request, nodes, steps, standIns)) rows.push(row);
      continue;
    }
    const compacted = listed.get(request);
    const step = compacted ? compacted.previous : latestStep(request);
    const row = rowOf(request, index, lanes.beside(request, step?.request), prices);
    row.role = ROLES.get(request.source) ?? "other";
    row.step = (row.role === "compaction" ? compacted : step)?.place ?? null;
    const isCopy = step && !isConversation(request.source) && row.size > step.request.promptTokens / 2;
    row.times = isCopy ? (request.count ?? 0) : 0;
    rows.push(row);
  }
  const [main, subagent] = [false, true].map((isOfSubagent) => {
    const own = steps.filter(({ lane }) => (lanes.all[lane]?.thread === "subagent") === isOfSubagent);
    const written = sum(own, ({ cacheWrite }) => cacheWrite);
    const isLong = sum(own, (step) => step.cacheWrite * step.hourShare) > written / 2;
    return { first: own[0], written, lifetime: written === 0 ? null : isLong ? LONG_LIFETIME : SHORT_LIFETIME };
  });
  const [priced, sources] = [new Set<Role>(), new Set<string>()];
  for (const { role } of rows) priced.add(role);
  for (const { source } of requests) sources.add(source);
  const ofThreads = requests.filter(({ source }) => isConversation(source));
  const wereSent = (role: Role, source: string, dueAfter: (step: Row) => number): boolean | null => {
    const own = rows.filter((row) => row.role === role);
    if (sources.has(source) || own.some(({ isUnsure }) => !isUnsure)) return true;
    const due = sum(nodes, ({ request: { complete, coverage }, place }) =>
      complete || coverage.unseen !== null ? dueAfter(steps[place] as Row) : 0,
    );
    return own.length === 0 && due >= LEAST_DUE ? false : null;
  };
  return {
    lanes: lanes.finish(steps),
    rows,
    startup: main?.first?.startup ?? null,
    written: { main: main?.written ?? 0, subagent: subagent?.written ?? 0 },
    lifetimes: { main: main?.lifetime ?? null, subagent: subagent?.lifetime ?? null },
    roles: [...new Set([...priced, ...[...ROLES].flatMap(([source, role]) => (sources.has(source) ? role : []))])],
    pricedRoles: [...priced],
    wereSent: {
      summary: wereSent("summary", SUMMARY, (row) => row.summariesDue),
      suggestion: wereSent("suggestion", SUGGESTION, (row) =>
        Number(row.endsTurn && lanes.all[row.lane]?.thread === "main"),
      ),
    },
    hasUnsure: rows.some(({ isUnsure }) => isUnsure),
    showsAll: requests.some(({ complete }) => complete),
    steps: sum(ofThreads, ({ count }) => count),
    leftOut: sum(ofThreads, ({ parts, costUsd, count }) => (parts && costUsd !== null ? 0 : count)),
  };
}

function newRow(role: Role, lane: number, step: number | null): Row {
  return {
    role,
    lane,
    request: null,
    step,
    input: 0,
    output: 0,
    cacheRead: 0,
    cacheWrite: 0,
    hourShare: 0,
    scale: 1,
    flatUsd: 0,
    size: 0,
    sizeBefore: 0,
    times: 1,
    isUnsure: false,
    startup: 0,
    readable: 0,
    miss: null,
    isChanged: false,
    outlasted: 0,
    lifetimeMs: 0,
    compaction: null,
    isUncached: false,
    summariesDue: 0,
    endsTurn: false,
  };
}

function rowOf(request: Request, index: number, lane: number, prices: PriceTable): Row {
  const row = newRow("step", lane, null);
  const { usage, costUsd } = request;
  row.request = index;
  row.input = usage?.input ?? 0;
  row.output = usage?.output ?? 0;
  row.cacheRead = usage?.cacheRead ?? 0;
  row.cacheWrite = usage?.cacheWrite ?? 0;
  row.hourShare = hourShareOf(request, prices);
  row.scale = scaleOf(request, prices);
  row.flatUsd = promptTokens(row) + row.output === 0 ? (costUsd ?? 0) : 0;
  row.size = request.promptTokens ?? 0;
  return row;
}

function scaleOf(request: Request, prices: PriceTable): number {
  if (request.basis === "priced") return 1;
  const listed = prices.ratesFor(request) ?? usualRatios();
  return (paidRates(request, prices)?.input ?? 0) / (listed.input || 1);
}

function stepOf(node: TreeNode, lanes: LaneList, couldRead: number | undefined, prices: PriceTable): Row {
  const { request, previous, next } = node;
  const { startup, before, rebuilt, missReason, lifetimeMs, compaction } = request.parts;
  const pauseMs = request.parts.pauseMs ?? 0;
  const row = rowOf(request, node.index, lanes.of(request), prices);
  row.step = previous?.place ?? null;
  row.sizeBefore = before ? before.startup + before.replies + before.incoming : 0;
  row.times = Math.max(1, Math.round(promptTokens(row) / (row.size || 1)));
  row.startup = startup;
  row.readable = couldRead ?? row.cacheRead + (rebuilt?.tokens ?? 0);
  row.miss = rebuilt?.reason ?? null;
  row.isChanged = missReason !== null;
  row.outlasted = pauseMs > LONG_LIFETIME ? LONG_LIFETIME : pauseMs > SHORT_LIFETIME ? SHORT_LIFETIME : 0;
  row.lifetimeMs = lifetimeMs;
  if (row.cacheWrite === 0) row.hourShare = Number(lifetimeMs === LONG_LIFETIME);
  const wasIdle = pauseMs > IDLE_MS && row.sizeBefore >= SMALL_LIMIT;
  row.compaction = compaction && (compaction === "auto" && !wasIdle ? "full" : "other");
  row.isUncached = couldRead !== undefined;
  if (isMain(request.source)) row.endsTurn = request.calls ? request.calls.all === 0 : true;
  else if (request.inTranscript) row.summariesDue = request.summariesDue;
  else row.summariesDue = Math.min(1, (next[0]?.request.parts.pauseMs ?? 0) / 1000 / SUMMARY_INTERVAL_SECONDS || 0);
  return row;
}

/** Summaries that nothing confirms are not in the bill, so no change but their own switch may save on them. */
function inferredRow({ request, place }: TreeNode, lanes: LaneList, step: Row): Row | null {
  if (!request.inferred) return null;
  const { sent, usage } = request.inferred;
  const isUnsure = request.coverage.unseen === null;
  const row = isUnsure ? newRow("summary", lanes.of(request, null), null) : newRow("summary", lanes.of(request), place);
  row.input = usage.input * sent;
  row.output = usage.output * sent;
  row.cacheRead = usage.cacheRead * sent;
  row.size = promptTokens(usage);
  row.times = usage.cacheRead > 0 ? sent : 0;
  row.scale = step.scale;
  row.isUnsure = isUnsure;
  return row;
}

/** The request that made each compaction. Most transcripts list none, and a usual one then stands in for it. */
function compactionsOf(
  requests: readonly Request[],
  nodes: readonly TreeNode[],
  steps: readonly Row[],
): { listed: Map<Request, TreeNode>; unlisted: Row[] } {
  const compacting = requests.filter(({ source }) => source === COMPACT);
  const listed = new Map<Request, TreeNode>();
  const unlisted: Row[] = [];
  for (const node of nodes) {
    const { request, previous, place } = node;
    if (!request.parts.compaction || !previous) continue;
    const own = sliceBetween(compacting, ({ endedAt }) => endedAt ?? 0, startOf(previous.request), request.endedAt ?? 0)
      .filter((each) => !listed.has(each) && (each.agentId ?? request.agentId) === request.agentId)
      .at(-1);
    if (own) listed.set(own, node);
    if (own?.usage || own?.costUsd) continue;
    const { lane, sizeBefore, scale } = steps[place] as Row;
    const usage = { input: INSTRUCTION_TOKENS, cacheRead: sizeBefore, output: USUAL.summary, size: sizeBefore, scale };
    unlisted.push(Object.assign(newRow("compaction", lane, place), usage));
  }
  return { listed, unlisted };
}

/** A search for the latest step of a request's thread. */
function latestSteps(nodes: readonly TreeNode[]): (request: Request) => TreeNode | undefined {
  const byAgent = groupBy(
    nodes.filter(({ request }) => request.agentId !== null || isMain(request.source)),
    ({ request }) => request.agentId,
  );
  const searchOf = onceEach((agentId: string | null) =>
    lastUpTo(
      (byAgent.get(agentId) ?? []).toSorted((a, b) => a.index - b.index),
      ({ request }) => startOf(request),
    ),
  );
  return (request) => (request.count === 1 ? searchOf(request.agentId)(startOf(request)) : undefined);
}

/**
 * What the client's total has read from the cache beyond all known requests. That is a copy of the main thread at the
 * end of a turn: the away notes that the transcript shows, and probably suggestions.
 */
function unnamedCopies(
  { usage, model, among, coverage }: Request,
  nodes: readonly TreeNode[],
  steps: readonly Row[],
  known: readonly Row[],
): Row[] {
  if (!usage?.cacheRead || coverage.unseen === null) return [];
  const held = new Set(among);
  const isHeld = (place: number | null): boolean => {
    const node = nodes[place ?? -1];
    return node !== undefined && held.has(node.index) && canonicalModel(node.request.model) === canonicalModel(model);
  };
  const left = usage.cacheRead - sum(known, (row) => (isHeld(row.step) ? row.cacheRead : 0));
  const ends = [...steps.entries()].filter(([place, step]) => step.endsTurn && isHeld(place));
  const times = left / sum(ends, ([, { size }]) => size);
  if (!(left > 0 && Number.isFinite(times))) return [];
  const ofNotes = Math.min(1, sum(ends, ([place, { size }]) => size * (nodes[place]?.request.recapsAfter ?? 0)) / left);
  return ends.flatMap(([place, { lane, size, scale }]) => {
    const copy = (role: Role, share: number): Row | [] =>
      share > 0
        ? Object.assign(newRow(role, lane, place), {
            cacheRead: Math.round(size * times * share),
            scale,
            size,
            times: times * share,
            isUnsure: role === "suggestion",
          })
        : [];
    return [copy("away-note", ofNotes), copy("suggestion", 1 - ofNotes)].flat();
  });
}
