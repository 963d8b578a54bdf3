import { formatTokens, lastPathPart, listOf, plural } from "../../../report/format.js";
import { sumIfKnown } from "../../../util/collections.js";
import type { CostedItem } from "../../context/items.js";
import type { Thread } from "../../context/thread.js";
import { stepOf } from "../../context/thread.js";
import { pathOf, readKey, tokensOf } from "./carried.js";
import type { ContextRule } from "./instructions.js";
import { LEFT_OF_LARGE } from "./sparing.js";

const LEAST_TOKENS = 500;
const FILES_NAMED = 3;

export const redoneSubagentWork: ContextRule = {
  code: "redone-subagent-work",
  headline: "The main agent read what a subagent had read",
  check({ threads: [main, ...agents], sparing }) {
    if (main?.agentId !== null || agents.length === 0) return [];
    const timeOf = (thread: Thread, read: CostedItem): number => thread.requests[stepOf(read)]?.endedAt ?? 0;
    const firstRead = new Map<string | null, number>();
    for (const agent of agents) {
      for (const read of agent.incoming.filter(readKey))
        firstRead.set(
          readKey(read),
          Math.min(timeOf(agent, read), firstRead.get(readKey(read)) ?? Number.POSITIVE_INFINITY),
        );
    }
    // A file that the main agent goes on to change, it had to read.
    const changed = new Set(main.accesses.flatMap(({ file }) => (file.action === "read" ? [] : file.path)));
    const redone = main.incoming.filter(
      (read) =>
        (firstRead.get(readKey(read)) ?? Number.POSITIVE_INFINITY) < timeOf(main, read) && !changed.has(pathOf(read)),
    );
    const tokens = tokensOf(redone);
    if (tokens < LEAST_TOKENS) return [];
    const paths = [...new Set(redone.map(pathOf))];
    const names = paths.length > FILES_NAMED ? plural(paths.length, "file") : listOf(paths.map(lastPathPart));
    return [
      {
        target: paths.slice(0, FILES_NAMED).join(", "),
        tokens,
        savingUsd: sumIfKnown(redone, (read) => sparing.cut(read, read.item.tokens * LEFT_OF_LARGE)),
        basis: "estimated",
        message: `The main agent read ${names} after a subagent had, adding ${formatTokens(tokens)} tokens.`,
        advice:
          "Ask the subagent for a report that can be acted on: file names, line numbers and the lines that matter.",
        teaches: { code: "usable-reports", name: null },
      },
    ];
  },
};
