import type { Settings } from "../../claude/settings.js";
import type { Lever } from "../../report/plan.js";

const VALUES: Record<Lever, (settings: Settings) => unknown[]> = {
  "compact-window": ({ window, windowByModel, compactionOffBy }) => [
    window,
    ...Object.values(windowByModel).map((size) => size ?? "auto"),
    ...compactionOffBy,
  ],
  "cache-lifetime": ({ lifetimes }) => [lifetimes.main?.value],
  "subagent-cache-lifetime": ({ lifetimes }) => [lifetimes.subagent?.value],
  "subagent-model": ({ subagentModel }) => [subagentModel],
  "forced-subagent-model": ({ subagentModel }) => [subagentModel],
  model: ({ model }) => [model],
  summaries: ({ summaries }) => [summaries],
  suggestions: ({ suggestions }) => [suggestions],
};

/** All that these settings say of a lever. */
export function valuesOf(settings: Settings, lever: Lever): string[] {
  return VALUES[lever](settings).flatMap((value) => (value === null || value === undefined ? [] : `${value}`));
}
