/** From a command's paths and options to the profiles that it reports on. */

import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Loaded, type LoadOptions, loadProfiles, type Wanted } from "../load/load.js";
import type { Depth } from "../load/packed.js";
import type { Profiles } from "../profile/profiles.js";
import { selectProject } from "../profile/projects.js";
import { Redactor } from "../profile/redact.js";
import { selectPeriod, selectSession } from "../profile/select.js";
import { ownKey, TOOL, WINDOW } from "../report/group-keys.js";
import type { Inputs } from "../report/why-command.js";
import { homeOf } from "../sources/locations.js";
import { ALL_TIME, Calendar, type Period } from "../util/calendar.js";
import type { ReadingOptions } from "./options.js";
import { loadPrices } from "./prices.js";
import { type FoundSettings, readSettings } from "./settings.js";

export interface Redaction extends Pick<ReadingOptions, "redact"> {
  /** Shared by the reports that are compared, so that a name has one stand-in in both. */
  redactor?: Redactor | undefined;
}

export interface ProfileOptions extends ReadingOptions, LoadOptions, Redaction {
  by?: string | undefined;
  /** Inputs outside any Claude folder then get the settings of this machine's. */
  isOfOwnFolder?: boolean | undefined;
  /** The report on a period also needs the sessions outside it. */
  needsAllTime?: boolean | undefined;
  /** Without `session`: the only ones that the report opens. */
  opens?: Wanted["opens"];
}

/** Whose sessions they are, and the settings that those have today. */
interface Whose extends Pick<FoundSettings, "settings" | "settingsFile" | "past"> {
  areAllOwn: boolean;
}

export type Read = Loaded & Whose;

/** The profiles that the options ask for. */
export interface Selection extends Pick<Loaded, "profiles" | "files">, Partial<Whose> {
  /** Before anything was selected or hidden. */
  whole?: Profiles;
  /** A project, a session or a period was selected. */
  isPart?: boolean;
  isOfProject?: boolean;
  calendar: Calendar;
  period: Period;
}

export function redactorOf({ redact, redactor }: Redaction): Redactor | undefined {
  return redactor ?? (redact ? new Redactor() : undefined);
}

/** More would not fit a screen. A shell has then made them of a glob. */
const MOST_PATHS_REPEATED = 6;
const PIPE = /^(?:-$|\/dev\/(?:stdin$|fd\/)|\/proc\/)/;

/** The arguments that choose the same sessions in another command. Null if no printed command could. */
export function inputsOf(paths: string[], options: ReadingOptions): Inputs | null {
  if (options.redact || paths.length > MOST_PATHS_REPEATED || paths.some((path) => PIPE.test(path))) return null;
  const { since, until, timezone, session, project, prices, discover, history } = options;
  const flags = { session, project, since, until, timezone, prices: typeof prices === "string" && prices };
  return { paths, flags: { ...flags, "no-discover": discover === false, "no-history": history === false } };
}

export async function readProfiles(paths: string[], depth: Depth, options: ProfileOptions): Promise<Selection & Read> {
  const calendar = new Calendar(options.timezone);
  const period = calendar.period(options.since, options.until, Date.now());
  // A profile that is cut or hidden needs a new summary.
  const isChanged = period.since !== null || period.until !== null || redactorOf(options);
  const loaded = await readWhole(paths, period, depth === "summary" && isChanged ? "requests" : depth, options);
  return { ...loaded, ...selectFrom(loaded, calendar, period, options) };
}

/** All that the period needs, which can be more than it holds. */
export async function readWhole(paths: string[], period: Period, depth: Depth, options: ProfileOptions): Promise<Read> {
  // Where a window starts depends on all requests before it, and on the notices after them.
  const needsAll = ownKey(options.by ?? "") === WINDOW || options.needsAllTime;
  const { session } = options;
  const opens: Wanted["opens"] = session === undefined ? options.opens : ({ key }) => key.startsWith(session);
  const needed = ownKey(options.by ?? "") === TOOL ? "items" : depth;
  const loaded = await loadProfiles(
    paths,
    {
      period: needsAll ? ALL_TIME : period,
      prices: await loadPrices(options),
      depth: needed,
      opens: needsAll ? undefined : opens,
    },
    options,
  );
  const { warnings, ...found } = await readSettings(
    loaded,
    paths.length === 0 || options.isOfOwnFolder === true,
    options,
  );
  const all = [...loaded.profiles.warnings, ...warnings.map((warning) => ({ warning, sessionKeys: [] }))];
  return { ...loaded, ...found, profiles: { ...loaded.profiles, warnings: all }, areAllOwn: paths.length === 0 };
}

export function selectFrom(
  { profiles: whole, files, settings, settingsFile, past, areAllOwn }: Read,
  calendar: Calendar,
  period: Period,
  options: ProfileOptions,
): Selection {
  const { session, project } = options;
  const ofProject = project === undefined ? whole : inProject(whole, project, options);
  const selected = selectPeriod(session === undefined ? ofProject : selectSession(ofProject, session), period);
  return {
    profiles: redactorOf(options)?.profiles(selected) ?? selected,
    whole,
    isPart: selected !== whole,
    isOfProject: project !== undefined,
    files,
    calendar,
    period,
    settings,
    settingsFile,
    past,
    areAllOwn,
  };
}

function inProject(profiles: Profiles, typed: string, options: ProfileOptions): Profiles {
  const { cwd = process.cwd(), env = process.env } = options;
  const folder = resolve(cwd, typed);
  return selectProject(profiles, {
    typed,
    // The client records the folder behind any link.
    folder: existsSync(folder) ? realpathSync(folder) : folder,
    home: homeOf(env),
    isHidden: redactorOf(options) !== undefined,
  });
}
