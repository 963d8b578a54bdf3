import type { PriceTable } from "../../claude/prices.js";
import { byEnd, type Session } from "../../ledger/ledger.js";
import type { Report, SessionReport } from "../../report/report.js";
import { rankedAdvice } from "./advice.js";
import { cacheLifetime } from "./cache-lifetime.js";
import { cacheMiss } from "./cache-miss.js";
import { cacheRewrite } from "./cache-rewrite.js";
import { costlySuggestions } from "./costly-suggestions.js";
import { costlySummaries } from "./costly-summaries.js";
import { expensiveReader } from "./expensive-reader.js";
import { haikuOver100k } from "./haiku-over-100k.js";
import { longContext } from "./long-context.js";
import { applyRules, type CostRule } from "./rule.js";
import { isLocal, setupOf } from "./setup.js";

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
  const own = ranked.flatMap(({ session }) => (isLocal(session) ? session : [])).sort(byLastRequest);
  const ownSetup = setupOf(own, prices);
  const subjects = ranked.map(({ session, report }) => ({
    ...{ session, report, prices },
    setup: isLocal(session) ? ownSetup : setupOf([session], prices),
  }));
  const findings = SESSION_RULES.flatMap((rule) => {
    const found = subjects.map((subject) => ({ ...subject, cases: applyRules([rule], subject, subject.session.id) }));
    const isFollowed = followedSince(
      rule,
      own,
      new Set(found.flatMap(({ session, cases }) => (cases[0] ? session : []))),
    );
    return found.flatMap(({ session, cases }) =>
      cases[0] && isFollowed(session) ? cases.map((finding) => ({ ...finding, advice: FOLLOWED, done: true })) : cases,
    );
  });
  const onlyId = (ranked.length === 1 && ranked[0]?.session.id) || null;
  return rankedAdvice([...findings, ...applyRules([cacheLifetime], subjects, onlyId)], COST_RULES);
}

/** The advice has been followed if the last session that shows anything about it shows that, and not another case. */
function followedSince(rule: CostRule, own: Session[], withCases: Set<Session>): (session: Session) => boolean {
  const telling =
    withCases.size > 0 ? own.filter((session) => withCases.has(session) || rule.isFollowedIn?.(session)) : [];
  const last = new Map(telling.map((session) => [rule.followedFor?.(session), !withCases.has(session)]));
  return (session) => isLocal(session) && last.get(rule.followedFor?.(session)) === true;
}
