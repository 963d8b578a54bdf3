/** The Claude Code releases at which behaviour that matters here changed. */
export const RELEASE = {
  cacheLifetimeSwitches: "2.1.108",
  /** The first that is known to save each reply's stop reason. */
  stopReasons: "2.1.119",
  /** The first that is known to have the setting. Its environment variable is older. */
  compactWindowSetting: "2.1.159",
  /** Fork mode, which brings progress summaries with it, is on by default. */
  forkModeByDefault: "2.1.232",
  headlessTotalsCarryOver: "2.1.277",
  haikuMeans55: "2.1.293",
  finalSubagentUsage: "2.1.307",
  summarySwitch: "2.1.318",
  summariesFromNotes: "2.1.328",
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
