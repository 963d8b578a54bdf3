import { formatTokens, lastPathPart, plural } from "../../../report/format.js";
import { groupBy } from "../../../util/collections.js";
import type { CostedItem } from "../../context/items.js";
import { costOfAll, pathOf, readKey } from "./carried.js";
import { type ContextRule, lessonOfFile } from "./instructions.js";

const LEAST_TOKENS = 500;

export const repeatedRead: ContextRule = {
  code: "repeated-read",
  headline: "Unchanged files were read again",
  check({ threads, report }) {
    return threads.flatMap(({ incoming }) => {
      // After a compaction the earlier copy is gone, so reading again is no waste.
      const alike = groupBy(incoming.filter(readKey), (read) => `${read.first.epoch.place} ${readKey(read)}`);
      const repeats = [...alike.values()].flatMap(onOneBranch);
      return [...groupBy(repeats, pathOf)].flatMap(([path, reads]) => {
        const cost = costOfAll(reads);
        if (cost.tokens < LEAST_TOKENS) return [];
        const message = `${lastPathPart(path)} was sent again unchanged ${plural(reads.length, "time")}, adding ${formatTokens(cost.tokens)} tokens.`;
        const teaches = lessonOfFile(
          "Do not read {} again unless changed: the text is still in the context.",
          path,
          report.project,
        );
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
