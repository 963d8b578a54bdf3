import type { ReportCharts, SampledSession } from "../analysis/cost/charts.js";
import { buildReport, type ReportOptions } from "../analysis/cost/report.js";
import { sourcesOf } from "../analysis/sums/groups.js";
import { dimensionOf } from "../claude/dimensions.js";
import type { Depth } from "../load/packed.js";
import type { Profiles } from "../profile/profiles.js";
import { GROUP_KEYS, ownKey, TOOL } from "../report/group-keys.js";
import type { Group, Report } from "../report/report.js";
import { UserError } from "../util/errors.js";
import type { AnalyzeOptions } from "./options.js";
import { noteOverrides } from "./overrides.js";
import { type ProfileOptions, readProfiles, type Selection } from "./profiles.js";

export interface AnalysisOptions
  extends AnalyzeOptions,
    ProfileOptions,
    Pick<ReportOptions, "mostSessions" | "isShort"> {
  /** For a format that shows more than the report does. */
  depth?: Depth | undefined;
  /** Default: true. */
  titles?: boolean;
}

/** All that the views of `analyze`, `ci`, `run` and `receive` are given. */
export interface Analysis {
  report: Report;
  /** For the page. It needs the depth `items`. */
  charts(): Promise<ReportCharts>;
  /** For the page and pprof. It needs the depth `items`, and at its end the report has the samples' warnings too. */
  sampled(): Promise<Iterable<SampledSession>>;
  /** For the CSV format. It needs the depth `requests`. */
  sources(): Group[];
  /** The files that were read, which no output may replace. */
  files: string[];
}

export async function runAnalysis(paths: string[], options: AnalysisOptions): Promise<Analysis> {
  const { by, clickhouse, depth = by === undefined ? "summary" : "requests" } = options;
  if (clickhouse === undefined) return analyzeSelection(await readProfiles(paths, depth, options), options);
  const read = await (await import("./clickhouse.js")).readClickHouseProfiles(clickhouse, paths, options);
  return analysisOf(read, { by: read.by, isShort: options.isShort });
}

export function analyzeSelection(selection: Selection, options: AnalysisOptions): Analysis {
  const { by, keepAttributes = [] } = options;
  // A store can hold attributes that this run was not told to keep.
  const isStored = by !== undefined && !GROUP_KEYS.includes(by) && hasAttribute(selection.profiles, by);
  return analysisOf(selection, { ...options, by: isStored ? by : checkGroupKey(by, keepAttributes) });
}

export function analysisOf(selection: Selection, { by, mostSessions, isShort, titles }: AnalysisOptions): Analysis {
  const { profiles, calendar, files } = selection;
  const report = buildReport(profiles, { ...selection, by, mostSessions, isShort });
  noteOverrides(report.plan, selection);
  if (titles === false) for (const session of report.sessions) session.title = null;
  return {
    report,
    files,
    charts: async () => (await import("../analysis/cost/charts.js")).chartsOf(report, profiles, calendar),
    sampled: async () =>
      (await import("../analysis/cost/charts.js")).sampledSessions(profiles, calendar, (warnings) => {
        if (by !== TOOL) report.warnings.push(...warnings);
      }),
    sources: () => sourcesOf(profiles),
  };
}

function hasAttribute({ sessions }: Profiles, name: string): boolean {
  return sessions.some(({ open }) =>
    open().requests.some(({ attributes }) => attributes?.some(([key]) => key === name)),
  );
}

/** The key as reports spell it. */
export function checkGroupKey(by: string | undefined, keptAttributes: string[]): string | undefined {
  if (by === undefined || dimensionOf(by) || keptAttributes.includes(by)) return by;
  const key = ownKey(by);
  if (key) return key;
  throw new UserError(
    `--by ${by} is not a key. Use one of ${GROUP_KEYS.join(", ")}, or an event attribute that --keep-attribute names. A store has such an attribute only once a request has come with it.`,
  );
}
