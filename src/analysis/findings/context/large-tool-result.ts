import { isReadingTool, isShell, launchesAgent, mcpServerOf, READ } from "../../../claude/tool-names.js";
import { programOf } from "../../../facts/call-names.js";
import type { Item } from "../../../profile/profile.js";
import { formatTokens, lastPathPart, plural, shortened } from "../../../report/format.js";
import { type ContextRule, type Lesson, lessonOfFile, SHORT_REPORTS_LINE } from "./instructions.js";
import { LEFT_OF_LARGE, net } from "./sparing.js";
import { needlessWholeReads, READ_IN_RANGES } from "./whole-file-read.js";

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
          return {
            target: target ?? tool,
            tokens,
            savingUsd: net(sparing.cut(result, tokens * LEFT_OF_LARGE), sparing.requestUsd(result)),
            basis: "estimated",
            message: `${what} added ${result.item.isEstimate ? "~" : ""}${formatTokens(result.item.tokens)} tokens${thread.agentId === null ? "" : " to a subagent"}, re-read ${plural(result.timesReread, "time")}.`,
            ...remedyFor(tool, result.item, report.project),
          };
        });
    });
  },
};

interface Remedy {
  advice: string;
  teaches?: Lesson | undefined;
}

function remedyFor(tool: string, result: Item, project: string | null): Remedy {
  if (tool === READ) return remedyForRead(result, project);
  if (isShell(tool)) return remedyForCommand(tool, result);
  if (launchesAgent(tool))
    return {
      advice: "Ask the subagent for a short report.",
      teaches: { line: SHORT_REPORTS_LINE, name: null },
    };
  const teaches = { line: "Ask {} for little at a time: pass a limit or a narrow query.", name: tool };
  if (mcpServerOf(tool) || tool === "mcp_tool")
    return {
      advice: "Ask the tool for less: pass a limit or a narrow query.",
      teaches: tool === "mcp_tool" ? undefined : teaches,
    };
  return {
    advice: "Narrow the call, or hand it to a subagent that reports only what matters.",
    teaches: isReadingTool(tool) && !result.isLimited ? teaches : undefined,
  };
}

function remedyForRead({ target, isLimited, isUnsized }: Item, project: string | null): Remedy {
  const lesson = (line: string): Lesson | undefined => lessonOfFile(line, target, project);
  if (isUnsized) return { advice: "Hand long PDFs and large images to a subagent that reports what they show." };
  if (!isLimited)
    return { advice: "Search first, and Read only the range that matters.", teaches: lesson(READ_IN_RANGES) };
  return {
    advice: "Where a part of a file is still long, search for the few lines that matter.",
    teaches: lesson("Read only a few lines of {}: search for the ones that matter."),
  };
}

function remedyForCommand(shell: string, { target, isLimited, isCompound }: Item): Remedy {
  const name = isCompound ? null : programOf(target ?? "");
  const lesson = (line: string): Lesson => ({ line, name, unnamed: "commands" });
  if (isLimited)
    return {
      advice: "Where a command's output is cut already, ask for fewer or shorter lines.",
      teaches: lesson("Keep the output of {} to a few short lines; send the rest to a file."),
    };
  const filters = shell === "Bash" ? "grep, head or tail" : "Select-String or Select-Object -First";
  return {
    advice: `Filter the output inside the command, with ${filters}.`,
    teaches: lesson(`Filter long output of {} inside the call, with ${filters}.`),
  };
}
