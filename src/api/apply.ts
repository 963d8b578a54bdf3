/** `apply`: from the plan to the keys of `settings.json`. */

import { areRivals } from "../analysis/plan/levers.js";
import { TRACES } from "../analysis/savings/traces.js";
import type { Edit } from "../report/change.js";
import { listOf } from "../report/format.js";
import { locationsFor } from "../sources/locations.js";
import { SettingsFile } from "../sources/settings-file.js";
import { UserError } from "../util/errors.js";
import { type Prepared, prepareChange } from "./change.js";
import type { ApplyOptions } from "./options.js";
import { overriddenBy, projectFiles } from "./overrides.js";
import { runPlan } from "./plan.js";

export async function prepareApply(paths: string[], options: ApplyOptions): Promise<Prepared> {
  if (options.rules) return (await import("./apply-rules.js")).prepareRules(paths, options);
  const { cwd = process.cwd(), env = process.env } = options;
  const { managedSettings } = locationsFor(env);
  const { plan, warnings, settingsFile: file, projects, situation } = await runPlan(paths, options, true);
  if (!file)
    throw new UserError(
      "the inputs lie in several Claude folders, so it is not clear whose settings to change. Name one of them.",
    );
  const managed = overriddenBy(managedSettings, plan.changes);
  if (managed.length > 0)
    throw new UserError(
      `${managedSettings} sets ${listOf(managed)} and wins over your settings, so nothing was changed. Ask your administrator, or name other changes with --try.`,
    );
  const settings = new SettingsFile(file);
  const edits = plan.changes.flatMap((change) => editsFor(settings, change.settings, []));
  const notes = projectFiles([cwd, ...projects], file).flatMap((other) => {
    const levers = overriddenBy(other, plan.changes);
    return levers.length > 0 ? `${other} also sets ${listOf(levers)}, and wins in that project.` : [];
  });
  const levers = plan.changes.map(({ lever, value }) => ({
    ...{ lever, value },
    before: plan.today.levers.find((each) => areRivals(each.lever, lever))?.value ?? TRACES[lever].usual(situation),
  }));
  const predicted = { costUsd: plan.costUsd, saving: plan.saving, share: plan.share };
  return prepareChange({ file, levers, edits, predicted }, { notes, plan, warnings }, env);
}

/** An object that is new gets an edit of its own, so that `undo` can take it away once it is empty again. */
function editsFor(settings: SettingsFile, wanted: object, parent: string[]): Edit[] {
  return Object.entries(wanted).flatMap(([name, value]): Edit[] => {
    const key = [...parent, name];
    const [isObject, before] = [typeof value === "object", settings.valueAt(key)];
    const own = (isObject ? before === undefined : before !== value)
      ? [{ key, before, after: isObject ? {} : value }]
      : [];
    settings.change(own);
    return isObject ? [...own, ...editsFor(settings, value, key)] : own;
  });
}
