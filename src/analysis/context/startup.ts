/** Names the parts of a thread's first prompt. */

import { IMAGE, OPENING_ATTACHMENTS, PDF, STARTUP_PARTS } from "../../claude/attachments.js";
import { type Addition, isOfEarlierConversation, newAddition, unsizedAddition } from "../../facts/detail.js";
import { groupBy, sum } from "../../util/collections.js";

/** A larger attachment stands under its own name. */
const LONGEST_ENVIRONMENT_BYTES = 4000;

/** One for each name. Where no line records the system prompt and the tools, they are what the others leave. */
export function startupParts(additions: Addition[], isInTranscript: boolean): Addition[] {
  const own = additions.filter((addition) => !isOfEarlierConversation(addition));
  const parts = [...groupBy(own.map(startupPart), nameOf).values()].map((same) => ({
    ...(same[0] as Addition),
    bytes: sum(same, ({ bytes }) => bytes),
    usualTokens: sum(same, ({ usualTokens }) => usualTokens),
    mostTokens: sum(same, ({ mostTokens }) => mostTokens),
  }));
  if (own.length < additions.length) return [...parts, unsizedAddition("startup", STARTUP_PARTS.unseenEarlier)];
  if (parts.some(({ type }) => type === STARTUP_PARTS.system)) return parts;
  return [...parts, unsizedAddition("startup", isInTranscript && parts.length > 0 ? STARTUP_PARTS.unrecorded : null)];
}

/** After a compaction, the client attaches these again. */
export function asStartupIfOpening(addition: Addition): Addition {
  return OPENING_ATTACHMENTS.has(addition.type) ? startupPart(addition) : addition;
}

/** The system prompt and the tools are no lines of the conversation, so no compaction drops them. */
export function outlivesCompaction({ kind, type }: Addition): boolean {
  if (kind !== "startup") return kind === "tool-definitions" && type === null;
  return type === null || type.startsWith(STARTUP_PARTS.server) || LASTING_PARTS.has(type);
}

export const CHANGED_SYSTEM_PROMPT = "changes to the system prompt";
const LASTING_PARTS = new Set<string>([
  STARTUP_PARTS.system,
  STARTUP_PARTS.tools,
  STARTUP_PARTS.unrecorded,
  STARTUP_PARTS.unseenEarlier,
  CHANGED_SYSTEM_PROMPT,
]);

export function nameOf({ type, target }: Pick<Addition, "type" | "target">): string | null {
  return type !== null && target !== null ? `${type} ${target}` : (type ?? target);
}

function startupPart(addition: Addition): Addition {
  const { kind, bytes, usualTokens, mostTokens } = addition;
  if (kind === "startup") return addition;
  const [type, target = null] = partOf(addition);
  return { ...newAddition("startup", type, bytes, target), usualTokens, mostTokens };
}

function partOf(addition: Addition): [type: string, target?: string | null] {
  const { kind, type, target, bytes } = addition;
  const opening = OPENING_ATTACHMENTS.get(type);
  if (opening) return [opening, target];
  if (kind === "hook") return [STARTUP_PARTS.hook, type];
  if (kind === "skill") return [STARTUP_PARTS.skill, target];
  if (kind !== "attachment") return [STARTUP_PARTS.prompt];
  if (target !== null || type === IMAGE || type === PDF) return [STARTUP_PARTS.file, target ?? `(${type})`];
  return type !== null && bytes > LONGEST_ENVIRONMENT_BYTES ? [type] : [STARTUP_PARTS.prompt];
}
