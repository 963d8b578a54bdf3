/** The likely reason why sessions ran without a change. */

import { areRivals } from "../analysis/plan/levers.js";
import { valuesOf } from "../analysis/plan/set-values.js";
import type { LeverOutcome } from "../analysis/savings/saved.js";
import type { Settings } from "../claude/settings.js";
import { listOf } from "../report/format.js";
import { type Environment, locationsFor } from "../sources/locations.js";
import type { JournalEntry } from "../store/journal.js";
import { madeOf } from "./journal.js";
import { overriddenBy, projectFiles } from "./overrides.js";

/** `all` are the entries for the same file. Null if there is nothing to explain. */
export function reasonWithout(
  change: LeverOutcome,
  entry: JournalEntry,
  all: readonly JournalEntry[],
  settings: Settings,
  env: Environment,
): string | null {
  const { lever, value, without, evidence } = change;
  const { file } = entry;
  const latest = without.at(-1);
  const needed = latest && evidence.neededVersion(latest);
  if (needed) return `Claude Code ${latest.setup.version} does not have the setting. Update to ${needed} or later.`;

  const projects = without.flatMap(({ session }) => session.project ?? []);
  const files = latest ? [locationsFor(env).managedSettings, ...projectFiles(projects, file)] : [];
  const higher = files.filter((other) => overriddenBy(other, [change]).length > 0);
  if (higher.length > 0) return `It is overridden by ${listOf(higher)}.`;

  // Today's settings say nothing of a change that was undone, or that a later one replaced.
  const standing = all.findLast(
    (each) => each.state === "applied" && madeOf(each).levers.some((own) => areRivals(own.lever, lever)),
  );
  const values = standing === entry ? valuesOf(settings, lever) : [value];
  const others = [...new Set(values.filter((each) => each !== value))];
  if (values.length === 0) return `${file} no longer has it.`;
  if (others.length > 0 && (latest || !values.includes(value)))
    return `${file} or a variable of your shell now gives ${listOf(others)}.`;
  if (!latest) return null;
  const typed = lever === "model" ? "/model, a flag" : "a flag";
  return `Probably Claude Code was not restarted. Or ${typed}, a variable or a company's policy overrides it.`;
}
