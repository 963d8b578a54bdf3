/** A sample is some dollars, with the frames that lead to them. A report's samples add up to its total. */

import type { Frame, FrameKind } from "../../report/frames.js";
import type { Cost } from "../../report/why.js";

export interface Amount {
  /** The known dollars. */
  usd: number;
  /** Billed, so an item's count once for each request that held it. */
  tokens: number;
  addedTokens: number;
  /** Of calls, other items, rebuilds or requests. */
  count: number;
  /** Bits of `MARK`. */
  marks: number;
}

/** Who paid. */
export interface Payer {
  readonly project: Frame;
  readonly session: Frame;
  readonly day: Frame;
  readonly thread: Frame;
}

/** What was paid for. */
export interface Stack {
  /** The cause, and then as far as they are known: the tool, the program or folder, and the item. */
  readonly frames: readonly Frame[];
  /** The one file that the item is about. */
  readonly file: Frame | null;
}

export interface Sample extends Amount {
  readonly payer: Payer;
  readonly stack: Stack;
}

/** A session's total can be exact while its items are estimates, so each level has marks of its own. */
export const MARK = {
  sessionIsFloor: 1,
  sessionIsEstimate: 2,
  dayIsFloor: 4,
  dayIsEstimate: 8,
  lacksCost: 16,
  causeIsEstimate: 32,
  itemIsEstimate: 64,
  /** A large page adds up the smallest samples under their tool, so an item can lack some of its own. */
  itemIsFloor: 128,
  /** It is the cost of carrying an item. */
  isCarried: 256,
  /** No transcript shows all that its session carried, so any item can have cost more than is known. */
  sessionLacksItems: 512,
} as const;

/** From the coarsest level to the finest. */
const LEVELS: { kinds: FrameKind[]; floor: number; estimate: number; isOfItems?: boolean }[] = [
  { kinds: ["project", "session"], floor: MARK.sessionIsFloor, estimate: MARK.sessionIsEstimate },
  { kinds: ["day"], floor: MARK.dayIsFloor, estimate: MARK.dayIsEstimate },
  { kinds: ["thread", "cause"], floor: MARK.lacksCost, estimate: MARK.causeIsEstimate },
  {
    kinds: ["tool", "part"],
    floor: MARK.lacksCost,
    estimate: MARK.causeIsEstimate | MARK.itemIsEstimate,
    isOfItems: true,
  },
];
const ITEMS = {
  floor: MARK.lacksCost | MARK.itemIsFloor,
  estimate: MARK.causeIsEstimate | MARK.itemIsEstimate,
  isOfItems: true,
};

/**
 * Of the samples that frames of these kinds have picked. `around` has the marks of all that they were picked from, since
 * a session that names no tool at all can still have used this one.
 */
export function costOf({ usd, marks }: Pick<Amount, "usd" | "marks">, picked: readonly FrameKind[], around = 0): Cost {
  const places = picked.map((kind) => LEVELS.findIndex(({ kinds }) => kinds.includes(kind)));
  const { floor, estimate, isOfItems = false } = LEVELS[places.includes(-1) ? -1 : Math.max(0, ...places)] ?? ITEMS;
  if (usd === 0 && marks & MARK.lacksCost) return { costUsd: null, isEstimate: false, costIsFloor: false };
  const mayLackItems = isOfItems && (marks & MARK.isCarried) > 0 && ((marks | around) & MARK.sessionLacksItems) > 0;
  const costIsFloor = (marks & floor) > 0 || mayLackItems;
  // A sum of requests is estimated only too low. An item's estimate can also be too high, so it keeps both marks.
  return { costUsd: usd, isEstimate: (marks & estimate) > 0 && (isOfItems || !costIsFloor), costIsFloor };
}

export function addAmount(sum: Amount, more: Amount): void {
  sum.usd += more.usd;
  sum.tokens += more.tokens;
  sum.addedTokens += more.addedTokens;
  sum.count += more.count;
  sum.marks |= more.marks;
}

/** From the project to the item. */
export function framesOf({ payer: { project, session, thread }, stack }: Sample): Frame[] {
  return [project, session, thread, ...stack.frames];
}
