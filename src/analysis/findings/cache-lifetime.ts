import { LONG_LIFETIME, SHORT_LIFETIME } from "../../claude/cache.js";
import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import type { Session } from "../../ledger/ledger.js";
import { lifetimeOf, paidRates } from "../../ledger/paid-rates.js";
import { formatUsd, plural } from "../../report/format.js";
import { maxBy, sum } from "../../util/collections.js";
import { type CostSubject, type Evidence, LEAST_SHARE, type Rule } from "./rule.js";

/** A few minutes of work say nothing about someone's pauses. */
const LEAST_USD = 0.1;

/** What the hour's lifetime costs in dearer writes, and what it saves in pauses of 5 to 60 minutes. */
interface Balance {
  surchargeUsd: number;
  rewriteUsd: number;
  pauses: number;
  tokens: number;
  sessions: Set<Session>;
}

/** The switch holds for every session, so it is judged on all of them together. */
export const cacheLifetime: Rule<CostSubject[]> = {
  code: "cache-lifetime",
  headline: "The other cache lifetime would have been cheaper",
  check(subjects) {
    const spentUsd = sum(subjects, ({ report }) => report.costUsd);
    const [short, long] = balancesOf(subjects);
    const best = maxBy([lengthen(short), shorten(long)], ({ savingUsd }) => savingUsd ?? 0) as Evidence;
    if ((best.savingUsd ?? 0) < Math.max(LEAST_USD, spentUsd * LEAST_SHARE)) return [];
    const isOld = subjects.every(({ setup }) => isAtLeast(setup.version, RELEASE.cacheLifetimeSwitches) === false);
    return [isOld ? { ...best, advice: `Update to ${RELEASE.cacheLifetimeSwitches} or later. ${best.advice}` } : best];
  },
};

const usd = (amount: number): string => formatUsd(amount, "estimated");

function lengthen({ surchargeUsd, rewriteUsd, pauses, tokens, sessions }: Balance): Evidence {
  return {
    ...{ tokens, savingUsd: rewriteUsd - surchargeUsd, basis: "estimated", sessions: sessions.size },
    message: `A one-hour cache would have outlasted ${plural(pauses, "pause")} that cost ${usd(rewriteUsd)}, and added ${usd(surchargeUsd)} to the other writes.`,
    advice: "Set ENABLE_PROMPT_CACHING_1H=1. Each cache write then costs 60% more.",
  };
}

function shorten({ surchargeUsd, rewriteUsd, pauses, tokens, sessions }: Balance): Evidence {
  return {
    ...{ tokens, savingUsd: surchargeUsd - rewriteUsd, basis: "estimated", sessions: sessions.size },
    message: `The one-hour cache added ${usd(surchargeUsd)} to the writes, and saved ${pauses > 0 ? `only ${usd(rewriteUsd)} in ${plural(pauses, "pause")}` : "nothing in pauses"}.`,
    advice: "Set FORCE_PROMPT_CACHING_5M=1. A pause of over five minutes then costs a rebuild.",
  };
}

/** Of the requests that ran with five minutes, and of those that ran with an hour. */
function balancesOf(subjects: CostSubject[]): [Balance, Balance] {
  const [short, long] = [newBalance(), newBalance()];
  for (const { session, prices, setup } of subjects) {
    for (const entry of session.entries) {
      const { usage, parts, costUsd } = entry;
      const rates = costUsd === null || !parts ? null : paidRates(entry, prices);
      if (!usage || !parts || !rates) continue;
      const lifetime = lifetimeOf(entry, prices);
      // The user has switched since.
      if (lifetime !== (setup.lifetimeFor(entry.source) ?? lifetime)) continue;
      const wasLong = lifetime === LONG_LIFETIME;
      const balance = wasLong ? long : short;
      const isBridged = (parts.pauseMs ?? 0) > SHORT_LIFETIME && (parts.pauseMs ?? 0) <= LONG_LIFETIME;
      const expired = parts.rebuilt?.reason === "expired" ? Math.min(parts.rebuilt.tokens, usage.cacheWrite) : 0;
      const atStake = !isBridged ? 0 : wasLong ? usage.cacheRead : expired;
      const written = usage.cacheWrite - (wasLong ? 0 : atStake);
      balance.surchargeUsd += (written * (rates.cacheWrite1h - rates.cacheWrite5m)) / 1e6;
      balance.rewriteUsd += (atStake * (rates.cacheWrite5m - rates.cacheRead)) / 1e6;
      balance.pauses += Number(atStake > 0);
      balance.tokens += usage.cacheWrite;
      balance.sessions.add(session);
    }
  }
  return [short, long];
}

function newBalance(): Balance {
  return { surchargeUsd: 0, rewriteUsd: 0, pauses: 0, tokens: 0, sessions: new Set() };
}
