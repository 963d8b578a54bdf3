import { formatTokens, lastPathPart, plural } from "../../report/format.js";
import { groupBy } from "../../util/collections.js";
import type { ContextSubject } from "../context/session.js";
import { costOfAll, pathOf, readKey } from "./carried.js";
import type { Rule } from "./rule.js";

const LEAST_TOKENS = 500;

export const repeatedRead: Rule<ContextSubject> = {
  code: "repeated-read",
  headline: "Unchanged files were read again",
  instruction: "Do not Read or cat a file again unless it has changed: its text is still in the context.",
  check({ threads }) {
    return threads.flatMap(({ carried }) => {
      // After a compaction the earlier copy is gone, so reading again is no waste.
      const alike = groupBy(carried.filter(readKey), (read) => `${read.epoch} ${readKey(read)}`);
      const repeats = [...alike.values()].flatMap((reads) => reads.slice(1));
      return [...groupBy(repeats, pathOf)].flatMap(([path, reads]) => {
        const cost = costOfAll(reads);
        if (cost.tokens < LEAST_TOKENS) return [];
        const message = `${lastPathPart(path)} was sent again unchanged ${plural(reads.length, "time")}, adding ${formatTokens(cost.tokens)} tokens.`;
        return [{ target: path, ...cost, message, advice: "Tell Claude to use the copy that it already has." }];
      });
    });
  },
};
