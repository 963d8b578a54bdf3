import { dimensionOf, isOfOneRequest, NO_LABELS } from "../../claude/dimensions.js";
import type { PriceTable } from "../../claude/prices.js";
import { agentTypeOf, isMain, SUMMARY } from "../../claude/query-source.js";
import type { SummaryTick } from "../../facts/log.js";
import type { Agent, Profile, Request, Session } from "../../profile/profile.js";
import type { Profiles } from "../../profile/profiles.js";
import { opened } from "../../profile/profiles.js";
import { splitRemainder } from "../../profile/remainders.js";
import { isTimeKey, keyWithoutValue, NO_KEY, WINDOW } from "../../report/group-keys.js";
import type { Group } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import { compareText, getOrAdd, groupBy } from "../../util/collections.js";
import { AccountSums, type Slice } from "./account.js";
import { costliestFirst } from "./spend.js";
import { Windows } from "./windows.js";

/** A running total's remainder belongs to none of these, so a group does not hold its requests' whole totals. */
function cutsAcrossTotals(by: string): boolean {
  return ["source", "agent", "model"].includes(by) || dimensionOf(by)?.ofSession === false || isOfOneRequest(by);
}

/** What a group's key can depend on. */
type Keyed = Pick<Request, "source" | "endedAt" | "agentId" | "model" | "version" | "labels" | "attributes">;
type NewSlice = { requests: Request[]; ticks: SummaryTick[] | null; agents: readonly Agent[] | null };

const UNLABELLED = { model: null, version: null, labels: NO_LABELS, attributes: null };

/** `whole` is before a session or a period was selected, since windows and limits are the account's. */
export function groupsOf(profiles: Profiles, by: string, calendar: Calendar, whole = profiles): Group[] {
  const windows = by === WINDOW ? new Windows(whole) : null;
  function* slices(): Generator<readonly [string, Slice]> {
    for (const [key, requests] of profiles.summed?.groups ?? []) yield [key, { requests, ticks: null, agents: null }];
    for (const profile of profiles.summed ? [] : opened(profiles))
      yield* slicesOf(profile, by, keyFunction(by, calendar, windows, profile.session));
  }
  const groups = groupsOfSlices(slices(), by, profiles.prices);
  return windows?.describe(groups, calendar) ?? groups;
}

/** Each source's whole account, also from a database's sums. */
export function sourcesOf(profiles: Profiles): Group[] {
  function* slices(): Generator<[string, Slice]> {
    for (const profile of profiles.summed ? [profiles.summed.all] : opened(profiles))
      for (const [source, requests] of groupBy(profile.requests, (request) => request.source))
        yield [source, { requests, ticks: null, agents: null }];
  }
  return groupsOfSlices(slices(), "source", profiles.prices);
}

function groupsOfSlices(slices: Iterable<readonly [string, Slice]>, by: string, prices: PriceTable): Group[] {
  const whole = !cutsAcrossTotals(by);
  const sums = new Map<string, AccountSums>();
  for (const [key, slice] of slices)
    getOrAdd(sums, key, () => new AccountSums(whole)).merge(AccountSums.of(slice, whole, prices));
  return [...sums]
    .map(([key, own]) => ({ key, ...own.account() }))
    .sort((a, b) => (isTimeKey(by) ? 0 : costliestFirst(a, b)) || compareText(a.key, b.key));
}

function slicesOf(
  { session, requests, ticks }: Profile,
  by: string,
  keyOf: (request: Keyed) => string,
): Map<string, Slice> {
  const slices = new Map<string, NewSlice>();
  const agents = by === "session" || by === "project" ? session.agents : null;
  const sliceOf = (key: string): NewSlice =>
    getOrAdd(slices, key, () => ({ requests: [], ticks: ticks && [], agents }));
  const cutsAcross = cutsAcrossTotals(by);
  for (const request of requests) {
    if (cutsAcross || !request.among) sliceOf(keyOf(request)).requests.push(request);
    else for (const [key, part] of splitRemainder(request, requests, keyOf)) sliceOf(key).requests.push(part);
  }
  const lastOfAgent = new Map(ticks?.length ? requests.map((request) => [request.agentId, request]) : []);
  for (const tick of ticks ?? []) {
    const like = lastOfAgent.get(tick.agentId) ?? UNLABELLED;
    sliceOf(keyOf({ ...like, source: SUMMARY, endedAt: tick.time, agentId: tick.agentId })).ticks?.push(tick);
  }
  return slices;
}

export function agentKey(request: Keyed, typeOf: (agentId: string) => string | null | undefined): string {
  if (isMain(request.source)) return "(main thread)";
  return (
    (request.agentId === null ? null : typeOf(request.agentId)) ??
    agentTypeOf(request.source) ??
    request.agentId ??
    (request.source === "agent" ? NO_KEY : "(no agent)")
  );
}

function keyFunction(
  by: string,
  calendar: Calendar,
  windows: Windows | null,
  session: Session,
): (request: Keyed) => string {
  if (windows) {
    const keys = new Map<number, string>();
    return ({ endedAt }) => {
      const window = endedAt === null ? undefined : windows.at(endedAt);
      return window ? getOrAdd(keys, window.start, (start) => calendar.stamp(start)) : NO_KEY;
    };
  }
  if (isTimeKey(by) && by !== WINDOW) return ({ endedAt }) => (endedAt === null ? NO_KEY : calendar[by](endedAt));
  const name = dimensionOf(by)?.name;
  if (name) return (request) => request.labels[name] ?? session.labels[name] ?? keyWithoutValue(by);
  switch (by) {
    case "source":
      return (request) => request.source;
    case "session":
      return () => session.key;
    case "agent": {
      const types = new Map(session.agents.map(({ id, type }) => [id, type]));
      return (request) => agentKey(request, (id) => types.get(id));
    }
    case "model":
      return (request) => request.model ?? NO_KEY;
    case "project":
      return () => session.project ?? NO_KEY;
    case "version":
      return (request) => request.version ?? session.version ?? NO_KEY;
    default:
      return (request) => (request.attributes ?? session.attributes)?.find(([key]) => key === by)?.[1] ?? NO_KEY;
  }
}
