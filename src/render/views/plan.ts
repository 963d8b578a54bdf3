import { formatCount, formatRoughUsd, plural } from "../../report/format.js";
import type { PlanOption } from "../../report/plan.js";
import type { PlanReport } from "../../report/plan-report.js";
import { type Advice, type Block, type Document, text } from "../document.js";
import { adviceBlocks } from "./advice.js";
import { spentSentence } from "./headline.js";
import { FLOOR, legendFor, noteBlock, periodLine, readLine, type ViewOptions } from "./parts.js";
import {
  alreadySaved,
  changeBlocks,
  commandBlocks,
  curveBlocks,
  limitNote,
  sampleNote,
  savingSentence,
  settingsLines,
  todoOf,
} from "./plan-parts.js";

const TITLE = "Claude Code plan";
const MOST_HABITS = 3;

export function planView(
  report: PlanReport,
  titles: Map<string | null, string | null>,
  options: ViewOptions,
): Document {
  const { scope } = report;
  const detail = [[...periodLine(scope), readLine(scope)].join(" · ")];
  if (scope.sessions === 0) return { title: TITLE, blocks: [{ kind: "heading", text: "No requests found", detail }] };
  const habits = {
    ...{ scope, advice: report.habits ?? [], findings: report.findings ?? [] },
    sessions: [...titles].map(([id, title]) => ({ id, title })),
  };
  const title = report.changes.length > 0 ? "Habits, on top of that" : "Habits";
  const body: Block[] = [
    text(spentSentence(report, ", at API prices")),
    ...alreadySaved(report),
    ...(report.saving || report.changes.length > 0 ? [text(savingSentence(report), "strong")] : []),
    ...noteBlock([...limitNote(report), ...sampleNote(report)]),
    ...report.missing.map((note) => text(note, "warn")),
    ...changeBlocks(report),
    ...commandBlocks(report, options),
    ...curveBlocks(report, options),
    ...adviceBlocks(habits, options, { title, most: MOST_HABITS }),
    ...optionBlocks(report),
  ];
  return {
    title: TITLE,
    blocks: [
      { kind: "heading", text: `A plan from ${plural(scope.sessions, "session")}`, detail },
      ...body,
      { kind: "notes", lines: [[...methodNote(report), ...legendFor(body)].join(" ")] },
    ],
    statedWarnings: [FLOOR],
  };
}

function optionBlocks({ options }: PlanReport): Block[] {
  const itemOf = ({ lever, value, settings, tradeOff, saving }: PlanOption): Advice => ({
    message: `${lever === "model" ? todoOf({ lever, value }) : `Lower the effort to ${value} with /effort`}.`,
    settings: lever === "model" ? settingsLines(settings) : [],
    evidence: [],
    advice: tradeOff,
    saving: formatRoughUsd(saving?.usd ?? null, "estimated"),
  });
  const title = "Your choice: these change the quality, and lower what habits save";
  return options.length > 0 ? [{ kind: "advice", title, items: options.map(itemOf) }] : [];
}

function methodNote({ saving, assumptions, rereadIsMeasured, curves }: PlanReport): string[] {
  if (!saving || curves.length === 0) return [];
  return [
    `A replay keeps the work as it was, and has Claude read ${formatCount(assumptions.reread)} tokens again after each compaction${rereadIsMeasured ? ", as it did in your sessions" : ""}. It cannot tell whether the work would go as well. Ask any what-if with --try.`,
  ];
}
