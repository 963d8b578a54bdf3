/** The commands that lead on from a report of `why`. */

import { shortId } from "../../report/format.js";
import type { Frame, FrameKind } from "../../report/frames.js";
import { NO_KEY } from "../../report/group-keys.js";
import type { WhyList, WhyReport, WhyRow } from "../../report/why.js";
import { type Inputs, whyCommand } from "../../report/why-command.js";
import { sum } from "../../util/collections.js";
import { wordFor } from "./targets.js";

/** No flag keeps to such a target, so the command for one of its tools would be about far more than the row. */
const ONLY_BY_SESSION: FrameKind[] = ["thread", "cause", "file", "skill"];

/** For the rows of a report on `named`, or else on a day, a session or everything. `frames` are all that the inputs name. */
export function commandsFor(
  named: Frame | null,
  frames: Frame[],
  inputs: Inputs | null,
): (row: Frame) => string | null {
  const own = named && wordFor(named, frames);
  return (row) => {
    const { kind, name, key } = row;
    if (!inputs || name === NO_KEY || key === named?.key) return null;
    if (kind === "session")
      return named
        ? own && whyCommand(inputs, own, { session: shortId(name) })
        : whyCommand(inputs, shortId(name), { session: undefined });
    if (named && ONLY_BY_SESSION.includes(named.kind)) return null;
    const word = kind === "day" ? name : wordFor(row, frames);
    return word && whyCommand(inputs, word);
  };
}

/** The costliest row of each of the first two lists that leads to something a user can change. */
export function nextSteps(lists: WhyList[]): WhyReport["next"] {
  const steps = lists.flatMap(({ rows }) => {
    const finest = rows
      .flatMap((row): WhyRow[] => row.rows ?? [row])
      .filter(({ kind, command }) => command && kind !== "part" && kind !== "thread" && kind !== "item");
    // A tool's calls and its results are rows of two causes.
    const usdOf = (row: WhyRow): number =>
      sum(finest, ({ command, costUsd }) => (command === row.command ? costUsd : 0));
    const isNested = rows.some((row) => row.rows);
    const [best] = isNested ? finest.toSorted((a, b) => usdOf(b) - usdOf(a)) : finest;
    return best?.command ? [{ label: `The costliest ${best.kind}`, command: best.command }] : [];
  });
  return [...new Map(steps.map((step) => [step.command, step])).values()].slice(0, 2);
}
