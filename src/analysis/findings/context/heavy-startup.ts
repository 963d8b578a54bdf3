import { STARTUP_PARTS } from "../../../claude/attachments.js";
import { formatTokens, lastPathPart, listOf } from "../../../report/format.js";
import { groupBy, maxBy, sumIfKnown } from "../../../util/collections.js";
import type { CostedItem } from "../../context/items.js";
import { tokensOf } from "./carried.js";
import type { ContextRule } from "./instructions.js";
import { LEFT_OF_LARGE } from "./sparing.js";

const MOST_TOKENS = 30_000;
const PARTS_NAMED = 3;
/** About what the client's own system prompt and tools take, which the user cannot shorten. */
const BUILT_IN_TOKENS = 20_000;

const SERVERS = "Turn off the MCP servers that this project does not use, with /mcp.";
const PLUGINS = "Turn off the plugins, skills and agents that this project does not use.";
const MEMORY =
  "Shorten CLAUDE.md and other memory files: move what is seldom needed into skills. Files imported with @ load too.";
const UNKNOWN =
  "Run /context in a new session to see what it holds: memory files, MCP servers and plugins are the usual causes.";
const OTHER = "Leave out what the work does not need: all that the first request holds is sent with every later one.";
const ADVICE = new Map<string | null, string>([
  [null, UNKNOWN],
  [STARTUP_PARTS.system, UNKNOWN],
  [STARTUP_PARTS.tools, UNKNOWN],
  [STARTUP_PARTS.unrecorded, UNKNOWN],
  [STARTUP_PARTS.memory, MEMORY],
  [STARTUP_PARTS.toolNames, SERVERS],
  [STARTUP_PARTS.serverNotes, SERVERS],
  [STARTUP_PARTS.skills, PLUGINS],
  [STARTUP_PARTS.agents, PLUGINS],
  [STARTUP_PARTS.hook, "Quieten the hooks that run at the start: all that they print is sent with every request."],
  [STARTUP_PARTS.skill, "Split the skill or command that opens the session, so that it loads only what it needs."],
  [STARTUP_PARTS.file, "Name long files without @, so that Claude reads only what it needs."],
  [STARTUP_PARTS.prompt, "Put long pasted text in a file and give its path, so that Claude reads only what it needs."],
]);

function adviceFor({ item: { type } }: CostedItem): string {
  return type?.startsWith(STARTUP_PARTS.server) ? SERVERS : (ADVICE.get(type) ?? OTHER);
}

export const heavyStartup: ContextRule = {
  code: "heavy-startup",
  headline: "The first request was large",
  check({ threads: [main], items, sparing, report: { startupTokens, startupParts, continued } }) {
    if (main?.agentId !== null || continued || startupTokens <= MOST_TOKENS) return [];
    const parts = items.filter(({ first, item }) => first === main.carryings[0] && item.kind === "startup");
    const [advice, cause] =
      maxBy(groupBy(parts, adviceFor), ([text, some]) => tokensOf(some) - (text === UNKNOWN ? BUILT_IN_TOKENS : 0)) ??
      [];
    if (advice === undefined || !cause) return [];
    const left = Math.max(LEFT_OF_LARGE, 1 - (startupTokens - MOST_TOKENS) / tokensOf(cause));
    const largest = parts
      .toSorted((a, b) => b.item.tokens - a.item.tokens)
      .slice(0, PARTS_NAMED)
      .map(
        ({ item: { type, target, tokens } }) =>
          `${type}${target === null ? "" : ` ${lastPathPart(target)}`} (~${formatTokens(tokens)})`,
      );
    return [
      {
        target: maxBy(cause, ({ item }) => item.tokens)?.item.type ?? "start-up",
        tokens: startupTokens,
        savingUsd: sumIfKnown(cause, (part) => sparing.cut(part, part.item.tokens * left)),
        basis: "estimated",
        message: `The session started with ${formatTokens(startupTokens)} tokens.${startupParts ? ` The largest parts: ${listOf(largest)}.` : ""}`,
        advice,
        teaches: advice === MEMORY ? { code: "short-memory", name: null } : undefined,
      },
    ];
  },
};
