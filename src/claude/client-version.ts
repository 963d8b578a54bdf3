import { onceEach } from "../util/searches.js";

/** The Claude Code releases at which behaviour that matters here changed. */
export const RELEASE = {
  cacheLifetimeSwitches: "2.1.108",
  /** The first that is known to save each reply's stop reason. */
  stopReasons: "2.1.119",
  /** The first that is known to have the setting. */
  compactWindowSetting: "2.1.119",
  /** Fork mode, which brings progress summaries with it, is on by default. */
  forkModeByDefault: "2.1.232",
  cacheLifetimeSettings: "2.1.242",
  /** Before it, CLAUDE_CODE_SUBAGENT_MODEL won over every other choice of a subagent's model. */
  subagentModelIsDefault: "2.1.251",
  effortPerModel: "2.1.251",
  forcedSubagentModel: "2.1.257",
  headlessTotalsCarryOver: "2.1.277",
  /** The client compacts a large session that stays open and idle. A replay adds no such compaction. */
  idleCompaction: "2.1.290",
  haikuMeans55: "2.1.293",
  finalSubagentUsage: "2.1.307",
  summarySwitch: "2.1.318",
  summariesFromNotes: "2.1.328",
  defaultWindow: "2.1.334",
} as const;

/** Null when the version is unknown or is not a Claude Code version. */
export function isAtLeast(version: string | null, release: string): boolean | null {
  const [own, wanted] = [partsOf(version ?? ""), partsOf(release)];
  if (own.length === 0) return null;
  for (let place = 0; place < own.length; place++)
    if (own[place] !== wanted[place]) return (own[place] as number) > (wanted[place] as number);
  return true;
}

const partsOf = onceEach((version: string) => /^(\d+)\.(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number) ?? []);

/** Null if none is a Claude Code version. */
export function newestVersion(versions: readonly (string | null)[]): string | null {
  const known = [...new Set(versions)].flatMap((version) => /^\d+\.\d+\.\d+/.exec(version ?? "") ?? []);
  return known.reduce<string | null>((newest, version) => (isAtLeast(newest, version) ? newest : version), null);
}
