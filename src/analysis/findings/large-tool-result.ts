import { launchesAgent, mcpServerOf } from "../../claude/tool-names.js";
import { formatTokens, lastPathPart, plural } from "../../report/format.js";
import type { ContextSubject } from "../context/session.js";
import { costOfAll } from "./carried.js";
import type { Rule } from "./rule.js";
import { needlessWholeReads } from "./whole-file-read.js";

const LEAST_TOKENS = 5000;

export const largeToolResult: Rule<ContextSubject> = {
  code: "large-tool-result",
  headline: "Large tool results filled the context",
  instruction:
    "Filter long output inside the call (grep, head, tail, a limit argument). Never print a whole log or file.",
  check({ threads }) {
    return threads.flatMap((thread) => {
      const large = thread.carried.filter(
        ({ addition, addedTokens }) => addition.kind === "result" && addedTokens >= LEAST_TOKENS,
      );
      // Those have a finding of their own, with the same saving.
      const wholeReads = new Set(large.length > 0 ? needlessWholeReads(thread).map(({ read }) => read) : []);
      return large
        .filter((result) => !wholeReads.has(result))
        .map((result) => {
          const { target } = result.addition;
          const tool = result.addition.tool ?? "unknown";
          const what = target === null ? tool : `${tool} ${tool === "Read" ? lastPathPart(target) : target}`;
          return {
            target: target ?? tool,
            ...costOfAll([result]),
            message: `${what} added ${formatTokens(result.addedTokens)} tokens${thread.agentId === null ? "" : " to a subagent"}, re-read ${plural(result.timesReread, "time")}.`,
            advice: adviceFor(tool),
          };
        });
    });
  },
};

function adviceFor(tool: string): string {
  if (tool === "Read") return "Search first, and Read only the range that matters.";
  if (tool === "Bash") return "Filter the output inside the command, with grep, head or tail.";
  if (launchesAgent(tool)) return "Ask the subagent for a short report.";
  if (mcpServerOf(tool) || tool === "mcp_tool")
    return "Ask the tool for less, or lower MAX_MCP_OUTPUT_TOKENS so that long results go to a file.";
  return "Narrow the call, or hand it to a subagent that reports only what matters.";
}
