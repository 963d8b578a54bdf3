/** What stands above and below the flame graph. */

import { costOf } from "../analysis/samples/sample.js";
import { Tree } from "../analysis/samples/tree.js";
import { List } from "../analysis/why/lists.js";
import { type Block, text } from "../render/document.js";
import { blocksHtml } from "../render/html/blocks.js";
import { hashOf, type Route } from "../render/html/route.js";
import { escapeMarkup } from "../render/safe-text.js";
import { dayHeading } from "../render/views/labels.js";
import { listTable } from "../render/views/why-tables.js";
import { formatCost, formatShare, shortened } from "../report/format.js";
import { type Frame, labelOf } from "../report/frames.js";
import type { WhyLevel } from "../report/why.js";
import { wholeLabelOf } from "./flame.js";
import type { Selection } from "./selection.js";

export interface Page {
  totalUsd: number;
  details: Map<string, Block[]>;
  /** Some items are too small to be named. */
  isCut: boolean;
}

const ROWS = 10;
const LONGEST_CRUMB = 40;

const isDetail = ({ kind }: Pick<Frame, "kind">): boolean => kind === "day" || kind === "session";

/** The day and the session of a view. Null for the overview, which zooming and searching do not leave. */
export function detailOf({ picked }: Route): string | null {
  return picked.some(isDetail) ? JSON.stringify(picked.filter(isDetail)) : null;
}

export function titleOf({ picked }: Selection): string {
  const last = picked.at(-1);
  if (!last) return "Where each dollar went";
  return last.kind === "day" ? dayHeading(last.name) : wholeLabelOf(last);
}

const link = (route: Route, label: string, isCurrent = false): string =>
  `<a href="${escapeMarkup(hashOf(route))}"${isCurrent ? ' aria-current="true"' : ""}>${escapeMarkup(label)}</a>`;

export function headHtml(selection: Selection, { details }: Page): string {
  const { route, picked } = selection;
  const crumbs = [
    link({ ...route, picked: [], search: "" }, "Overview"),
    ...picked.map((frame, place) =>
      link({ ...route, picked: picked.slice(0, place + 1) }, shortened(labelOf(frame), LONGEST_CRUMB)),
    ),
  ];
  const nav =
    route.picked.length > 0 || route.search
      ? crumbs.join(" › ")
      : "Each box is as wide as its cost. Choose one to zoom in.";
  // Beside a day, a session's own figures are still those of all its days.
  const about = picked.every(isDetail) ? (picked.find(({ kind }) => kind === "session") ?? picked[0]) : undefined;
  const blocks = details.get(about?.key ?? "") ?? [];
  const own = picked.length > 1 ? blocks.map(ofWholeSession) : blocks;
  return `<h2 tabindex="-1">${escapeMarkup(titleOf(selection))}</h2><nav aria-label="Path">${nav}</nav>${blocksHtml(own)}`;
}

function ofWholeSession(block: Block): Block {
  return block.kind === "text" && block.tone === "strong"
    ? text(`The whole session, on all days: ${block.text}`)
    : block;
}

export function orderHtml({ route }: Selection): string {
  const choices = (["cause", "session"] as const).map((order) =>
    link({ ...route, order }, order === "cause" ? "cause" : "session and thread", order === route.order),
  );
  return `By ${choices.join(" or by ")}`;
}

/** What the selection cost. */
export function sumOf({ route, picked, kinds, samples, around }: Selection, { totalUsd, isCut }: Page): string {
  if (samples.length === 0) return `Nothing ${isCut ? "that this page names" : "in this report"} matches.`;
  if (kinds.length === 0) return "";
  const sum = new Tree();
  for (const sample of samples) sum.add(sample, []);
  const cost = costOf(sum, kinds, around);
  const day = picked.find(({ kind }) => kind === "day");
  const subject = route.search.trim() ? `Matches for “${route.search.trim()}”` : "In this view";
  const share =
    cost.costUsd === null
      ? ""
      : `, ${formatShare(sum.usd / totalUsd, cost.isEstimate ? "estimated" : null)} of the report`;
  return `${subject}: ${formatCost(cost)}${day ? ` on ${day.name}` : ""}${share}.`;
}

export function listsHtml({ route, picked, kinds, samples, around }: Selection, { isCut }: Page): string {
  // The overview has its own table of sessions.
  const levels: WhyLevel[] = kinds.length === 0 ? ["day", "item"] : ["session", "item", "day"];
  const tables = levels.flatMap((level) => {
    const list = new List(level);
    for (const sample of samples) list.add(sample);
    const rows = list.rows({ picked: kinds, around, most: ROWS, mostBelow: 0, commandFor: () => null });
    const leadsOn = rows.some(
      ({ kind, name }) => kind && !picked.some((frame) => frame.kind === kind && frame.name === name),
    );
    const table = listTable(
      { by: level, rows },
      {
        linkOf: ({ kind, name }) =>
          kind ? hashOf({ ...route, picked: [...route.picked, { kind, name }] }) : undefined,
      },
    );
    return leadsOn ? [[table]] : [];
  });
  const notes = isCut
    ? [text("This page adds up the smallest items as (small items). ccunseen why has each one.", "dim")]
    : [];
  return blocksHtml([{ kind: "columns", columns: tables }, ...notes]);
}
