/** Finds the Claude folder that holds the inputs, and reads its settings. */

import { existsSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { type Settings, settingsOf } from "../claude/settings.js";
import { type Warning, warning } from "../facts/warnings.js";
import { locationsFor } from "../sources/locations.js";
import { UserError } from "../util/errors.js";
import { readJsonFile } from "./json-file.js";
import type { ReadingOptions } from "./options.js";

export interface FoundSettings {
  /** The client's defaults, if no folder holds the inputs or its file cannot be used. */
  settings: Settings;
  /** Null unless just one Claude folder holds the inputs. */
  settingsFile: string | null;
  warnings: Warning[];
}

/** `files` are those that were read. With `defaultsToOwn`, inputs in no folder, or in several of this
 * machine's, get the one that the client uses now. */
export async function readSettings(
  files: string[],
  defaultsToOwn: boolean,
  options: ReadingOptions,
): Promise<FoundSettings> {
  const { cwd = process.cwd(), env = process.env } = options;
  const own = locationsFor(env).claudeFolders.map((folder) => resolve(cwd, folder));
  const folders = new Set(
    [...new Set(files.map((file) => dirname(file)))].flatMap((folder) => claudeFolderOf(folder, own) ?? []),
  );
  if (
    defaultsToOwn &&
    [...folders].every((folder) => own.includes(folder)) &&
    (folders.size === 0 || folders.has(own[0] as string))
  ) {
    folders.clear();
    folders.add(own[0] as string);
  }
  const warnings: Warning[] = [];
  const all: Settings[] = [];
  for (const folder of folders) {
    const file = join(folder, "settings.json");
    // This shell's variables say nothing about a folder from another machine.
    const shell = own.includes(folder) ? env : {};
    try {
      all.push(settingsOf(existsSync(file) ? await readJsonFile(file, cwd, (json) => json, {}) : {}, shell));
    } catch (error) {
      // Its message can quote the file, which can hold secrets.
      if (!(error instanceof UserError)) throw error;
      warnings.push(warning("settings-not-used", { file }));
      all.push(settingsOf({}, shell));
    }
  }
  const areAlike = new Set(all.map((settings) => JSON.stringify(settings))).size <= 1;
  if (!areAlike) warnings.push(warning("settings-not-used:differ"));
  const [only] = folders.size === 1 ? folders : [];
  return {
    settings: (areAlike && all[0]) || settingsOf({}),
    settingsFile: only ? join(only, "settings.json") : null,
    warnings,
  };
}

/** Transcripts lie in `projects/PROJECT/` of a Claude folder, and subagents' in `SESSION/subagents/` below that. */
function claudeFolderOf(folder: string, own: string[]): string | null {
  const known = own.find((each) => (folder + sep).startsWith(each + sep));
  if (known) return known;
  const subagents = (folder + sep).lastIndexOf(`${sep}subagents${sep}`);
  const projects = dirname(subagents > 0 ? dirname(folder.slice(0, subagents)) : folder);
  return projects.endsWith(`${sep}projects`) ? dirname(projects) : null;
}
