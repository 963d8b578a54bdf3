/** How a session's context grew, and which prompts cost the most. */

import { isMain } from "../../claude/query-source.js";
import { type Profile, type Request, startOf } from "../../profile/profile.js";
import { treeOf } from "../../profile/tree.js";
import type { ContextCurve, WhySession } from "../../report/why.js";
import type { Calendar } from "../../util/calendar.js";
import { sum } from "../../util/collections.js";
import { promptsOf } from "../context/prompts.js";
import { costliestFirst } from "../sums/spend.js";

const PROMPTS = 3;

export interface Course extends Pick<WhySession, "context" | "prompts"> {
  /** For each prompt: the line of the transcript that holds its words. */
  lines: (string | null)[];
}

export function courseOf(profile: Profile, calendar: Calendar): Course {
  const steps = treeOf(profile.requests)
    .filter(({ request }) => isMain(request.source))
    .sort((a, b) => a.index - b.index);
  const stepOf = new Map<Request | undefined, number>(steps.map(({ request }, step) => [request, step]));
  const prompts = promptsOf(profile, [], calendar)
    .flatMap(([item, { addedTokens: _, ...row }]) => (item ? { ...row, item } : []))
    .sort(costliestFirst)
    .slice(0, PROMPTS);
  const marks: ContextCurve["marks"] = [];
  for (const [at, { request, isCompacted }] of steps.entries()) {
    if (isCompacted && at > 0) marks.push({ at: at - 1, kind: "compaction" });
    if (request.parts.rebuilt?.reason === "expired") marks.push({ at, kind: "pause" });
  }
  for (const [rank, { item }] of prompts.entries()) {
    const at = stepOf.get(profile.requests[item.request]);
    if (at !== undefined && prompts.length > 1) marks.push({ at, kind: "prompt", label: `${rank + 1}` });
  }
  const tokens = steps.map(({ request }) => request.promptTokens);
  const [first, last] = [startOf(steps[0]?.request), startOf(steps.at(-1)?.request)];
  return {
    context:
      steps.length === 0
        ? null
        : {
            requests: steps.length,
            meanTokens: Math.round(sum(tokens, Number) / steps.length),
            tokens,
            perPoint: 1,
            marks,
            span: first && last ? [calendar.stamp(first), calendar.stamp(last)] : undefined,
          },
    prompts: prompts.map(({ item: _, ...row }) => row),
    lines: prompts.map(({ item }) => item.line),
  };
}
