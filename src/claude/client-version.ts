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
  idleCompaction: "2.1.290",
  haikuMeans55: "2.1.293",
  finalSubagentUsage: "2.1.307",
  summarySwitch: "2.1.318",
  summariesFromNotes: "2.1.328",
  defaultWindow: "2.1.334",
} as const;

/** Null when the version is unknown or is not a Claude Code version. */
export function isAtLeast(version: string | null, release: string): boolean | null {
  const parts = /^(\d+)\.(\d+)\.(\d+)/.exec(version ?? "");
  if (!parts) return null;
  for (const [index, wanted] of release.split(".").entries()) {
    const difference = Number(parts[index + 1]) - Number(wanted);
    if (difference !== 0) return difference > 0;
  }
  return true;
}

/** Null if none is a Claude Code version. */
export function newestVersion(versions: readonly (string | null)[]): string | null {
  const known = versions.flatMap((version) => /^\d+\.\d+\.\d+/.exec(version ?? "") ?? []);
  return known.reduce<string | null>((newest, version) => (isAtLeast(newest, version) ? newest : version), null);
}
