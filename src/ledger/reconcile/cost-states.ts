/** Turns the `cost-state` records of transcripts into each session's own totals, launch by launch. */

import type { CostState } from "../../facts/totals.js";
import { compareText } from "../../util/collections.js";
import type { Family } from "../families.js";
import type { JoinedSession } from "../join/joined.js";
import type { JoinedEntry } from "../ledger.js";
import { type ClientTotal, totalBetween } from "./client-total.js";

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

/** By time. */
export function statesOf(family: Family): FamilyState[] {
  return family
    .flatMap(({ session: { key, entries }, costStates }) =>
      costStates.map((state) => ({ state, sessionKey: key, hasRequests: entries.length > 0 })),
    )
    .sort((a, b) => (a.state.after ?? 0) - (b.state.after ?? 0) || compareText(a.sessionKey, b.sessionKey));
}

/**
 * A fork's totals go on from its parent's. The parent may have gone on too, so the record that counts is its first
 * one after the last copied response.
 */
export function inheritedStates(joined: JoinedSession, all: FamilyState[]): InheritedStates {
  const { key, entries } = joined.session;
  const [first, lastCopy] = [joined.costStates[0], joined.copies.at(-1)];
  const began = entries[0]?.endedAt ?? first?.after ?? Number.POSITIVE_INFINITY;
  const earlier = all.filter(
    ({ state, sessionKey, hasRequests }) =>
      sessionKey !== key && ((state.after ?? 0) < began || (entries.length === 0 && hasRequests)),
  );
  const atFork = (candidates: FamilyState[]): CostState | undefined => {
    const ofParent = candidates.filter(({ sessionKey }) => sessionKey === lastCopy?.owner);
    const copiedAt = lastCopy?.time ?? Number.POSITIVE_INFINITY;
    return (ofParent.find(({ state }) => (state.after ?? 0) >= copiedAt) ?? ofParent.at(-1))?.state;
  };
  const ofLineage = earlier.filter(({ state }) => first && first.lineage !== null && canPrecede(state, first));
  return { state: atFork(ofLineage) ?? ofLineage.at(-1)?.state ?? null, parentState: atFork(earlier) ?? null };
}

/** The requests that a fork copied from sessions that were read, from after the total that it is taken to go on from. */
export function parentsEntriesAfter(
  base: CostState | null,
  { costStates: [first], copies }: JoinedSession,
): JoinedEntry[] {
  const from = (base ? base.after : first?.lineage) ?? 0;
  return copies.flatMap(({ time, entry }) => ((time ?? 0) > from ? entry : []));
}

function canPrecede(earlier: CostState, later: CostState): boolean {
  return earlier.lineage === later.lineage && earlier.costUsd <= later.costUsd;
}

export function launchesOf(states: readonly CostState[], inherited: CostState | null): Launch[] {
  return states.map((state, index) => {
    const base = index === 0 ? inherited : (states.slice(0, index).findLast((each) => canPrecede(each, state)) ?? null);
    const lastedMs = state.durationMs === null ? null : state.durationMs - (base?.durationMs ?? 0);
    const notBefore = lastedMs === null || state.after === null ? null : state.after - lastedMs;
    return { total: totalBetween(base, state), state, notBefore };
  });
}
