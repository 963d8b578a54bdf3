import type { ChangeReport, Edit, RulesReport } from "../../report/change.js";
import { formatCount, formatUsd, plural } from "../../report/format.js";
import type { Plan } from "../../report/plan.js";
import { type Block, type Document, text } from "../document.js";
import { noteBlock } from "./parts.js";
import { limitNote, savingSentence, todoOf } from "./plan-parts.js";

export function changeView(report: ChangeReport): Document {
  return { title: "Claude Code settings", blocks: blocksOf(report) };
}

function blocksOf({ file, edits, notes, plan, rules }: ChangeReport): Block[] {
  if (file === null) return [text("There is nothing to undo.")];
  const nothing = (reason: string): Block[] => [text(reason), text("There is nothing to apply.")];
  if (plan?.changes.length === 0) return nothing(plan.missing[0] ?? savingSentence(plan));
  if (rules?.instructions.length === 0)
    return nothing(
      `In this project's ${plural(rules.sessions, "session")}, no rule would have saved more than it costs.`,
    );
  const warnings = notes.map((note) => text(note, "warn"));
  if (edits.length === 0)
    return [
      text(plan || rules ? `${file} has this already.` : `Nothing of the latest change is left in ${file}.`),
      ...warnings,
    ];
  const reasons = plan ? planReasons(plan) : rules ? rulesReasons(rules) : [];
  return [...reasons, { kind: "diff", file, lines: edits.flatMap(linesOf) }, ...warnings];
}

function planReasons(plan: Plan): Block[] {
  return [
    text(savingSentence(plan), "strong"),
    ...noteBlock(limitNote(plan)),
    ...plan.changes.map((change) => text(`${todoOf(change)}. ${change.tradeOff}`)),
  ];
}

function rulesReasons({ sessions, instructions, tokens, costUsd, savingUsd }: RulesReport): Block[] {
  const saves = savingUsd === null ? "an unknown amount" : `about ${formatUsd(savingUsd)}`;
  const cost = costUsd === null ? "" : `, which would have cost about ${formatUsd(costUsd)} there`;
  return [
    text(
      `If Claude had always followed ${instructions.length === 1 ? "this rule" : "these rules"}, that would have saved ${saves} in this project's ${plural(sessions, "session")}.`,
      "strong",
    ),
    text(`The block itself adds about ${formatCount(tokens)} tokens to each request${cost}.`),
  ];
}

function linesOf({ key, before, after }: Edit): string[] {
  const linesAt = (value: unknown): string[] => {
    if (value === undefined) return [];
    return key[0] === "rules" ? `${value}`.split("\n") : [`${key.join(".")}: ${JSON.stringify(value)}`];
  };
  const [were, are] = [linesAt(before), linesAt(after)];
  return [
    ...were.filter((line) => !are.includes(line)).map((line) => `- ${line}`),
    ...are.map((line) => `${were.includes(line) ? " " : "+"} ${line}`),
  ];
}

export function outcomeOf({ plan, rules, edits }: ChangeReport): string {
  if (edits.length === 0) return "The change now counts as undone.";
  const next = plan || rules ? " In a week, ccunseen savings shows what came of it. ccunseen undo takes it back." : "";
  return `Done. Restart Claude Code for it to take effect.${next}`;
}
