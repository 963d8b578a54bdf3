/** The table of `--by window`. */

import type { LimitKind } from "../../claude/usage-limits.js";
import { SHORT_CAUSE_NAMES } from "../../report/causes.js";
import { formatPercent, formatTotal, plural } from "../../report/format.js";
import { WINDOW } from "../../report/group-keys.js";
import type { Group, LimitHitReport, Report } from "../../report/report.js";
import { lastUpTo } from "../../util/searches.js";
import { type Block, tableOf } from "../document.js";
import { questionAbout } from "./group-why.js";
import { notesAndWhy, requestsOf, shownPeriods, type ViewOptions } from "./parts.js";

const LIMITS: Record<LimitKind, string> = { "five-hour": "5-hour", weekly: "weekly", spend: "spend", other: "other" };

const isHit = ({ window }: Group): boolean => Boolean(window?.limitsHit.length);

function labelOf({ key, window }: Group): string {
  if (!window) return key;
  const { start, end, isInferred } = window;
  return `${isInferred ? "~" : " "}${start.slice(0, 10)} ${start.slice(11, 16)}–${end.slice(11, 16)}`;
}

function mainCauseOf({ byCause: [main] }: Group): string {
  return main && main.cause !== "unexplained" ? `${SHORT_CAUSE_NAMES[main.cause]} ${formatPercent(main.share)}` : "";
}

function countOutside(hits: LimitHitReport[], groups: Group[]): number {
  const windows = groups
    .flatMap(({ window }) => (window ? { start: Date.parse(window.start), end: Date.parse(window.end) } : []))
    .sort((a, b) => a.start - b.start);
  // Windows do not overlap, so only the last one to start can hold a time.
  const startedBy = lastUpTo(windows, ({ start }) => start);
  return hits.map(({ time }) => Date.parse(time)).filter((time) => (startedBy(time)?.end ?? time) <= time).length;
}

export function windowTable({ groups = [], limitHits, scope }: Report, most: number, options: ViewOptions): Block[] {
  const { shown, notes: cut } = shownPeriods(groups, most, isHit);
  const outside = countOutside(limitHits, groups);
  const notes = [
    ...cut,
    shown.some(({ window }) => window?.isInferred) &&
      "~ Bounds are inferred from the first request. Use of the account elsewhere can have started a window hours earlier.",
    outside > 0 && `${plural(outside, "limit hit")} fell outside these windows.`,
  ].filter((note) => note !== false);
  return [
    tableOf<Group>(
      shown,
      [
        { title: "By five-hour window", holds: "text", cell: labelOf },
        { title: "Requests", spare: 1, cell: requestsOf },
        { title: "Cost", cell: formatTotal },
        { title: "Main cause", cell: mainCauseOf },
        { title: "Limit hit", cell: ({ window }) => window?.limitsHit.map((kind) => LIMITS[kind]).join(", ") ?? "" },
      ],
      (group) => ({ bar: group.costUsd, tone: isHit(group) ? "warn" : "plain" }),
    ),
    ...notesAndWhy(notes, options, ...questionAbout(WINDOW, groups, scope)),
  ];
}
