import { dimensionOf, isOfOneRequest } from "../../claude/dimensions.js";
import type { PriceTable } from "../../claude/prices.js";
import { agentTypeOf, isMain, SUMMARY } from "../../claude/query-source.js";
import type { SummaryTick } from "../../facts/log.js";
import {
  type Agent,
  type JoinedRequest,
  type Ledger,
  newRequest,
  type Request,
  type Session,
} from "../../ledger/ledger.js";
import { splitRemainder } from "../../ledger/select.js";
import { isTimeKey, keyWithoutValue, NO_KEY, WINDOW } from "../../report/group-keys.js";
import type { Group } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import { compareText, getOrAdd } from "../../util/collections.js";
import type { Plain } from "../../util/plain-data.js";
import { AccountSums, type Slice } from "./account.js";
import { costliestFirst } from "./spend.js";
import { Windows } from "./windows.js";

/** A running total's remainder belongs to none of these, so a group does not hold its requests' whole totals. */
function cutsAcrossTotals(by: string): boolean {
  return ["source", "agent", "model"].includes(by) || dimensionOf(by)?.ofSession === false || isOfOneRequest(by);
}

type KeyFunction = (request: JoinedRequest) => string;
type NewSlice = { requests: Request[]; ticks: SummaryTick[] | null; agents: readonly Agent[] | null };

/** How a report's requests are put into the groups of `--by`. */
export interface Grouping {
  by: string;
  calendar: Calendar;
  /** With `--by window`. */
  windows?: Windows | undefined;
}

/** `whole` is the ledger before a session or a period was selected, since windows and limits are the account's. */
export function groupingOf(by: string, calendar: Calendar, whole: Ledger): Grouping {
  return { by, calendar, windows: by === WINDOW ? new Windows(whole) : undefined };
}

export class GroupSums {
  private readonly sums = new Map<string, AccountSums>();

  constructor(private readonly grouping: Grouping) {}

  merge(more: Iterable<readonly [string, Plain<AccountSums>]>): this {
    const whole = !cutsAcrossTotals(this.grouping.by);
    for (const [key, sums] of more) getOrAdd(this.sums, key, () => new AccountSums(whole)).merge(sums);
    return this;
  }

  groups(): Group[] {
    const { by, calendar, windows } = this.grouping;
    const groups = [...this.sums]
      .map(([key, sums]) => ({ key, ...sums.account() }))
      .sort((a, b) => (isTimeKey(by) ? 0 : costliestFirst(a, b)) || compareText(a.key, b.key));
    return windows?.describe(groups, calendar) ?? groups;
  }
}

export function groupsOf({ sessions, prices }: Ledger, grouping: Grouping): Group[] {
  const all = new GroupSums(grouping);
  for (const session of sessions) all.merge(sumsByGroup(session, grouping, prices));
  return all.groups();
}

export function sumsByGroup(session: Session, grouping: Grouping, prices: PriceTable): [string, AccountSums][] {
  const { by } = grouping;
  const keyOf = keyFunction(grouping, session);
  const slices = new Map<string, NewSlice>();
  const agents = by === "session" || by === "project" ? session.agents : null;
  const sliceOf = (key: string): NewSlice =>
    getOrAdd(slices, key, () => ({ requests: [], ticks: session.ticks && [], agents }));
  const cutsAcross = cutsAcrossTotals(by);
  for (const request of session.requests) {
    if (cutsAcross || !request.among) sliceOf(keyOf(request)).requests.push(request);
    else for (const [key, part] of splitRemainder(request, keyOf)) sliceOf(key).requests.push(part);
  }
  const lastOfAgent = new Map(
    session.ticks?.length ? session.requests.map((request) => [request.agentId, request]) : [],
  );
  for (const tick of session.ticks ?? []) {
    const like = lastOfAgent.get(tick.agentId) ?? newRequest(SUMMARY, null);
    sliceOf(keyOf({ ...like, source: SUMMARY, endedAt: tick.time, agentId: tick.agentId })).ticks?.push(tick);
  }
  return sumsOfSlices(slices, by, prices);
}

export function sumsOfSlices(
  slices: Iterable<readonly [string, Slice]>,
  by: string,
  prices: PriceTable,
): [string, AccountSums][] {
  return [...slices].map(([key, slice]) => [key, AccountSums.of(slice, !cutsAcrossTotals(by), prices)]);
}

function agentKey(request: JoinedRequest, typeOf: (agentId: string) => string | null | undefined): string {
  if (isMain(request.source)) return "(main thread)";
  return (
    (request.agentId === null ? null : typeOf(request.agentId)) ??
    agentTypeOf(request.source) ??
    request.agentId ??
    (request.source === "agent" ? NO_KEY : "(no agent)")
  );
}

function keyFunction({ by, calendar, windows }: Grouping, session: Session): KeyFunction {
  if (windows)
    return ({ endedAt }) => {
      const window = endedAt === null ? undefined : windows.at(endedAt);
      return window ? calendar.stamp(window.start) : NO_KEY;
    };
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
