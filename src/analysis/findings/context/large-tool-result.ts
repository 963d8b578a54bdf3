import { isReadingTool, isShell, launchesAgent, mcpServerOf, READ } from "../../../claude/tool-names.js";
import type { Item } from "../../../profile/profile.js";
import { formatTokens, lastPathPart, plural, shortened } from "../../../report/format.js";
import type { ContextRule } from "./instructions.js";
import { type LessonCode, lessonOf } from "./lessons.js";
import { LEFT_OF_LARGE, net } from "./sparing.js";
import { needlessWholeReads } from "./whole-file-read.js";

const LEAST_TOKENS = 5000;

export const largeToolResult: ContextRule = {
  code: "large-tool-result",
  headline: "Large tool results filled the context",
  check({ threads, report, sparing }) {
    return threads.flatMap((thread) => {
      const large = thread.incoming.filter(({ item }) => item.kind === "result" && item.tokens >= LEAST_TOKENS);
      // Those have a finding of their own, with the same saving.
      const wholeReads = new Set(large.length > 0 ? needlessWholeReads(thread).map(({ read }) => read) : []);
      return large
        .filter((result) => !wholeReads.has(result))
        .map((result) => {
          const { target, tokens } = result.item;
          const tool = result.item.type ?? "unknown";
          const what =
            target === null ? tool : `${tool} ${shortened(tool === READ ? lastPathPart(target) : target, 60)}`;
          const { advice, lesson } = remedyFor(tool, result.item);
          return {
            target: target ?? tool,
            tokens,
            savingUsd: net(sparing.cut(result, tokens * LEFT_OF_LARGE), sparing.requestUsd(result)),
            basis: "estimated",
            message: `${what} added ${result.item.isEstimate ? "~" : ""}${formatTokens(result.item.tokens)} tokens${thread.agentId === null ? "" : " to a subagent"}, re-read ${plural(result.timesReread, "time")}.`,
            advice,
            teaches: lesson && lessonOf(lesson, result.item, report.project),
          };
        });
    });
  },
};

interface Remedy {
  advice: string;
  lesson?: LessonCode | undefined;
}

function remedyFor(tool: string, result: Item): Remedy {
  if (tool === READ) return remedyForRead(result);
  if (isShell(tool)) return remedyForCommand(tool, result);
  if (launchesAgent(tool)) return { advice: "Ask the subagent for a short report.", lesson: "short-reports" };
  if (mcpServerOf(tool) || tool === "mcp_tool")
    return {
      advice: "Ask the tool for less: pass a limit or a narrow query.",
      lesson: tool === "mcp_tool" ? undefined : "narrow-calls",
    };
  return {
    advice: "Narrow the call, or hand it to a subagent that reports only what matters.",
    lesson: isReadingTool(tool) && !result.isLimited ? "narrow-calls" : undefined,
  };
}

function remedyForRead({ isLimited, isUnsized }: Item): Remedy {
  if (isUnsized) return { advice: "Hand long PDFs and large images to a subagent that reports what they show." };
  if (!isLimited) return { advice: "Search first, and Read only the range that matters.", lesson: "read-ranges" };
  return {
    advice: "Where a part of a file is still long, search for the few lines that matter.",
    lesson: "read-few-lines",
  };
}

function remedyForCommand(shell: string, { isLimited }: Item): Remedy {
  if (isLimited)
    return {
      advice: "Where a command's output is cut already, ask for fewer or shorter lines.",
      lesson: "short-output",
    };
  const filters = shell === "Bash" ? "grep, head or tail" : "Select-String or Select-Object -First";
  return {
    advice: `Filter the output inside the command, with ${filters}.`,
    lesson: shell === "Bash" ? "filter-output" : "filter-powershell",
  };
}
