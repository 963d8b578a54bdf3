import { LONG_LIFETIME } from "../../../claude/cache.js";
import { isAtLeast, RELEASE } from "../../../claude/client-version.js";
import { formatTokens, plural } from "../../../report/format.js";
import { groupBy, sum } from "../../../util/collections.js";
import { LEAST_REBUILD, type Replayed } from "../../replay/replay.js";
import { type CostRule, savedBy, wereOrWouldBe } from "./rule.js";

export const cacheRewrite: CostRule<true> = {
  code: "cache-rewrite",
  headline: "The cache expires in pauses and is written again",
  // Under a shorter lifetime, a pause can cost a rebuild that did not.
  check: ({ work }) => work.rows.some(({ outlasted, readable }) => outlasted > 0 && readable >= LEAST_REBUILD) || null,
  habit: () => ({ compactsBeforeBreaks: true }),
  advise(_, effect, { version }) {
    return [...groupBy(effect.rows(), ({ before }) => before.terms.lane.thread).values()].flatMap((changed) => {
      const spared = changed.filter(
        ({ before, after }) =>
          after.compaction === "break" || (before.rebuilt > 0 && after.rebuilt === 0 && before.row.outlasted > 0),
      );
      const [first, savingUsd] = [spared[0]?.before, sum(changed, savedBy)];
      if (!first || savingUsd <= 0) return [];
      const tokens = sum(spared, ({ before }) => before.rebuilt);
      const isLong = (first.terms.lifetime ?? first.row.lifetimeMs) === LONG_LIFETIME;
      const lifetime = isLong ? "an hour" : "five minutes";
      const compactsWhenIdle = isLong && isAtLeast(version, RELEASE.idleCompaction) === true;
      return {
        ...{ tokens, savingUsd, basis: "estimated" as const },
        message: `${formatTokens(tokens)} tokens ${wereOrWouldBe(effect)} written to the cache again after ${plural(spared.length, "pause")} of over ${lifetime}.`,
        advice: adviceFor(first, lifetime, compactsWhenIdle),
      };
    });
  },
};

function adviceFor({ terms: { lane } }: Replayed, lifetime: string, compactsWhenIdle: boolean): string {
  if (lane.thread === "subagent")
    return `A subagent's cache lasts ${lifetime}. Keep its commands shorter than that, and start a new agent rather than resume an old one.`;
  if (lane.thread === "headless")
    return `After a pause of over ${lifetime}, start a new session rather than resume a long one.`;
  const advice = `Run /compact before a break of over ${lifetime}, or /clear after it if the next task is new.`;
  return compactsWhenIdle
    ? `${advice} Claude Code does so itself only for an open session of over 200k tokens.`
    : advice;
}
