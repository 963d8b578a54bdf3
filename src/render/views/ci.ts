import type { BudgetName, Check, Verdict } from "../../analysis/budgets/budgets.js";
import type { ReportCharts } from "../../analysis/cost/charts.js";
import { formatCount, formatShare, formatTotal, formatUsd, plural, shortId } from "../../report/format.js";
import { type Block, type Document, table, text } from "../document.js";
import { causeChart, causeTable } from "./causes.js";
import { onlySessionCharts, timeChart } from "./charts.js";
import { headline, keyFigures } from "./headline.js";
import { legendFor, periodLine, readLine, type ViewOptions } from "./parts.js";
import { planBlocks } from "./plan-parts.js";
import { sourceChart, sourceTable } from "./sources.js";

const LABELS: Record<BudgetName, string> = {
  maxSummaryShare: "Summary share",
  maxHiddenShare: "Unseen share",
  maxCost: "Cost",
  maxContext: "Peak context",
  maxIncrease: "Cost against the baseline",
};
const STATUS = { within: ["ok", "good"], over: ["OVER", "bad"], unknown: ["UNKNOWN", "warn"] } as const;
const TITLE = "Claude Code budget check";
const SOURCES_SHOWN = 25;

export function budgetLabel({ budget, scope }: Check): string {
  return scope === "session" ? `${LABELS[budget]} per session` : LABELS[budget];
}

function figuresOf(check: Check): [string, string] {
  const { budget, value, limit } = check;
  const [floor, basis] = check.valueIsFloor ? ["≥", null] : ["", check.basis];
  if (budget === "maxCost") return [floor + formatUsd(value, basis), formatUsd(limit)];
  if (budget === "maxContext") return [floor + formatCount(value), formatCount(limit)];
  const percent = `${Number((limit * 100).toPrecision(10))}%`;
  if (budget !== "maxIncrease") return [formatShare(value, basis), percent];
  return [value === null ? "?" : floor + (value < 0 ? "-" : "+") + formatShare(Math.abs(value), basis), `+${percent}`];
}

export function describeCheck(check: Check): string {
  const [value, limit] = figuresOf(check);
  const subject = budgetLabel(check) + (check.sessionId === null ? "" : ` (session ${shortId(check.sessionId)})`);
  if (check.status === "unknown") return `${subject} cannot be judged: ${check.note}.`;
  return `${subject} is ${value}, ${check.status} the limit of ${limit}${check.note ? `; ${check.note}` : ""}.`;
}

function verdictLine({ status, checks, acceptedFloors }: Verdict): string {
  const count = checks.filter((check) => check.status === status).length;
  const budgets =
    checks.length === 1 ? "the budget" : checks.length === 2 ? "both budgets" : `all ${checks.length} budgets`;
  if (status === "within") return `PASS: within ${budgets}${acceptedFloors ? ", with floors accepted" : ""}`;
  return status === "over"
    ? `FAIL: over ${count} of ${plural(checks.length, "budget")}`
    : `NO VERDICT: ${count} of ${plural(checks.length, "budget")} cannot be judged`;
}

export function failureView(message: string): Document {
  return { title: TITLE, blocks: [{ kind: "heading", text: "NO VERDICT" }, text(message)] };
}

export function ciView(verdict: Verdict, options: ViewOptions, charts?: ReportCharts): Document {
  const { checks, comparison, report } = verdict;
  const { scope, totals } = report;
  const rows = checks.map((check) => ({
    cells: [budgetLabel(check), ...figuresOf(check), STATUS[check.status][0]],
    tone: STATUS[check.status][1],
  }));
  const explained = checks.filter(
    (check) => check.note !== null || (check.status === "over" && check.scope === "session"),
  );
  const against = comparison
    ? [`The baseline cost ${formatTotal(comparison.before)}.`, ...comparison.unlike.map(({ message }) => message)]
    : [];
  const spend: Block[] = [
    keyFigures(totals),
    text(headline(totals, false), "strong"),
    ...sourceChart(totals),
    sourceTable(totals, options.all ? undefined : SOURCES_SHOWN),
    ...(options.charts ? causeChart(totals) : causeTable(totals)),
  ];
  const blocks: Block[] = [
    {
      kind: "heading",
      text: verdictLine(verdict),
      detail: [...periodLine(scope), `${readLine(scope)} · ${plural(scope.sessions, "session")}`],
    },
    table(["Budget", "Figure", "Limit", "Verdict"], rows),
    ...explained.map((check) => text(describeCheck(check))),
    ...(against.length > 0 ? [text(against.join(" "))] : []),
    ...(scope.sessions > 0 ? spend : []),
    ...planBlocks(report, options),
    ...timeChart(charts, options),
    ...onlySessionCharts(charts),
  ];
  return { title: TITLE, blocks: [...blocks, { kind: "notes", lines: legendFor(blocks) }] };
}
