import { dimensionOf, isOfOneRequest } from "../claude/dimensions.js";
import type { PriceTable } from "../claude/prices.js";
import { agentTypeOf, isMain, SUMMARY } from "../claude/query-source.js";
import type { SummaryTick } from "../facts/log.js";
import { type Agent, type Entry, type JoinedEntry, type Ledger, newEntry, type Session } from "../ledger/ledger.js";
import { splitRemainder } from "../ledger/select.js";
import { isTimeKey, keyWithoutValue, NO_KEY, WINDOW } from "../report/group-keys.js";
import type { Group } from "../report/report.js";
import type { Calendar } from "../util/calendar.js";
import { compareText, getOrAdd } from "../util/collections.js";
import { accountOf, type Slice } from "./account.js";
import { costliestFirst } from "./spend.js";
import { Windows } from "./windows.js";

/** A running total's remainder belongs to none of these, so a group does not hold its entries' whole totals. */
function cutsAcrossTotals(by: string): boolean {
  return ["source", "agent", "model"].includes(by) || dimensionOf(by)?.ofSession === false || isOfOneRequest(by);
}

type KeyFunction = (entry: JoinedEntry) => string;
type NewSlice = { entries: Entry[]; ticks: SummaryTick[] | null; agents: Agent[] | null };

/** `whole` is the ledger before a session or a period was selected, since windows and limits are the account's. */
export function groupsOf(ledger: Ledger, by: string, calendar: Calendar, whole: Ledger = ledger): Group[] {
  if (by !== WINDOW) return groupsBy(ledger, by, (session) => keyFunction(by, session, calendar));
  const windows = new Windows(whole);
  const keyOf: KeyFunction = ({ endedAt }) => {
    const window = endedAt === null ? null : windows.at(endedAt);
    return window ? calendar.stamp(window.start) : NO_KEY;
  };
  const groups = groupsBy(ledger, by, () => keyOf);
  return windows.describe(groups, calendar);
}

function groupsBy(ledger: Ledger, by: string, keysOf: (session: Session) => KeyFunction): Group[] {
  const slices = new Map<string, NewSlice>();
  const sliceOf = (key: string): NewSlice =>
    getOrAdd(slices, key, () => ({
      entries: [],
      ticks: null,
      agents: by === "session" || by === "project" ? [] : null,
    }));
  const cutsAcross = cutsAcrossTotals(by);
  for (const session of ledger.sessions) {
    const keyOf = keysOf(session);
    const touched = new Set<NewSlice>();
    for (const entry of session.entries) {
      for (const [key, part] of cutsAcross ? [[keyOf(entry), entry] as const] : splitRemainder(entry, keyOf)) {
        const slice = sliceOf(key);
        slice.entries.push(part);
        touched.add(slice);
      }
    }
    for (const slice of touched) {
      if (session.ticks) slice.ticks ??= [];
      for (const agent of session.agents) slice.agents?.push(agent);
    }
    const lastOfAgent = new Map(session.ticks?.length ? session.entries.map((entry) => [entry.agentId, entry]) : []);
    for (const tick of session.ticks ?? []) {
      const like = lastOfAgent.get(tick.agentId) ?? newEntry(SUMMARY, null);
      const slice = sliceOf(keyOf({ ...like, source: SUMMARY, endedAt: tick.time, agentId: tick.agentId }));
      slice.ticks ??= [];
      slice.ticks.push(tick);
    }
  }
  return groupAccounts(slices, by, ledger.prices);
}

export function groupAccounts(slices: Map<string, Slice>, by: string, prices: PriceTable): Group[] {
  return [...slices]
    .map(([key, slice]) => ({ key, ...accountOf(slice, !cutsAcrossTotals(by), prices) }))
    .sort((a, b) => (isTimeKey(by) ? 0 : costliestFirst(a, b)) || compareText(a.key, b.key));
}

function agentKey(entry: JoinedEntry, typeOf: (agentId: string) => string | null | undefined): string {
  if (isMain(entry.source)) return "(main thread)";
  return (
    (entry.agentId === null ? null : typeOf(entry.agentId)) ??
    agentTypeOf(entry.source) ??
    entry.agentId ??
    (entry.source === "agent" ? NO_KEY : "(no agent)")
  );
}

function keyFunction(by: string, session: Session, calendar: Calendar): KeyFunction {
  if (isTimeKey(by) && by !== WINDOW) return ({ endedAt }) => (endedAt === null ? NO_KEY : calendar[by](endedAt));
  const name = dimensionOf(by)?.name;
  if (name) return (entry) => entry.labels[name] ?? session.labels[name] ?? keyWithoutValue(by);
  switch (by) {
    case "source":
      return (entry) => entry.source;
    case "session":
      return () => session.key;
    case "agent": {
      const types = new Map(session.agents.map(({ id, type }) => [id, type]));
      return (entry) => agentKey(entry, (id) => types.get(id));
    }
    case "model":
      return (entry) => entry.model ?? NO_KEY;
    case "project":
      return () => session.project ?? NO_KEY;
    case "version":
      return (entry) => entry.version ?? session.version ?? NO_KEY;
    default:
      return (entry) => (entry.attributes ?? session.attributes)?.find(([key]) => key === by)?.[1] ?? NO_KEY;
  }
}
