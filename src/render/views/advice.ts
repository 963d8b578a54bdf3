/** Habits: a row for each rule, with its worst case as evidence. */
import { habitsOf } from "../../analysis/findings/advice.js";
import { formatCount, formatRoughUsd, plural } from "../../report/format.js";
import type { Advice, Finding } from "../../report/report.js";
import { groupBy } from "../../util/collections.js";
import type { Block, Advice as Item } from "../document.js";
import { sessionName } from "./labels.js";
import { noteBlock, type ViewOptions } from "./parts.js";

const RULES_SHOWN = 4;
const CASES_ON_A_PAGE = 3;
/** This keeps a page under 2 MB. */
const MOST_CASES_ON_A_PAGE = 200;

interface Advised {
  advice: Advice[];
  findings: Finding[];
  scope: { sessions: number };
  sessions: { id: string | null; title?: string | null }[];
}

interface Shown {
  title: string;
  /** How many rules, and from which saving on, unless all are asked for. */
  most?: number | undefined;
  leastUsd?: number;
  /** In place of the note on how to see the rest. */
  isQuiet?: boolean;
}

export function adviceBlocks(report: Advised, { all, charts }: ViewOptions, wanted: Shown): Block[] {
  const { title, most = RULES_SHOWN, leastUsd = 0, isQuiet = false } = wanted;
  const { advice, findings } = habitsOf(report);
  const shown = all || charts ? advice : advice.filter(({ savingUsd }) => (savingUsd ?? 0) >= leastUsd).slice(0, most);
  const byCode = groupBy(findings, ({ code }) => code);
  const titles = new Map(report.sessions.map(({ id, title }) => [id, title ?? null]));
  const nameOf = ({ sessionId }: Finding): string | null =>
    report.scope.sessions === 1 ? null : sessionName(sessionId, titles.get(sessionId) ?? null);
  const mostCases = all ? (charts ? MOST_CASES_ON_A_PAGE : Number.POSITIVE_INFINITY) : charts ? CASES_ON_A_PAGE : 1;
  const items = shown.map((row) => itemOf(row, (byCode.get(row.code) ?? []).slice(0, mostCases), nameOf, all));
  const notes =
    advice.length > shown.length && !isQuiet ? [`${formatCount(advice.length - shown.length)} more with --all.`] : [];
  return items.length > 0 ? [{ kind: "advice", title, items }, ...noteBlock(notes)] : [];
}

function itemOf(row: Advice, cases: Finding[], nameOf: (finding: Finding) => string | null, all: boolean): Item {
  const { code, advice } = row;
  const saving = formatRoughUsd(row.savingUsd, row.basis);
  const [worst] = cases;
  if (worst && row.cases === 1 && nameOf(worst) === null)
    return { code, advice, saving, message: worst.message, evidence: [] };
  const evidence = cases.map((finding, rank) => {
    const amount = row.cases > 1 && formatRoughUsd(finding.savingUsd, finding.basis);
    const about = [nameOf(finding), amount].filter(Boolean).join(", ");
    const ownAdvice = all && !advice.includes(finding.advice) ? ` ${finding.advice}` : "";
    return `${rank === 0 && row.cases > 1 ? "Worst: " : ""}${about}. ${finding.message}${ownAdvice}`;
  });
  const count =
    row.sessions > 1 ? ` in ${plural(row.sessions, "session")}` : row.cases > 1 ? ` (${row.cases} cases)` : "";
  return { code, advice, saving, message: `${row.message}${count}.`, evidence };
}
