import {
  AGENT_MESSAGE,
  CHANGED_SYSTEM_PROMPT,
  COMMAND_OUTPUT,
  IMAGE,
  PDF,
  TASK,
  TASK_NOTIFICATION,
} from "../../../claude/attachments.js";
import type { ItemKind } from "../../../facts/detail.js";
import { nameOf } from "../../../facts/detail.js";
import type { Item } from "../../../profile/profile.js";
import { formatTokens, lastPathPart, plural, shortened } from "../../../report/format.js";
import { groupBy, sum, sumIfKnown } from "../../../util/collections.js";
import type { CostedItem } from "../../context/items.js";
import type { ContextRule } from "./instructions.js";
import type { LessonCode } from "./lessons.js";
import { LEFT_OF_LARGE } from "./sparing.js";

interface Remedy {
  /** Begins the message. `{}` stands for its name. */
  what: string;
  advice: string;
  /** For CLAUDE.md, where Claude can do something about it. */
  lesson?: LessonCode;
}

const LEAST_TOKENS = 5000;
/** Smaller attachments without a file are reminders. */
const LONGEST_REMINDER_BYTES = 2000;
/** Long replies and summaries are part of ordinary work, so it takes more to make them worth a change. */
const LEAST_WRITTEN_TOKENS = 10_000;
const LEFT_OF_WRITTEN = 0.5;
const WRITTEN: ReadonlySet<ItemKind> = new Set(["reply", "thinking", "tool-input", "compaction-summary"]);
/** These come again and again under one name, so their sum counts. */
const RECURRING: ReadonlySet<ItemKind> = new Set(["skill", "hook", "attachment"]);

const SHORT_REPORTS: Remedy = {
  what: "A report from an agent or a task",
  advice: "Ask agents for short reports, with the details in a file.",
  lesson: "short-reports",
};
const MEMORY: Remedy = {
  what: "The memory file {}",
  advice: "Shorten it: it is loaded whole for any work in its folder.",
};
const LISTING: Remedy = {
  what: "The list of skills, agents or MCP servers",
  advice: "Turn off the plugins and MCP servers that this project does not use.",
};

/** By kind and type, or else by kind. Results and the start-up have rules of their own, and the unexplained has no remedy. */
const REMEDIES = new Map<string, Remedy>([
  [
    "skill",
    {
      what: "The skill {}",
      advice:
        "Split the skill: keep its SKILL.md short, and link the files that it needs only at times. If it is not yours, use it in a subagent or a session of its own.",
    },
  ],
  [
    "hook",
    { what: "The hook {}", advice: "Quieten the hook: have it print only when something needs Claude's attention." },
  ],
  [
    "prompt",
    {
      what: "A prompt",
      advice: "Put long pasted text in a file and give its path, so that Claude reads only what it needs.",
    },
  ],
  [`prompt ${TASK}`, { what: "A subagent's task", advice: "Give subagents file names, not the files' text." }],
  [`prompt ${TASK_NOTIFICATION}`, SHORT_REPORTS],
  [
    `prompt ${AGENT_MESSAGE}`,
    {
      what: "A message from an agent",
      advice: "Have agents and other sessions send short messages, with the details in a file.",
    },
  ],
  ["attachment", { what: "The attachment {}", advice: "Start a new session once you no longer need it." }],
  [
    "attachment file",
    {
      what: "The attached file {}",
      advice: "Name a long file without @, so that Claude reads only what it needs.",
    },
  ],
  [
    "attachment edited_text_file",
    {
      what: "Changes to {} from outside",
      advice:
        "Each outside change to a file that Claude has read is sent to it. Run formatters and generators once, at the end.",
    },
  ],
  ["attachment nested_memory", MEMORY],
  ["attachment instructions", MEMORY],
  ["attachment skill_listing", LISTING],
  ["attachment agent_listing_delta", LISTING],
  ["attachment mcp_instructions_delta", LISTING],
  [
    `attachment ${IMAGE}`,
    { what: "Images", advice: "Crop screenshots to the part that matters, or paste their text." },
  ],
  [`attachment ${PDF}`, { what: "A PDF", advice: "Convert the PDF to text, or give only the pages that matter." }],
  [
    `attachment ${COMMAND_OUTPUT}`,
    {
      what: "The output of your own commands",
      advice: "What / and ! commands print stays in the context. Run those with long output in another terminal.",
    },
  ],
  [
    "tool-definitions",
    { what: "New tool definitions", advice: "Turn off the MCP servers that this project does not use, with /mcp." },
  ],
  [
    "compaction-summary",
    { what: "A compaction's summary", advice: "Tell /compact what to keep, or use /clear between unrelated tasks." },
  ],
  [
    "thinking",
    {
      what: "One reply's thinking",
      advice: "Start routine sessions with a lower effort: thinking stays in the context.",
    },
  ],
  [
    "reply",
    {
      what: "One reply's text",
      advice: "Ask for shorter answers.",
      lesson: "short-answers",
    },
  ],
  [
    "tool-input",
    {
      what: "The input of {}",
      advice: "What Claude writes stays in the context. Have a subagent or a script write long files.",
      lesson: "write-elsewhere",
    },
  ],
]);

export const largeAddition: ContextRule = {
  code: "large-addition",
  headline: "Other large items filled the context",
  check({ items, sparing }) {
    const candidates = items.filter(isAvoidable);
    const groups = groupBy(candidates, (each) =>
      RECURRING.has(each.item.kind) ? `${each.item.kind} ${nameOf(named(each))}` : each,
    );
    return [...groups.values()].flatMap((same) => {
      const { first, timesReread } = same[0] as CostedItem;
      const item = named(same[0] as CostedItem);
      const { kind, type, target } = item;
      const remedy = REMEDIES.get(`${kind} ${type}`) ?? REMEDIES.get(kind);
      const tokens = sum(same, (each) => each.item.tokens);
      if (!remedy || tokens < (WRITTEN.has(kind) ? LEAST_WRITTEN_TOKENS : LEAST_TOKENS)) return [];
      const what = remedy.what.replace("{}", () => shortened(shortName(item), 60));
      const size = `${same.some((each) => each.item.isEstimate) ? "~" : ""}${formatTokens(tokens)} tokens`;
      const where = first.node.request.agentId === null ? "" : " to a subagent";
      const when = same.length > 1 ? `, in ${same.length} parts` : `${where}, re-read ${plural(timesReread, "time")}`;
      const left = WRITTEN.has(kind) ? LEFT_OF_WRITTEN : LEFT_OF_LARGE;
      return {
        // A prompt's words stay out of findings.
        target: (kind === "prompt" ? type : (target ?? type)) ?? kind,
        tokens,
        savingUsd: sumIfKnown(same, (each) => sparing.cut(each, each.item.tokens * left)),
        basis: "estimated",
        message: `${what} added ${size}${when}.`,
        advice: remedy.advice,
        teaches: remedy.lesson && { code: remedy.lesson, name: null },
      };
    });
  },
};

function isAvoidable({ item, first }: CostedItem): boolean {
  const { kind, type } = item;
  // The client chooses what it attaches after a compaction, and which of its own tools it loads.
  if (first.node.isCompacted && kind !== "compaction-summary" && kind !== "prompt") return false;
  if (type === CHANGED_SYSTEM_PROMPT) return false;
  if (kind === "tool-definitions" && /^[A-Z]\w*$/.test(type ?? "")) return false;
  return RECURRING.has(kind) ? !isReminder(item) : item.tokens >= LEAST_TOKENS;
}

function isReminder({ kind, type, target, bytes, isUnsized }: Item): boolean {
  return (
    kind === "attachment" && type !== COMMAND_OUTPUT && target === null && !isUnsized && bytes <= LONGEST_REMINDER_BYTES
  );
}

/** One hook has a name for each tool, such as `PostToolUse:Read`. */
function named({ item }: CostedItem): Item {
  return item.kind === "hook" ? { ...item, type: item.type?.split(":", 1)[0] ?? null } : item;
}

function shortName({ kind, type, target }: Item): string {
  if (target === null) return type ?? kind;
  if (kind === "tool-input") return `${type} ${type === "Write" || type === "Edit" ? lastPathPart(target) : target}`;
  return kind === "skill" ? target : lastPathPart(target);
}
