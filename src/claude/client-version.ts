/** The Claude Code releases at which behaviour that matters here changed. */
export const RELEASE = {
  headlessTotalsCarryOver: "2.1.277",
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
