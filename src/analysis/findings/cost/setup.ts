/** How the user works now, as far as their latest sessions show. Advice must fit that. */

import type { PriceTable } from "../../../claude/prices.js";
import { isMain } from "../../../claude/query-source.js";
import { lifetimeOf } from "../../../profile/paid-rates.js";
import type { Profile } from "../../../profile/profile.js";

export interface Setup {
  version: string | null;
  /** How long the cache lasts; null if unknown. */
  mainLifetime: number | null;
  subagentLifetime: number | null;
}

export function lifetimeFor(setup: Setup, isOfMain: boolean): number | null {
  return isOfMain ? setup.mainLifetime : setup.subagentLifetime;
}

/** Its transcript or its log was read. Events alone can be of a whole team, where one session says nothing of another. */
export function isLocal({ session, ticks }: Profile): boolean {
  return session.project !== null || ticks !== null;
}

export function setupOf({ requests, session: { version } }: Profile, prices: PriceTable): Setup {
  const lastLifetime = (isOfMain: boolean): number | null => {
    const last = requests.findLast(
      ({ source, parts, usage }) => parts && usage?.cacheWrite && isMain(source) === isOfMain,
    );
    return last ? lifetimeOf(last, prices) : null;
  };
  return { version, mainLifetime: lastLifetime(true), subagentLifetime: lastLifetime(false) };
}

/** Of one person's sessions, the latest last. */
export function latestSetup(setups: readonly Setup[]): Setup {
  const last = <Key extends keyof Setup>(key: Key): Setup[Key] | null =>
    setups.findLast((setup) => setup[key] !== null)?.[key] ?? null;
  return { version: last("version"), mainLifetime: last("mainLifetime"), subagentLifetime: last("subagentLifetime") };
}
