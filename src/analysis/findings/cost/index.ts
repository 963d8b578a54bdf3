import type { Report } from "../../../report/report.js";
import { rankedAdvice } from "../advice.js";
import { applyRules, type CostRule, type CostSubject, type Evidence } from "../rule.js";
import { type Balance, balancesOf, cacheLifetime } from "./cache-lifetime.js";
import { cacheMiss } from "./cache-miss.js";
import { cacheNotUsed } from "./cache-not-used.js";
import { cacheRewrite } from "./cache-rewrite.js";
import { costlySuggestions } from "./costly-suggestions.js";
import { costlySummaries } from "./costly-summaries.js";
import { expensiveReader } from "./expensive-reader.js";
import { haikuOver100k } from "./haiku-over-100k.js";
import { longContext } from "./long-context.js";
import { isLocal, latestSetup, type Setup, setupOf } from "./setup.js";

const SESSION_RULES: CostRule<unknown>[] = [
  longContext,
  cacheRewrite,
  cacheMiss,
  cacheNotUsed,
  costlySummaries,
  costlySuggestions,
  haikuOver100k,
  expensiveReader,
];
export const COST_RULES = [...SESSION_RULES, cacheLifetime];
const FOLLOWED = { advice: "A later session shows that you have changed this already.", done: true };

/** What one session tells about one rule. */
interface Shown {
  cases: unknown[];
  isFollowed: boolean;
  followedFor: string | null;
}

/** All that advice needs of a session, as plain data. */
export interface Cases {
  id: string | null;
  costUsd: number | null;
  isLocal: boolean;
  lastEndedAt: number;
  setup: Setup;
  /** By the rule's code. Most sessions tell nothing about most rules. */
  rules: Record<string, Shown>;
  balances: Balance[];
}

export function casesOf(subject: CostSubject): Cases {
  const { profile, account, prices } = subject;
  const rules: Cases["rules"] = {};
  for (const rule of SESSION_RULES) {
    const [cases, isFollowed] = [rule.check(subject), rule.isFollowedIn?.(profile) ?? false];
    if (cases.length > 0 || isFollowed)
      rules[rule.code] = { cases, isFollowed, followedFor: rule.followedFor?.(profile) ?? null };
  }
  return {
    id: profile.session.id,
    costUsd: account.costUsd,
    isLocal: isLocal(profile),
    lastEndedAt: profile.requests.at(-1)?.endedAt ?? 0,
    setup: setupOf(profile, prices),
    rules,
    balances: balancesOf(profile, prices),
  };
}

/** The costliest session first. */
export function costAdvice(ranked: readonly Cases[]): Pick<Report, "findings" | "advice"> {
  const own = ranked.filter((session) => session.isLocal).sort((a, b) => a.lastEndedAt - b.lastEndedAt);
  const ownSetup = latestSetup(own.map(({ setup }) => setup));
  const setupFor = (session: Cases): Setup => (session.isLocal ? ownSetup : session.setup);
  const findings = SESSION_RULES.flatMap(({ code, advise }) => {
    const found = new Map<Cases, Evidence[]>();
    for (const session of ranked) {
      const shown = session.rules[code];
      if (shown) found.set(session, advise(shown.cases, setupFor(session)));
    }
    const isFollowed = followedSince(code, own, found);
    return [...found].flatMap(([session, cases]) =>
      cases.map((each) => ({ code, sessionId: session.id, ...each, ...(isFollowed(session) && FOLLOWED) })),
    );
  });
  const onlyId = (ranked.length === 1 && ranked[0]?.id) || null;
  const subjects = ranked.map((each) => ({ costUsd: each.costUsd, balances: each.balances, setup: setupFor(each) }));
  return rankedAdvice([...findings, ...applyRules([cacheLifetime], subjects, onlyId)], COST_RULES);
}

/** The advice has been followed if the last session that shows anything about it shows that, and not another case. */
function followedSince(code: string, own: Cases[], found: Map<Cases, Evidence[]>): (session: Cases) => boolean {
  const last = new Map<string | null | undefined, boolean>();
  for (const session of own) {
    const [shown, hasCases] = [session.rules[code], Boolean(found.get(session)?.length)];
    if (shown && (hasCases || shown.isFollowed)) last.set(shown.followedFor, !hasCases);
  }
  return (session) => session.isLocal && last.get(session.rules[code]?.followedFor) === true;
}
