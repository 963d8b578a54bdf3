import type { PriceTable } from "../../../claude/prices.js";
import type { LeverValue } from "../../../report/plan.js";
import type { Finding } from "../../../report/report.js";
import { onceEach } from "../../../util/searches.js";
import type { Planned } from "../../plan/plan.js";
import type { Changes } from "../../replay/changes.js";
import type { Outcome, Replayed } from "../../replay/replay.js";
import type { Replayer } from "../../replay/replayer.js";
import { tidy } from "../../sums/spend.js";
import { CACHE_LIFETIME, lifetimeFindings } from "./cache-lifetime.js";
import { cacheMiss } from "./cache-miss.js";
import { cacheNotUsed } from "./cache-not-used.js";
import { cacheRewrite } from "./cache-rewrite.js";
import { costlySuggestions } from "./costly-suggestions.js";
import { costlySummaries } from "./costly-summaries.js";
import { expensiveReader } from "./expensive-reader.js";
import { haikuOver100k } from "./haiku-over-100k.js";
import { longContext } from "./long-context.js";
import type { ChangedRow, Checked, CostRule, CostSubject, Effect } from "./rule.js";

/** Each is priced on top of those before it, so that no dollar is saved twice. */
const SESSION_RULES: CostRule<unknown>[] = [
  longContext,
  costlySummaries,
  ...costlySuggestions,
  cacheNotUsed,
  cacheRewrite,
  cacheMiss,
  expensiveReader,
  haikuOver100k,
];
export const COST_RULES = [...SESSION_RULES, CACHE_LIFETIME];

export function casesOf(subject: CostSubject): Checked["cases"] {
  return SESSION_RULES.map((rule) => rule.check(subject));
}

export interface CostFindings {
  findings: Finding[];
  /** By a session's key: the changes of the plan and of all this advice. */
  mended: Map<string, { replayer: Replayer; changes: Changes }>;
}

export function costFindings(sessions: readonly Checked[], planned: Planned): CostFindings {
  const all: CostFindings = { findings: lifetimeFindings(sessions, planned), mended: new Map() };
  const { stages, situation, replays } = planned;
  const { version, settings, levers } = situation.today;
  const asked: Asked = {
    stages: stages.map(({ lever, from, to }) => ({ lever, from, to })),
    version,
    settings,
    levers,
  };
  const question = JSON.stringify(["findings", asked, replays.usual]);
  for (const checked of sessions) {
    const { session, replayer, remember, isOwn } = checked;
    const { findings, habits } = remember(question, `${isOwn}`, () =>
      findingsOf(checked, asked, replays, situation.prices),
    );
    for (const finding of findings) all.findings.push(finding);
    all.mended.set(session.key, {
      replayer,
      changes: Object.assign({}, replays.changesFor(checked, stages.at(-1)?.to ?? {}), habits),
    });
  }
  return all;
}

/** All that a session's findings take from the plan and from today. The cache keeps them by this. */
type Asked = Pick<Planned["situation"]["today"], "version" | "settings" | "levers"> & {
  stages: Pick<Planned["stages"][number], "lever" | "from" | "to">[];
};

function findingsOf(
  checked: Checked,
  { stages, version, settings, levers }: Asked,
  replays: Planned["replays"],
  prices: PriceTable,
): { findings: Finding[]; habits: Changes } {
  const [findings, habits]: [Finding[], Changes] = [[], {}];
  const { replayer, cases, isOwn, session } = checked;
  const user = { version: isOwn ? version : session.version, settings: isOwn ? settings : null, prices };
  const outcomeOf = (changes: Changes): Outcome => replayer.outcome(changes, replays.usual);
  const rowsUnder = onceEach((changes: Changes) => replayer.rows(changes, replays.usual));
  const effectOf = (from: Changes, changes: Changes, isDone = false): Effect => {
    const [before, after] = [outcomeOf(from), outcomeOf(changes)];
    return {
      changes,
      isDone,
      savingUsd: tidy(before.usd - after.usd),
      compactions: after.compactions - before.compactions,
      tokens: before.promptTokens - after.promptTokens,
      isOfBill: before.usd === outcomeOf({}).usd,
      rows() {
        const [earlier, later] = [rowsUnder(from), rowsUnder(changes)];
        const changed: ChangedRow[] = [];
        for (const [index, row] of earlier.entries())
          if (row.usd !== later[index]?.usd) changed.push({ before: row, after: later[index] as Replayed });
        return changed;
      },
    };
  };

  let followed = replays.changesFor(checked, stages.at(-1)?.to ?? {});
  for (const [index, rule] of SESSION_RULES.entries()) {
    const found = cases[index];
    if (found === null) continue;
    const add = (effect: Effect, marks: Partial<Finding> = {}): boolean => {
      const own = effect.savingUsd > 0 ? rule.advise(found, effect, user) : [];
      for (const each of own) findings.push({ code: rule.code, sessionId: session.id, ...each, ...marks });
      return own.length > 0;
    };
    const mends = ({ lever }: Pick<LeverValue, "lever">): boolean => rule.levers?.includes(lever) ?? false;
    const [stage, inForce] = [stages.find(mends), isOwn && levers.find(mends)];
    if (stage)
      add(effectOf(replays.changesFor(checked, stage.from), replays.changesFor(checked, stage.to)), { inPlan: true });
    else if (inForce) add(effectOf({}, inForce.changes, true), { done: true });
    const habit = rule.habit?.(user, followed);
    const changes = { ...followed, ...habit };
    if (!habit || !add(effectOf(followed, changes))) continue;
    followed = changes;
    Object.assign(habits, habit);
  }
  return { findings, habits };
}
