import { formatRoughUsd, plural, shortId } from "../../report/format.js";
import { WINDOW } from "../../report/group-keys.js";
import type { Report, SessionReport } from "../../report/report.js";
import { type Block, type Document, text } from "../document.js";
import { agentTable, groupTable, sessionTable } from "./accounts.js";
import { causeTable, rebuildTable, tokenKindLine } from "./causes.js";
import { headline, inferredOf, sideRequestsOf } from "./headline.js";
import { sessionHeading } from "./labels.js";
import { FLOOR, legendFor, noteBlock, notesAndWhy, periodLine, readLine, type ViewOptions } from "./parts.js";
import { planBlocks, savedLine } from "./plan-parts.js";
import { sourceTable } from "./sources.js";

/** How many rows each table has. `detailed`: with this few sessions, each gets its own tables. */
interface Sizes {
  groups: number;
  advice: number;
  sessions: number;
  sources: number;
  agents: number;
  detailed: number;
  /** The cost by token kind, and the `why` of an only session. */
  asides: boolean;
  /** With `--by`, the sessions and the sources are shown too. */
  besideGroups: boolean;
}

const FULL: Sizes = {
  groups: 40,
  advice: 4,
  sessions: 10,
  sources: 25,
  agents: 10,
  detailed: 3,
  asides: true,
  besideGroups: true,
};
/** What gives way, step by step, until the report fits a screen. */
const CUTS: Partial<Sizes>[] = [
  { detailed: 0 },
  { sessions: 7, sources: 8, agents: 5 },
  { asides: false },
  { sessions: 5, sources: 5 },
  { besideGroups: false },
  { advice: 3 },
  { sessions: 4, sources: 3, agents: 3 },
  { sessions: 3, sources: 2 },
  { advice: 2, sessions: 5, sources: 5 },
  { sessions: 3, sources: 2 },
  { groups: 31, advice: 1 },
  { groups: 20 },
  { groups: 15 },
  { groups: 10 },
];
const LEADING_SOURCES = 6;
const TITLE = "Claude Code cost report";
/** More would not fit a line. */
const WEEKS_SHOWN = 4;

export function analyzeView(report: Report, options: ViewOptions): Document {
  const rows = Number.POSITIVE_INFINITY;
  const all = { ...FULL, groups: rows, sessions: rows, sources: rows, agents: rows };
  const fitted = (cuts: number): Document => ({
    ...documentOf(report, screenBlocks(report, options, Object.assign({ ...FULL }, ...CUTS.slice(0, cuts)))),
    shorter: cuts < CUTS.length ? () => fitted(cuts + 1) : undefined,
  });
  return options.all ? documentOf(report, screenBlocks(report, options, all)) : fitted(0);
}

export function onlySession({ scope, sessions }: Report): SessionReport | undefined {
  return scope.sessions === 1 ? sessions[0] : undefined;
}

/** The body between the report's heading and its footnotes. */
export function documentOf(report: Report, body: Block[]): Document {
  const { scope } = report;
  if (scope.sessions === 0) {
    const detail = [...periodLine(scope), readLine(scope)];
    return { title: TITLE, blocks: [{ kind: "heading", text: "No requests found", detail }] };
  }
  const only = onlySession(report);
  const heading: Block = {
    kind: "heading",
    text: only ? sessionHeading(only) : plural(scope.sessions, "session"),
    detail: [[...periodLine(scope), readLine(scope)].join(" · ")],
  };
  const notes: Block = { kind: "notes", lines: footnotes(report, legendFor(body)) };
  return { title: TITLE, blocks: [heading, ...body, notes], statedWarnings: [FLOOR] };
}

function screenBlocks(report: Report, options: ViewOptions, sizes: Sizes): Block[] {
  const { totals, sessions, by } = report;
  const only = onlySession(report);
  const leadsWithSummaries = Boolean(only && (totals.summaries.sent || inferredOf(totals)));
  const makesRoom = by !== undefined && !sizes.besideGroups;
  // The summaries' own row must not give way.
  const sourceRows = leadsWithSummaries ? Math.max(sizes.sources, LEADING_SOURCES) : sizes.sources;
  const sources = [
    ...(by === "source" || (makesRoom && !only) ? [] : [sourceTable(totals, sourceRows)]),
    ...(only ? agentTable(only, sizes.agents) : []),
  ];
  const detailed = only || by || sessions.length > sizes.detailed ? [] : sessions;
  return [
    text(headline(totals, !leadsWithSummaries), "strong"),
    ...noteBlock(by ? [] : weekLine(report)),
    ...savedLine(report),
    ...groupTable(report, sizes.groups, options),
    ...(leadsWithSummaries ? sources : []),
    ...causeTable(totals),
    ...(sizes.asides ? tokenKindLine(totals) : []),
    ...(sizes.asides && only?.activity && only.id && !by
      ? notesAndWhy([], options, shortId(only.id), { session: undefined })
      : []),
    ...(options.all ? rebuildTable(totals) : []),
    ...planBlocks(report, options, sizes.advice),
    ...(only || by === "session" || makesRoom ? [] : sessionTable(report, sizes.sessions, options)),
    ...(leadsWithSummaries ? [] : sources),
    ...detailed.flatMap((session) => [
      ...sessionLead(session),
      sourceTable(session, sizes.sources),
      ...agentTable(session, sizes.agents),
    ]),
  ];
}

function weekLine({ weeks, totals }: Report): string[] {
  if (!weeks || weeks.length < 2) return [];
  const [shown, basis] = [weeks.slice(-WEEKS_SHOWN), totals.costIsFloor ? null : totals.basis];
  const all = shown.map(({ costUsd }) => costUsd);
  const amounts = shown.map(({ week, costUsd }) => `${week.slice(5)} ${formatRoughUsd(costUsd, basis, all)}`);
  return [`${weeks.length > WEEKS_SHOWN ? "Latest weeks" : "By week"}, from Monday: ${amounts.join(", ")}.`];
}

function sessionLead(session: SessionReport): Block[] {
  return [{ kind: "heading", text: sessionHeading(session) }, text(headline(session))];
}

function footnotes({ totals, warnings, limitHits, by, scope: { inputs } }: Report, legend: string[]): string[] {
  const hasEvents = Boolean(inputs.events || inputs.store || inputs.clickhouse);
  const lacksDollars = totals.bySource.some((row) => row.costUsd === null);
  const lacksSummaries = totals.summaries.sent === null;
  const notes = [
    limitHits.length > 0 && by !== WINDOW && `Limits refused ${plural(limitHits.length, "request")}: see --by window.`,
    warnings.find(({ code }) => code === FLOOR)?.message,
    !inputs.transcript &&
      !inputs.history &&
      !inputs.clickhouse &&
      !sideRequestsOf(totals) &&
      "For causes and unseen spend, add the transcripts (in ~/.claude/projects).",
    lacksSummaries && !hasEvents && "To see every request, use ccunseen run -- claude or --debug-file.",
    lacksDollars && !lacksSummaries && !hasEvents && "For every request's exact cost, use: ccunseen run -- claude.",
    totals.basis === "reported" && !totals.costIsFloor && "Rows add up to the client's own total.",
    ...legend,
    "Dollars are API prices, which Pro and Max do not pay.",
  ];
  return [notes.filter((note) => typeof note === "string").join(" ")];
}
