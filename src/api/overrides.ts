/** Finds the files whose settings would win over a change of the user's. */

import { existsSync, readFileSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { valuesOf } from "../analysis/plan/set-values.js";
import { type Settings, settingsOf } from "../claude/settings.js";
import type { Profiles } from "../profile/profiles.js";
import { listOf } from "../report/format.js";
import type { Lever, LeverValue, Plan } from "../report/plan.js";
import type { Selection } from "./profiles.js";

/** The levers of `changes` that the file sets to something else. The client ignores a file that it cannot read. */
export function overriddenBy(file: string, changes: readonly LeverValue[]): Lever[] {
  let settings: Settings;
  try {
    settings = settingsOf(JSON.parse(readFileSync(file, "utf8").trim()));
  } catch {
    return [];
  }
  return changes
    .filter(({ lever, value }) => valuesOf(settings, lever).some((set) => set !== value))
    .map(({ lever }) => lever);
}

/** Adds to what the plan cannot be sure of. It names no path, since reports get shared. */
export function noteOverrides(plan: Plan | null, { whole, settingsFile }: Selection): void {
  if (!plan?.changes.length || !settingsFile || !whole) return;
  const files = projectFiles(projectsOf(whole), settingsFile);
  const levers = new Set(files.flatMap((file) => overriddenBy(file, plan.changes)));
  if (levers.size > 0)
    plan.missing.push(
      `Some projects set ${listOf([...levers])} themselves, so their part of this is saved only if you change that too. ccunseen apply names the files.`,
    );
}

export function projectsOf({ sessions }: Profiles): string[] {
  return sessions.flatMap(({ session }) => session.project ?? []);
}

/** A folder on another machine is not looked at, since that would use the network. */
export function projectFiles(projects: Iterable<string>, usersFile: string): string[] {
  return [...new Set(projects)]
    .filter((folder) => isAbsolute(folder) && !/^[/\\]{2}/.test(folder))
    .flatMap((folder) => ["settings.json", "settings.local.json"].map((name) => join(folder, ".claude", name)))
    .filter((file) => resolve(file) !== resolve(usersFile) && existsSync(file));
}
