/** What to change: a row for each rule, with its worst case as evidence. */
import { formatCount, formatUsd, plural } from "../../report/format.js";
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

export function adviceBlocks(report: Advised, { all, charts }: ViewOptions, most: number = RULES_SHOWN): Block[] {
  const open = report.advice.filter(({ done }) => !done);
  const shown = all || charts ? open : open.slice(0, most);
  const byCode = groupBy(report.findings, ({ code }) => code);
  const titles = new Map(report.sessions.map(({ id, title }) => [id, title ?? null]));
  const nameOf = ({ sessionId, sessions }: Finding): string | null =>
    report.scope.sessions === 1 || sessions !== undefined
      ? null
      : sessionName(sessionId, titles.get(sessionId) ?? null);
  const mostCases = all ? (charts ? MOST_CASES_ON_A_PAGE : Number.POSITIVE_INFINITY) : charts ? CASES_ON_A_PAGE : 1;
  const items = shown.map((row) => itemOf(row, (byCode.get(row.code) ?? []).slice(0, mostCases), nameOf, all));
  const notes = [
    items.length > 1 && "Savings can overlap: do not add them up.",
    open.length > shown.length && `${formatCount(open.length - shown.length)} more with --all.`,
    ...report.advice.map(
      ({ done, message }) => done && `${message}, but later sessions show that you have changed this.`,
    ),
  ].filter((note) => note !== false);
  return [...(items.length > 0 ? [{ kind: "advice", items } as const] : []), ...noteBlock(notes)];
}

function itemOf(row: Advice, cases: Finding[], nameOf: (finding: Finding) => string | null, all: boolean): Item {
  const { code, advice } = row;
  const saving = formatUsd(row.savingUsd, row.basis);
  const [worst] = cases;
  if (worst && row.cases === 1 && nameOf(worst) === null)
    return { code, advice, saving, message: worst.message, evidence: [] };
  const evidence = cases.map((finding, rank) => {
    const amount = row.cases > 1 && formatUsd(finding.savingUsd, finding.basis);
    const about = [nameOf(finding), amount].filter(Boolean).join(", ");
    const ownAdvice = all && !advice.includes(finding.advice) ? ` ${finding.advice}` : "";
    return `${rank === 0 && row.cases > 1 ? "Worst: " : ""}${about}. ${finding.message}${ownAdvice}`;
  });
  const count =
    row.sessions > 1 ? ` in ${plural(row.sessions, "session")}` : row.cases > 1 ? ` (${row.cases} cases)` : "";
  return { code, advice, saving, message: `${row.message}${count}.`, evidence };
}
