import type { ChangeReport, Edit } from "../../report/change.js";
import { type Block, type Document, text } from "../document.js";
import { FLOOR, noteBlock } from "./parts.js";
import { limitNote, savingSentence, todoOf } from "./plan-parts.js";

const TITLE = "Claude Code settings";

export function changeView({ file, edits, notes, plan }: ChangeReport): Document {
  if (file === null) return { title: TITLE, blocks: [text("There is nothing to undo.")] };
  if (plan?.changes.length === 0)
    return {
      title: TITLE,
      blocks: [text(plan.missing[0] ?? savingSentence(plan)), text("There is nothing to apply.")],
    };
  const reasons = plan && [
    text(savingSentence(plan), "strong"),
    ...noteBlock(limitNote(plan)),
    ...plan.changes.map((change) => text(`${todoOf(change)}. ${change.tradeOff}`)),
  ];
  const unchanged = plan ? `${file} has this already.` : `Nothing of the latest change is left in ${file}.`;
  const diff: Block[] = [{ kind: "diff", file, lines: edits.flatMap(linesOf) }];
  return {
    title: TITLE,
    blocks: [
      ...(edits.length > 0 ? [...(reasons ?? []), ...diff] : [text(unchanged)]),
      ...notes.map((note) => text(note, "warn")),
    ],
    statedWarnings: [FLOOR],
  };
}

function linesOf({ key, before, after }: Edit): string[] {
  const line = (sign: string, value: unknown): string[] =>
    value === undefined ? [] : [`${sign} ${key.join(".")}: ${JSON.stringify(value)}`];
  return [...line("-", before), ...line("+", after)];
}

export function outcomeOf({ plan, edits }: ChangeReport): string {
  if (edits.length === 0) return "The change now counts as undone.";
  return `Done. Restart Claude Code for it to take effect.${plan ? " ccunseen undo takes it back." : ""}`;
}
