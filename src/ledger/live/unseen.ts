/**
 * Unseen spend while a session runs: the client's total less what its transcripts list. Either can trail the other by a
 * reply, so a doubtful rise waits for a later call. Plain data, kept between calls.
 */

import { promptTokens, type Usage } from "../../claude/usage.js";
import type { LiveUnseen, StatusInput, TranscriptGain } from "../../facts/status.js";
import { MINUTE } from "../../util/calendar.js";
import { concat, sum } from "../../util/collections.js";
import type { Listed, ListedRequest } from "./listed.js";

/** A billed reply is in its transcript within this time. The client writes every 100 ms. */
const LAG_MS = 2000;
/** A file or a reply that has rested for this long is not waiting for anything. */
const DEAD_MS = 10 * MINUTE;
const SURELY_BILLED_MS = 10_000;
const NOISE_USD = 1e-6;

/** Where the counting starts. The total and the transcripts hold different things before it, as in a fork. */
interface Start {
  time: number;
  totalUsd: number;
  listedUsd: number;
  requests: number;
}

export interface Watch {
  /** Null while it waits for a moment at which the total and the transcripts are known to be level. */
  start: Start | null;
  /** The latest totals, each with when it was first seen. */
  totals: [time: number, usd: number][];
  /** Null until a call has confirmed any amount. */
  unseenUsd: number | null;
}

export interface Call {
  now: number;
  totalUsd: number;
  usage: StatusInput["usage"];
  listed: Listed;
  gains: readonly TranscriptGain[];
  /** At a session's first call: its files do not hold all that its total does, or hold more. */
  startsLate: boolean;
}

const usdOf = (requests: readonly ListedRequest[]): number => sum(requests, ([, usd]) => usd);

/** From the files' first reading. */
export function startsLate(gains: readonly TranscriptGain[], totalUsd: number | null): boolean {
  const parts = gains.find(({ isMain }) => isMain)?.parts ?? [];
  const responses = concat(parts.map((part) => part.responses));
  const closing = parts.at(-1)?.costStates.at(-1);
  // A launch that was killed wrote no total, and this one goes on from the total before it.
  const followsKilled =
    closing !== undefined &&
    Math.abs(closing.costUsd - (totalUsd ?? -1)) < NOISE_USD &&
    responses.some(({ endedAt }) => (endedAt ?? 0) > (closing.after ?? 0));
  // The latest reply's subagent may not have its file yet.
  const launched = responses.slice(0, -1).flatMap(({ tools }) => (tools ?? []).flatMap((call) => call.launched || []));
  return (
    followsKilled ||
    parts.some(({ lacksStart }) => lacksStart) ||
    responses.some(({ copied }) => copied) ||
    launched.some((id) => !gains.some(({ path }) => path.endsWith(`agent-${id}.jsonl`)))
  );
}

export function watchOn(earlier: Watch | null, call: Call): Watch {
  const { now, totalUsd, listed } = call;
  const watch = earlier ?? { start: { time: 0, totalUsd: 0, listedUsd: 0, requests: 0 }, totals: [], unseenUsd: null };
  if (!watch.start || mustStartAgain(watch.start, watch, call))
    return { start: startAt(call), totals: [[now, totalUsd]], unseenUsd: null };
  const { start, unseenUsd } = watch;
  const isSteady = watch.totals.at(-1)?.[1] === totalUsd;
  const all: Watch["totals"] = isSteady ? watch.totals : [...watch.totals, [now, totalUsd]];
  const settled = all.findLastIndex(([time]) => now - time >= LAG_MS);
  const totals = all.slice(Math.max(0, settled));
  const beyond = (usd: number, requests: readonly ListedRequest[]): number =>
    Math.max(0, usd - start.totalUsd - (usdOf(requests) - start.listedUsd));
  const waitsFor = lagOf(call, earlier === null);
  if (waitsFor === null) {
    const exact = beyond(totalUsd, listed.requests);
    return { start, totals, unseenUsd: isSteady ? exact : Math.max(exact, unseenUsd ?? 0) };
  }
  const [seenAt, usd] = all[settled] ?? [];
  if (seenAt === undefined || usd === undefined || waitsFor === "main") return { start, totals, unseenUsd };
  // By now, the transcripts have all that this earlier total held.
  const billedThen = listed.requests.filter(([, , endedAt]) => endedAt <= seenAt || endedAt > now);
  return { start, totals, unseenUsd: Math.max(beyond(usd, billedThen), unseenUsd ?? 0) };
}

/** Null if there is no telling whether the total holds some reply. */
function startAt({ now, totalUsd, usage, listed, gains }: Call): Start | null {
  const { requests, threadEnds } = listed;
  const shownAsBilled = usage && isLevel(listed, usage) ? gains.find(({ isMain }) => isMain)?.path : undefined;
  const unsure = new Set(Object.entries(threadEnds).flatMap(([path, { key }]) => (path === shownAsBilled ? [] : key)));
  if (requests.some(([key, , endedAt]) => unsure.has(key) && Math.abs(now - endedAt) < LAG_MS)) return null;
  // A reply that still streams is not billed yet.
  const billed = requests.filter(
    ([key, , endedAt, quality]) => !(unsure.has(key) && quality === "open" && now - endedAt < DEAD_MS),
  );
  return { time: now, totalUsd, listedUsd: usdOf(billed), requests: requests.length };
}

/** The main transcript has the request that the client shows as its latest. */
function isLevel({ main }: Listed, usage: Usage): boolean {
  return main?.promptTokens === promptTokens(usage) && main.output >= usage.output;
}

function mustStartAgain(start: Start, { totals }: Watch, { now, totalUsd, listed, startsLate: isLate }: Call): boolean {
  if (isLate || totalUsd < (totals.at(-1)?.[1] ?? 0) - NOISE_USD) return true;
  const latest = new Set(Object.values(listed.threadEnds).map(({ key }) => key));
  // Starting again too early would turn every reply that the total still lacks into unseen spend.
  const billedUsd = usdOf(
    listed.requests.filter(([key, , endedAt]) => !latest.has(key) && now - endedAt > SURELY_BILLED_MS),
  );
  return billedUsd - start.listedUsd > totalUsd - start.totalUsd + NOISE_USD;
}

/** `main`: the main transcript is known to lack a reply. `any`: some thread's reply may be billed and not yet written. */
function lagOf({ now, totalUsd, usage, listed, gains }: Call, isFirstCall: boolean): "main" | "any" | null {
  if (Math.abs(totalUsd - (listed.closingUsd ?? -1)) < NOISE_USD) return null;
  const awaited = gains.filter(
    ({ path, modifiedAt }) =>
      now - modifiedAt < DEAD_MS && (listed.unanswered[path] || (listed.threadEnds[path]?.goesOn ?? true)),
  );
  if (!usage || isLevel(listed, usage)) return awaited.length > 0 ? "any" : null;
  if (awaited.some(({ isMain }) => isMain)) return "main";
  // A prompt is written long before its reply is billed. So the counts just differ, as they can behind a gateway.
  return awaited.length > 0 || !isFirstCall ? "any" : null;
}

/** Null where the transcripts cannot tell. */
export function unseenOf({ start, unseenUsd }: Watch, { now, totalUsd, listed, gains }: Call): LiveUnseen | null {
  if (!start) return null;
  const counted = listed.requests.slice(start.requests);
  // Old clients keep subagents' transcripts elsewhere.
  const lacksAgents = listed.launchesAgents && start.time === 0 && gains.length < 2;
  if (unseenUsd === null || counted.length === 0 || lacksAgents || totalUsd <= start.totalUsd) return null;
  if (counted.some(([, , , quality]) => quality === "unknown")) return null;
  const isGuess = ([, , endedAt, quality]: ListedRequest): boolean =>
    quality === "guessed" || (quality === "open" && now - endedAt > LAG_MS);
  const isEstimate = start.totalUsd > 0 || listed.isDamaged || counted.some(isGuess);
  return { costUsd: unseenUsd, share: unseenUsd / (totalUsd - start.totalUsd), isEstimate };
}
