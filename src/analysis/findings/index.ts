import type { PriceTable } from "../../claude/prices.js";
import { byEnd, type Session } from "../../ledger/ledger.js";
import type { Finding, Report, SessionReport } from "../../report/report.js";
import { rankedAdvice } from "./advice.js";
import { cacheLifetime } from "./cache-lifetime.js";
import { cacheMiss } from "./cache-miss.js";
import { cacheRewrite } from "./cache-rewrite.js";
import { costlySuggestions } from "./costly-suggestions.js";
import { costlySummaries } from "./costly-summaries.js";
import { expensiveReader } from "./expensive-reader.js";
import { haikuOver100k } from "./haiku-over-100k.js";
import { longContext } from "./long-context.js";
import { applyRules } from "./rule.js";

const SESSION_RULES = [
  longContext,
  cacheRewrite,
  cacheMiss,
  costlySummaries,
  costlySuggestions,
  haikuOver100k,
  expensiveReader,
];
export const COST_RULES = [...SESSION_RULES, cacheLifetime];
const FOLLOWED = "A later session shows that you have changed this already.";

const byLastRequest = (a: Session, b: Session): number => byEnd(a.entries.at(-1), b.entries.at(-1));

export function costAdvice(
  ranked: { session: Session; report: SessionReport }[],
  prices: PriceTable,
): Pick<Report, "findings" | "advice"> {
  const sessions = ranked.map(({ session }) => session);
  const own = sessions.filter(isLocal).sort(byLastRequest);
  const latestVersion = own.findLast(({ version }) => version !== null)?.version ?? null;
  const findings = SESSION_RULES.flatMap((rule) => {
    const followers = own.filter((session) => rule.isFollowedIn?.(session));
    const lastFollowers = new Map(followers.map((session) => [rule.followedFor?.(session), session]));
    return ranked.flatMap(({ session, report }): Finding[] => {
      const version = isLocal(session) ? latestVersion : session.version;
      const found = applyRules([rule], { session, report, prices, version }, session.id);
      const followed = found.length > 0 && lastFollowers.get(rule.followedFor?.(session));
      const isDone = followed && isLocal(session) && byLastRequest(session, followed) < 0;
      return isDone ? found.map((finding) => ({ ...finding, advice: FOLLOWED, done: true })) : found;
    });
  });
  const [only] = sessions.length === 1 ? sessions : [];
  const version = latestVersion ?? only?.version ?? null;
  const ofAll = applyRules([cacheLifetime], { sessions, own, prices, version }, only?.id ?? null);
  return rankedAdvice([...findings, ...ofAll], COST_RULES);
}

/** Its transcript or its log was read. Events alone can be of a whole team, where one session says nothing of another. */
function isLocal({ project, ticks }: Session): boolean {
  return project !== null || ticks !== null;
}
