/** Whether two runs did so different an amount of work that their dollars cannot be compared. */

import { isConversation, UNATTRIBUTED } from "../../claude/query-source.js";
import { allTokens } from "../../claude/usage.js";
import { formatShare } from "../../report/format.js";
import type { Account } from "../../report/report.js";
import { sum } from "../../util/collections.js";

type Rows = Account["bySource"];

/** The true size lies in this range. */
interface Size {
  least: number;
  most: number;
}

const MEASURES = [
  { unit: "requests", sizeOf: requestsOf, allowedRatio: 1.25 },
  { unit: "tokens", sizeOf: tokensOf, allowedRatio: 1.5 },
];

/** Such as "40% more requests"; null unless the difference is certain. */
export function workDifference(before: Account, after: Account): string | null {
  for (const { unit, sizeOf, allowedRatio } of MEASURES) {
    const [a, b] = [sizeOf(before.bySource), sizeOf(after.bySource)];
    if (!a?.least || !b?.least) continue;
    const bound = a.least < a.most || b.least < b.most ? "at least " : "";
    if (b.least > a.most * allowedRatio) return `${bound}${formatShare(b.least / a.most - 1)} more ${unit}`;
    if (a.least > b.most * allowedRatio) return `${bound}${formatShare(1 - b.most / a.least)} fewer ${unit}`;
  }
  return null;
}

function requestsOf(rows: Rows): Size | null {
  const steps = rows.filter((row) => isConversation(row.source));
  if (steps.some((row) => row.requests === null)) return null;
  const requests = sum(steps, (row) => row.requests);
  return { least: requests, most: requests };
}

function tokensOf(rows: Rows): Size | null {
  const steps = rows.filter((row) => isConversation(row.source));
  if (steps.some((row) => !row.tokens || row.uncostedRequests)) return null;
  const total = (some: Rows): number => sum(some, (row) => row.tokens && allTokens(row.tokens));
  // What a floor lacks may be in the remainder: a result alone lists only its last turn.
  const remainder = steps.some((row) => row.tokensIsFloor) ? rows.filter((row) => row.source === UNATTRIBUTED) : [];
  return { least: total(steps), most: total(steps) + total(remainder) };
}
