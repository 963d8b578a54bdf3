import { formatTokens, lastPathPart, plural } from "../../../report/format.js";
import { groupBy, sumIfKnown } from "../../../util/collections.js";
import type { CostedItem } from "../../context/items.js";
import { pathOf, readKey, tokensOf } from "./carried.js";
import type { ContextRule } from "./instructions.js";
import { lessonOf } from "./lessons.js";

const LEAST_TOKENS = 500;

export const repeatedRead: ContextRule = {
  code: "repeated-read",
  headline: "Unchanged files were read again",
  check({ threads, report, sparing }) {
    return threads.flatMap(({ incoming }) => {
      // After a compaction the earlier copy is gone, so reading again is no waste.
      const alike = groupBy(incoming.filter(readKey), (read) => `${read.first.epoch.place} ${readKey(read)}`);
      const repeats = [...alike.values()].flatMap(onOneBranch);
      return [...groupBy(repeats, pathOf)].flatMap(([path, reads]) => {
        const tokens = tokensOf(reads);
        if (tokens < LEAST_TOKENS) return [];
        const cost = {
          tokens,
          savingUsd: sumIfKnown(reads, (read) => sparing.cut(read, 0)),
          basis: "estimated" as const,
        };
        const message = `${lastPathPart(path)} was sent again unchanged ${plural(reads.length, "time")}, adding ${formatTokens(tokens)} tokens.`;
        const lesson = lessonOf("read-once", (reads[0] as CostedItem).item, report.project);
        const teaches = lesson && { ...lesson, times: reads.length };
        return [
          { target: path, ...cost, message, advice: "Tell Claude to use the copy that it already has.", teaches },
        ];
      });
    });
  },
};

/** The reads whose context held one of the others already. A rewind drops a read. */
function onOneBranch(reads: CostedItem[]): CostedItem[] {
  let heldUpTo = -1;
  return reads
    .toSorted((a, b) => a.first.node.place - b.first.node.place)
    .filter(({ first: { node } }) => {
      const isHeld = node.place <= heldUpTo;
      if (!isHeld) heldUpTo = node.lastPlace;
      return isHeld;
    });
}
