/** The likely reason why sessions ran without a change. */

import { LEVERS } from "../analysis/plan/levers.js";
import { NO_PAST } from "../analysis/plan/past.js";
import { todayOf } from "../analysis/plan/today.js";
import type { LeverOutcome } from "../analysis/savings/saved.js";
import { listOf } from "../report/format.js";
import { type Environment, locationsFor } from "../sources/locations.js";
import type { JournalEntry } from "../store/journal.js";
import { overriddenBy, projectFiles, valuesOf } from "./overrides.js";
import type { Read } from "./profiles.js";

export function reasonWithout(
  change: LeverOutcome,
  { file, state }: JournalEntry,
  { settings, profiles: { prices } }: Read,
  env: Environment,
): string {
  const { lever, value, without } = change;
  const latest = without.slice(-1).map(({ setup }) => setup);
  const today = todayOf(latest, settings, NO_PAST, prices);
  const { needsVersion } = LEVERS[lever].offer(value, { today, works: [], hasOthers: false, prices });
  if (needsVersion)
    return `Claude Code ${today.version} does not have the setting. Update to ${needsVersion} or later.`;

  const projects = without.flatMap(({ session }) => session.project ?? []);
  const higher = [locationsFor(env).managedSettings, ...projectFiles(projects, file)].filter(
    (other) => overriddenBy(other, [change]).length > 0,
  );
  if (higher.length > 0) return `It is overridden by ${listOf(higher)}.`;

  const values = state === "undone" ? [value] : valuesOf(settings, lever);
  const others = [...new Set(values.filter((each) => each !== value))];
  if (values.length === 0) return `${file} no longer has it.`;
  if (others.length > 0) return `${file} or a variable of your shell now gives ${listOf(others)}.`;
  const typed = lever === "model" ? "/model, a flag" : "a flag";
  return `Probably Claude Code was not restarted. Or ${typed}, a variable or a company's policy overrides it.`;
}
