import { LONG_LIFETIME, SHORT_LIFETIME } from "../../../claude/cache.js";
import { isAtLeast, RELEASE } from "../../../claude/client-version.js";
import type { PriceTable } from "../../../claude/prices.js";
import { isMain } from "../../../claude/query-source.js";
import { lifetimeOf, paidRates } from "../../../profile/paid-rates.js";
import type { Profile } from "../../../profile/profile.js";
import { formatUsd, plural } from "../../../report/format.js";
import { maxBy, sum } from "../../../util/collections.js";
import { type Evidence, LEAST_SHARE, type Rule } from "../rule.js";
import { lifetimeFor, type Setup } from "./setup.js";

/** A few minutes of work say nothing about someone's pauses. */
const LEAST_USD = 0.1;

/** What the hour's lifetime costs in dearer writes, and what it saves in pauses of 5 to 60 minutes. */
interface Stakes {
  surchargeUsd: number;
  rewriteUsd: number;
  pauses: number;
  tokens: number;
}

/** Of a session's requests that ran with one lifetime, in one kind of thread. */
export interface Balance extends Stakes {
  isOfMain: boolean;
  lifetime: number | null;
}

type Total = Stakes & { sessions: number };
type Subject = { costUsd: number | null; balances: Balance[]; setup: Setup };

/** The switch holds for every session, so it is judged on all of them together. */
export const cacheLifetime: Rule<Subject[]> = {
  code: "cache-lifetime",
  headline: "The other cache lifetime would have been cheaper",
  check(subjects) {
    const spentUsd = sum(subjects, ({ costUsd }) => costUsd);
    const [short, long] = [totalOf(subjects, false), totalOf(subjects, true)];
    const best = maxBy([lengthen(short), shorten(long)], ({ savingUsd }) => savingUsd ?? 0) as Evidence;
    if ((best.savingUsd ?? 0) < Math.max(LEAST_USD, spentUsd * LEAST_SHARE)) return [];
    const isOld = subjects.every(({ setup }) => isAtLeast(setup.version, RELEASE.cacheLifetimeSwitches) === false);
    return [isOld ? { ...best, advice: `Update to ${RELEASE.cacheLifetimeSwitches} or later. ${best.advice}` } : best];
  },
};

const usd = (amount: number): string => formatUsd(amount, "estimated");

function lengthen({ surchargeUsd, rewriteUsd, pauses, tokens, sessions }: Total): Evidence {
  return {
    ...{ tokens, savingUsd: rewriteUsd - surchargeUsd, basis: "estimated", sessions },
    message: `A one-hour cache would have outlasted ${plural(pauses, "pause")} that cost ${usd(rewriteUsd)}, and added ${usd(surchargeUsd)} to the other writes.`,
    advice: "Set ENABLE_PROMPT_CACHING_1H=1. Each cache write then costs 60% more.",
  };
}

function shorten({ surchargeUsd, rewriteUsd, pauses, tokens, sessions }: Total): Evidence {
  return {
    ...{ tokens, savingUsd: surchargeUsd - rewriteUsd, basis: "estimated", sessions },
    message: `The one-hour cache added ${usd(surchargeUsd)} to the writes, and saved ${pauses > 0 ? `only ${usd(rewriteUsd)} in ${plural(pauses, "pause")}` : "nothing in pauses"}.`,
    advice: "Set FORCE_PROMPT_CACHING_5M=1. A pause of over five minutes then costs a rebuild.",
  };
}

/** Of the requests that ran with an hour, or of the others. Those from before the user switched are left out. */
function totalOf(subjects: Subject[], wasLong: boolean): Total {
  const bySession = subjects.map(({ balances, setup }) =>
    balances.filter(
      ({ lifetime, isOfMain }) =>
        (lifetime === LONG_LIFETIME) === wasLong && lifetime === (lifetimeFor(setup, isOfMain) ?? lifetime),
    ),
  );
  const total = (key: keyof Stakes): number => sum(bySession, (balances) => sum(balances, (each) => each[key]));
  return {
    surchargeUsd: total("surchargeUsd"),
    rewriteUsd: total("rewriteUsd"),
    pauses: total("pauses"),
    tokens: total("tokens"),
    sessions: sum(bySession, (balances) => Number(balances.length > 0)),
  };
}

export function balancesOf({ requests }: Profile, prices: PriceTable): Balance[] {
  const balances: Balance[] = [];
  for (const request of requests) {
    const { usage, parts, costUsd } = request;
    const rates = costUsd === null || !parts ? null : paidRates(request, prices);
    if (!usage || !parts || !rates) continue;
    const [lifetime, isOfMain] = [lifetimeOf(request, prices), isMain(request.source)];
    let balance = balances.find((each) => each.lifetime === lifetime && each.isOfMain === isOfMain);
    if (!balance) {
      balance = { isOfMain, lifetime, surchargeUsd: 0, rewriteUsd: 0, pauses: 0, tokens: 0 };
      balances.push(balance);
    }
    const wasLong = lifetime === LONG_LIFETIME;
    const isBridged = (parts.pauseMs ?? 0) > SHORT_LIFETIME && (parts.pauseMs ?? 0) <= LONG_LIFETIME;
    const expired = parts.rebuilt?.reason === "expired" ? Math.min(parts.rebuilt.tokens, usage.cacheWrite) : 0;
    const atStake = !isBridged ? 0 : wasLong ? usage.cacheRead : expired;
    const written = usage.cacheWrite - (wasLong ? 0 : atStake);
    balance.surchargeUsd += (written * (rates.cacheWrite1h - rates.cacheWrite5m)) / 1e6;
    balance.rewriteUsd += (atStake * (rates.cacheWrite5m - rates.cacheRead)) / 1e6;
    balance.pauses += Number(atStake > 0);
    balance.tokens += usage.cacheWrite;
  }
  return balances;
}
