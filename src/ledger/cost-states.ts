/** Turns the `cost-state` records of transcripts into each session's own totals, launch by launch. */

import type { CostState } from "../facts/totals.js";
import { compareText, groupBy, maxBy } from "../util/collections.js";
import { type Control, controlBetween } from "./control.js";
import type { Draft } from "./draft.js";

export interface Launch {
  control: Control;
  state: CostState;
  base: CostState | null;
  /** The launch began no earlier than this. */
  notBefore: number | null;
}

export class CostStates {
  private readonly byLineage: Map<number | null, { draft: Draft; state: CostState }[]>;

  constructor(drafts: Draft[]) {
    for (const draft of drafts) draft.costStates = distinct(draft.costStates);
    const all = drafts.flatMap((draft) => draft.costStates.map((state) => ({ draft, state })));
    all.sort(
      (a, b) => (a.state.after ?? 0) - (b.state.after ?? 0) || compareText(a.draft.session.key, b.draft.session.key),
    );
    this.byLineage = groupBy(all, ({ state }) => state.lineage);
  }

  launchesOf(draft: Draft): Launch[] {
    return draft.costStates.map((state, index) => {
      const earlier = draft.costStates
        .slice(0, index)
        .findLast((each) => each.lineage === state.lineage && each.costUsd <= state.costUsd);
      const base = earlier ?? (index === 0 ? this.inheritedBy(draft, state) : null);
      const lastedMs = state.durationMs === null ? null : state.durationMs - (base?.durationMs ?? 0);
      return {
        control: controlBetween(base, state),
        state,
        base,
        notBefore: lastedMs === null || state.after === null ? null : state.after - lastedMs,
      };
    });
  }

  /**
   * A fork's totals go on from its parent's. The parent may have gone on too, so the record that counts is its first
   * one after the last copied response.
   */
  inheritedBy(draft: Draft, first: CostState | null): CostState | null {
    const began = draft.entries[0]?.time ?? first?.after ?? Number.POSITIVE_INFINITY;
    const parent = draft.lastCopied?.owner;
    const lineage = first
      ? first.lineage === null
        ? []
        : (this.byLineage.get(first.lineage) ?? [])
      : (parent?.costStates.map((state) => ({ draft: parent, state })) ?? []);
    const candidates = lineage.filter(({ draft: other, state }) => {
      const isEarlier = (state.after ?? 0) < began || (draft.entries.length === 0 && other.entries.length > 0);
      return other !== draft && isEarlier && state.costUsd <= (first?.costUsd ?? state.costUsd);
    });
    const ofParent = candidates.filter((each) => each.draft === parent);
    const copiedAt = draft.lastCopied?.response.time ?? Number.POSITIVE_INFINITY;
    return (
      (ofParent.find(({ state }) => (state.after ?? 0) >= copiedAt) ?? ofParent.at(-1) ?? candidates.at(-1))?.state ??
      null
    );
  }
}

/** The client writes each total twice, and a file can have copies. */
function distinct(states: CostState[]): CostState[] {
  const merged = [...groupBy(states, (state) => `${state.lineage} ${state.costUsd}`).values()].map((same) => {
    const first = maxBy(same, (state) => -(state.after ?? 0) - (state.durationMs ?? 0) / 1e15) as CostState;
    const last = maxBy(same, (state) => (state.after ?? 0) + (state.before === null ? 0 : 0.5)) as CostState;
    return { ...first, before: last.before };
  });
  return merged.sort((a, b) => (a.after ?? 0) - (b.after ?? 0) || a.costUsd - b.costUsd);
}
