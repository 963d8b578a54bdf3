/** Turns the `cost-state` records of transcripts into each session's own totals, launch by launch. */

import type { CostState } from "../../facts/totals.js";
import { compareText, firstPlaceWhere, getOrAdd, groupBy } from "../../util/collections.js";
import { firstUpTo, lastBefore, onceEach } from "../../util/searches.js";
import type { Family } from "../families.js";
import type { JoinedSession } from "../join/joined.js";
import type { JoinedRequest } from "../ledger.js";
import { type ClientTotal, totalBetween } from "./client-total.js";

/** One start of the client, until it exits. */
export interface Launch {
  total: ClientTotal;
  state: CostState;
  /** The launch began no earlier than this. */
  notBefore: number | null;
}

export interface InheritedStates {
  /** What its first `cost-state` goes on from. */
  state: CostState | null;
  /** Its parent's total at the fork, which its log goes on from even if it wrote no `cost-state` itself. */
  parentState: CostState | null;
}

interface FamilyState {
  state: CostState;
  sessionKey: string;
  hasRequests: boolean;
}

/** Each list is by time. */
interface FamilyStates {
  bySession: ReadonlyMap<string | undefined, FamilyState[]>;
  byLineage: ReadonlyMap<CostState["lineage"], FamilyState[]>;
  /** A search in one of those by its dollars, from its end. */
  latestFirst(states: FamilyState[]): ReturnType<typeof firstUpTo<FamilyState>>;
}

export function statesOf(family: Family): FamilyStates {
  const all = family
    .flatMap(({ session: { key, requests }, costStates }) =>
      costStates.map((state) => ({ state, sessionKey: key, hasRequests: requests.length > 0 })),
    )
    .sort((a, b) => (a.state.after ?? 0) - (b.state.after ?? 0) || compareText(a.sessionKey, b.sessionKey));
  return {
    bySession: groupBy(all, ({ sessionKey }) => sessionKey),
    byLineage: groupBy(all, ({ state }) => state.lineage),
    latestFirst: onceEach((states) => firstUpTo(states.toReversed(), ({ state }) => state.costUsd)),
  };
}

/**
 * A fork's totals go on from its parent's. The parent may have gone on too, so the record that counts is its first
 * one after the last copied response.
 */
export function inheritedStates(
  joined: JoinedSession,
  { bySession, byLineage, latestFirst }: FamilyStates,
): InheritedStates {
  const { key, requests } = joined.session;
  const [first, lastCopy] = [joined.costStates[0], joined.copies.at(-1)];
  const began = requests[0]?.endedAt ?? first?.after ?? Number.POSITIVE_INFINITY;
  const isEarlier = ({ state, sessionKey, hasRequests }: FamilyState): boolean =>
    sessionKey !== key && ((state.after ?? 0) < began || (requests.length === 0 && hasRequests));
  const canBeBase = (each: FamilyState): boolean =>
    first !== undefined && first.lineage !== null && canPrecede(each.state, first) && isEarlier(each);
  const atFork = (fits: (each: FamilyState) => boolean): CostState | undefined => {
    const ofParent = bySession.get(lastCopy?.owner) ?? [];
    const copiedAt = lastCopy?.time ?? Number.POSITIVE_INFINITY;
    const from = placeOf(ofParent, copiedAt);
    const end = requests.length > 0 ? placeOf(ofParent, began) : ofParent.length;
    for (let place = from; place < end; place++)
      if (fits(ofParent[place] as FamilyState)) return ofParent[place]?.state;
    return lastBefore(ofParent, Math.min(from, end), fits)?.state;
  };
  const lastOfLineage = (): CostState | undefined => {
    if (!first || first.lineage === null) return undefined;
    const ofLineage = byLineage.get(first.lineage) ?? [];
    const later = requests.length > 0 ? ofLineage.length - placeOf(ofLineage, began) : 0;
    return latestFirst(ofLineage)(later, first.costUsd, canBeBase)?.state;
  };
  return { state: atFork(canBeBase) ?? lastOfLineage() ?? null, parentState: atFork(isEarlier) ?? null };
}

function placeOf(states: FamilyState[], time: number): number {
  return firstPlaceWhere(states, ({ state }) => (state.after ?? 0) >= time);
}

/** The requests that a fork copied from sessions that were read, from after the total that it is taken to go on from. */
export function parentsRequestsAfter(
  base: CostState | null,
  { costStates: [first], copies }: JoinedSession,
): JoinedRequest[] {
  const from = (base ? base.after : first?.lineage) ?? 0;
  return copies.flatMap(({ time, request }) => ((time ?? 0) > from ? request : []));
}

function canPrecede(earlier: CostState, later: CostState): boolean {
  return earlier.lineage === later.lineage && earlier.costUsd <= later.costUsd;
}

export function launchesOf(states: readonly CostState[], inherited: CostState | null): Launch[] {
  const byLineage = new Map<CostState["lineage"], CostState[]>();
  return states.map((state, index) => {
    const earlier = getOrAdd(byLineage, state.lineage, () => []);
    // Whatever a higher total can precede, this later one can too.
    while (earlier.length > 0 && !canPrecede(earlier.at(-1) as CostState, state)) earlier.pop();
    const base = index === 0 ? inherited : (earlier.at(-1) ?? null);
    earlier.push(state);
    const lastedMs = state.durationMs === null ? null : state.durationMs - (base?.durationMs ?? 0);
    const notBefore = lastedMs === null || state.after === null ? null : state.after - lastedMs;
    return { total: totalBetween(base, state), state, notBefore };
  });
}
