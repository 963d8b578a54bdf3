import { canonicalModel } from "../claude/model-id.js";
import { noUsage, subtractUsage, TOKEN_KINDS, type Usage } from "../claude/usage.js";
import { isWithin, type Period } from "../util/calendar.js";
import { differ, groupBy, sum } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import type { Ledger, Request, Session } from "./ledger.js";
import { isStandIn } from "./session-keys.js";

/**
 * Divides a remainder among the keys of the requests that it lies among, in proportion to their cost. Inferred
 * summaries go with their agent's request. A total does not say when its remainder was spent, so more than one part
 * makes each an estimate.
 */
export function splitRemainder<K>(rest: Request, keyOf: (request: Request) => K): [K, Request][] {
  if (!rest.among?.length) return [[keyOf(rest), rest]];
  const groups = [...groupBy(rest.among, keyOf)];
  if (groups.length === 1) return groups.map(([key]) => [key, rest]);
  const byCost = rest.among.every((request) => request.costUsd);
  const sizeOf = (requests: readonly Request[]): number =>
    byCost ? sum(requests, (request) => request.costUsd) : requests.length;
  const summariesIn = (requests: readonly Request[]): number =>
    sum(requests, ({ inferred, model }) =>
      differ(canonicalModel(model), canonicalModel(rest.model)) ? 0 : inferred?.costUsd,
    );
  const summariesUsd = summariesIn(rest.among);
  const perSize = summariesUsd > 0 ? Math.max(0, (rest.costUsd ?? 0) - summariesUsd) / sizeOf(rest.among) : 1;
  const weightOf = (requests: readonly Request[]): number => summariesIn(requests) + sizeOf(requests) * perSize;
  const whole = weightOf(rest.among);
  const coverage = {
    ...rest.coverage,
    total: "estimated" as const,
    unseen: rest.coverage.unseen && ("estimated" as const),
  };
  let [reached, given] = [0, noUsage()];
  return groups.map(([key, among]) => {
    reached += weightOf(among);
    const upTo = rest.usage && fractionOf(rest.usage, reached / whole);
    const usage = upTo && subtractUsage(upTo, given);
    given = upTo ?? given;
    const costUsd = rest.costUsd === null ? null : (rest.costUsd * weightOf(among)) / whole;
    const basis = costUsd === null ? null : "estimated";
    return [key, { ...rest, endedAt: among.at(-1)?.endedAt ?? null, among, usage, costUsd, basis, coverage }];
  });
}

function fractionOf(usage: Usage, fraction: number): Usage {
  const part: Usage = { ...usage, cacheWrite1h: null };
  for (const kind of TOKEN_KINDS) part[kind] = Math.round(usage[kind] * fraction);
  return part;
}

export function selectPeriod(ledger: Ledger, period: Period): Ledger {
  if (period.since === null && period.until === null) return ledger;
  const inside = ({ endedAt }: Request): boolean => isWithin(endedAt, period);
  const sessions = ledger.sessions.flatMap((session): Session[] => {
    const requests = session.requests.flatMap((request) =>
      splitRemainder(request, inside).flatMap(([isInside, part]) => (isInside ? [part] : [])),
    );
    if (requests.length === 0) return [];
    const agents = session.agents.flatMap((agent) => {
      const [start, end] = [
        Math.max(agent.start ?? 0, period.since ?? 0),
        Math.min(agent.end ?? 0, period.until ?? Number.POSITIVE_INFINITY),
      ];
      return start > end
        ? []
        : [start === agent.start && end === agent.end ? agent : { ...agent, start, end, requests: null }];
    });
    const continued = session.continued || requests[0] !== session.requests[0];
    return [
      {
        ...session,
        requests,
        agents,
        continued,
        ticks: session.ticks?.filter(({ time }) => isWithin(time, period)) ?? null,
      },
    ];
  });
  const kept = new Set(sessions.map(({ key }) => key));
  const dropped = new Set(ledger.sessions.flatMap(({ key }) => (kept.has(key) ? [] : [key])));
  // What a file has lost may be of the period, so warnings about files stay.
  const warnings = ledger.warnings.filter((each) => "warning" in each || !dropped.has(each.sessionKeys[0]));
  for (const { key, requests } of ledger.sessions) {
    const count = requests.filter((request) => request.endedAt === null).length;
    if (count > 0) warnings.push({ key: "undated-requests:period", sessionKeys: [key], count });
  }
  return { ...ledger, sessions, warnings, limitHits: ledger.limitHits.filter(({ time }) => isWithin(time, period)) };
}

/** Every id starts with the empty one. */
export function refuseEmptySession(id: string | undefined): void {
  if (id === "") throw new UserError("--session is empty. Give a session's id, or the start of it.");
}

/** The key of the session with this id, or with the only id that starts so. */
export function chooseSession(keys: readonly string[], id: string): string {
  refuseEmptySession(id);
  const [only, ...more] = keys.includes(id) ? [id] : keys.filter((key) => key.startsWith(id));
  if (only !== undefined && more.length === 0) return only;
  const problem =
    only === undefined ? "no session in these inputs has this id" : `${more.length + 1} sessions start so`;
  throw new UserError(`--session ${id}: ${problem}. List the ids with --by session.`);
}

type Selectable = Omit<Ledger, "sessions"> & { sessions: readonly { key: string }[] };

/** Of a ledger or its digest. */
export function selectSession<Whole extends Selectable>(whole: Whole, key: string): Whole {
  return {
    ...whole,
    sessions: whole.sessions.filter((session) => session.key === key),
    warnings: whole.warnings.filter(({ sessionKeys }) => !sessionKeys[0] || sessionKeys.includes(key)),
    limitHits: whole.limitHits.filter(({ sessionId }) => sessionId === (isStandIn(key) ? null : key)),
  };
}

/** Of all that `selectPeriod` looks at, so a period that holds this range selects everything. Null if a time is unknown. */
export function rangeOf({ sessions, limitHits }: Ledger): [number, number] | null {
  let [start, end] = [Number.MAX_SAFE_INTEGER, 0];
  const widen = (time: number | null): void => {
    start = Math.min(start, time ?? Number.NaN);
    end = Math.max(end, time ?? 0);
  };
  for (const { time } of limitHits) widen(time);
  for (const { requests, agents, ticks } of sessions) {
    for (const { endedAt } of requests) widen(endedAt);
    for (const { time } of ticks ?? []) widen(time);
    for (const agent of agents) for (const time of [agent.start, agent.end]) widen(time);
  }
  return Number.isNaN(start) ? null : [start, end];
}
