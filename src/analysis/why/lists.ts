/** The lists that explain some samples. `why` and the page share them. */

import { formatCount } from "../../report/format.js";
import { type Frame, type FrameKind, frameOf, labelOf } from "../../report/frames.js";
import type { WhyLevel, WhyRow } from "../../report/why.js";
import { addAmount, costOf, type Sample } from "../samples/sample.js";
import { type Branch, Tree } from "../samples/tree.js";
import { tidy } from "../sums/spend.js";

/** It holds the samples that a level has no frame for. */
const UNNAMED = frameOf("item", "");

/** For each level: a sample's row, and the row below that. */
const PATHS: Record<WhyLevel, (sample: Sample) => (Frame | undefined)[]> = {
  session: ({ payer }) => [payer.session],
  day: ({ payer }) => [payer.day],
  thread: ({ payer }) => [payer.thread],
  cause: ({ stack: { frames } }) => [frames[0], frames[1]],
  part: ({ stack: { frames } }) => [frames[1]],
  place: ({ stack: { frames } }) => [frames[2]],
  use: ({ stack: { frames } }) => [frames[3]],
  item: ({ stack: { frames, file } }) => [file ?? (frames.length > 2 ? frames.at(-1) : undefined)],
  way: ({ stack: { frames } }) => [frames[frames.length > 3 && frames[1]?.kind !== "tool" ? 2 : 1]],
};

export interface RowOptions {
  /** The kinds of the frames that picked the samples. */
  picked: readonly FrameKind[];
  /** The marks of all that they were picked from. */
  around: number;
  /** The rest of a longer list becomes one row. */
  most: number;
  mostBelow: number;
  commandFor(frame: Frame): string | null;
}

export class List {
  readonly tree = new Tree();

  constructor(readonly by: WhyLevel) {}

  add(sample: Sample): void {
    this.tree.add(
      sample,
      PATHS[this.by](sample).map((frame) => frame ?? UNNAMED),
    );
  }

  /** A list of one row says nothing that its target does not. */
  divides(): boolean {
    const [first, second] = this.tree.branches().filter(isShown);
    return second !== undefined || (first?.branches().length ?? 0) > 1;
  }

  rows(options: RowOptions): WhyRow[] {
    // There are seven causes at most, and each is worth its row.
    return rowsOf(this.tree, this.tree.usd, this.by === "cause" ? Number.POSITIVE_INFINITY : options.most, options);
  }
}

const isShown = (branch: Branch): boolean => costOf(branch, []).costUsd !== 0;

function rowsOf(tree: Tree, totalUsd: number, most: number, options: RowOptions): WhyRow[] {
  const all = tree.branches().filter(isShown);
  const named = all.filter(({ frame }) => frame !== UNNAMED);
  const shown = named.slice(0, named.length > most + 1 ? most : undefined);
  const figures = (sum: Tree, kind: FrameKind): Pick<WhyRow, "costUsd" | "isEstimate" | "costIsFloor" | "share"> => {
    const { costUsd, ...marks } = costOf(sum, [...options.picked, kind], kind === "session" ? 0 : options.around);
    const share = costUsd === null || totalUsd === 0 ? null : tidy(costUsd / totalUsd);
    return { costUsd: costUsd && tidy(costUsd), ...marks, share };
  };
  const rows = shown.map((branch): WhyRow => {
    const { frame } = branch;
    const below = rowsOf(branch, totalUsd, options.mostBelow, options);
    const isMixed = ["session", "day", "thread", "cause"].includes(frame.kind);
    return {
      ...{ kind: frame.kind, name: frame.name, label: labelOf(frame), ...figures(branch, frame.kind) },
      count: isMixed || branch.count === 0 ? null : branch.count,
      command: options.commandFor(frame),
      ...(below.length > 0 && { rows: below }),
    };
  });
  const restOf = (name: string, branches: Branch[]): WhyRow[] => {
    const rest = new Tree();
    for (const branch of branches) addAmount(rest, branch);
    const kind = branches[0]?.frame.kind;
    return kind ? [{ kind: null, name, label: name, ...figures(rest, kind), count: null, command: null }] : [];
  };
  const cut = named.slice(shown.length);
  const unnamed = all.filter(({ frame }) => frame === UNNAMED);
  return [...rows, ...restOf(`${formatCount(cut.length)} more`, cut), ...restOf("All other costs", unnamed)];
}
