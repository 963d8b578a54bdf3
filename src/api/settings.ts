/** Finds the Claude folder that holds the inputs, and reads its settings. */

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Past } from "../analysis/plan/past.js";
import { hasIgnoredWindow, type Settings, settingsOf } from "../claude/settings.js";
import { type Warning, warning } from "../facts/warnings.js";
import type { ReadFiles } from "../sources/inputs.js";
import { locationsFor } from "../sources/locations.js";
import { groupBy } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import { readJsonFile } from "./json-file.js";
import type { ReadingOptions } from "./options.js";

export interface FoundSettings {
  /** The client's defaults, if no folder holds the inputs or its file cannot be used. */
  settings: Settings;
  /** Null unless just one Claude folder holds the inputs. */
  settingsFile: string | null;
  /** What the journal of changes tells of that folder. */
  past: Past | undefined;
  warnings: Warning[];
}

/** With `defaultsToOwn`, inputs in no folder, or in several of this machine's, get the one that the client uses now. */
export async function readSettings(
  { files, discovered }: ReadFiles,
  defaultsToOwn: boolean,
  options: ReadingOptions,
): Promise<FoundSettings> {
  const { cwd = process.cwd(), env = process.env } = options;
  const own = locationsFor(env).claudeFolders.map((folder) => resolve(cwd, folder));
  const asked = claudeFoldersOf(
    files.filter((file) => !discovered.has(file)),
    own,
  );
  const folders = asked.size > 0 ? asked : claudeFoldersOf(files, own);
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
      const json = existsSync(file) ? await readJsonFile(file, cwd, (value) => value, {}) : {};
      if (hasIgnoredWindow(json)) warnings.push(warning("settings-not-used:window", { file }));
      all.push(settingsOf(json, shell));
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
  const settingsFile = only ? join(only, "settings.json") : null;
  const past = settingsFile ? await readPast(settingsFile, locationsFor(env).journalFile, warnings) : undefined;
  return { settings: (areAlike && all[0]) || settingsOf({}), settingsFile, past, warnings };
}

async function readPast(settingsFile: string, journalFile: string, warnings: Warning[]): Promise<Past | undefined> {
  if (!existsSync(journalFile)) return undefined;
  const { openJournal, pastOf } = await import("./journal.js");
  try {
    return pastOf(openJournal(journalFile), settingsFile);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warnings.push(warning("journal-unread", { file: journalFile }));
    return undefined;
  }
}

function claudeFoldersOf(files: string[], own: string[]): Set<string> {
  const hasTranscript = (some: string[]): boolean => some.some((file) => /\.jsonl(?:\.gz)?$/.test(file));
  return new Set(
    [...groupBy(files, (file) => dirname(file))].flatMap(
      ([folder, some]) =>
        own.find((each) => (folder + sep).startsWith(each + sep)) ??
        ((hasTranscript(some) && claudeFolderOf(folder)) || []),
    ),
  );
}

/**
 * Transcripts lie in `projects/PROJECT/` of a Claude folder, and subagents' in `SESSION/subagents/` below that. People
 * have folders named `projects` too, but the client names each project by its whole path, such as `-home-dev-shop`.
 */
function claudeFolderOf(folder: string): string | null {
  const subagents = (folder + sep).lastIndexOf(`${sep}subagents${sep}`);
  const project = subagents > 0 ? dirname(folder.slice(0, subagents)) : folder;
  const found = dirname(dirname(project));
  const isClaudes = /^(?:[A-Za-z]-)?-/.test(basename(project)) || existsSync(join(found, "settings.json"));
  return basename(dirname(project)) === "projects" && isClaudes ? found : null;
}
