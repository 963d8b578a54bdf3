/** Names the parts of a thread's first prompt. */

import { IMAGE, OPENING_ATTACHMENTS, PDF, STARTUP_PARTS } from "../../claude/attachments.js";
import { isOfEarlierConversation, nameOf, type SeenItem, seenItem, unsizedItem } from "../../facts/detail.js";
import { groupBy, sum } from "../../util/collections.js";
import { usualTokensOf } from "./sizes.js";

/** A larger attachment stands under its own name. */
const LONGEST_ENVIRONMENT_BYTES = 4000;
/** Usual sizes are estimates, so they may exceed the room by this factor. */
const ROOM_SLACK = 1.5;

/** One for each name. Where no line records the system prompt and the tools, they are what the others leave. */
export function startupParts(items: SeenItem[], isInTranscript: boolean): SeenItem[] {
  const own = items.filter((item) => !isOfEarlierConversation(item));
  const parts = [...groupBy(own.map(startupPart), nameOf).values()].map((same) => ({
    ...(same[0] as SeenItem),
    bytes: sum(same, ({ bytes }) => bytes),
    usualTokens: sum(same, ({ usualTokens }) => usualTokens),
    mostTokens: sum(same, ({ mostTokens }) => mostTokens),
  }));
  if (own.length < items.length) return [...parts, unsizedItem("startup", STARTUP_PARTS.unseenEarlier)];
  if (parts.some(({ type }) => type === STARTUP_PARTS.system)) return parts;
  return [...parts, unsizedItem("startup", isInTranscript && parts.length > 0 ? STARTUP_PARTS.unrecorded : null)];
}

/** After a compaction, the client attaches some parts again. Gives those that the start-up has room for, and all else. */
export function reopened(items: SeenItem[], room: number, density: number): [opening: SeenItem[], others: SeenItem[]] {
  const [opening, others]: [SeenItem[], SeenItem[]] = [[], []];
  let left = room * ROOM_SLACK;
  for (const item of items) {
    const tokens = usualTokensOf(item, density);
    if (OPENING_ATTACHMENTS.has(item.type) && tokens <= left) {
      opening.push(startupPart(item));
      left -= tokens;
    } else others.push(item);
  }
  return [opening, others];
}

function startupPart(item: SeenItem): SeenItem {
  const { kind, bytes, usualTokens, mostTokens } = item;
  if (kind === "startup") return item;
  const [type, target = null] = partOf(item);
  return { ...seenItem("startup", type, bytes, target), usualTokens, mostTokens };
}

function partOf(item: SeenItem): [type: string, target?: string | null] {
  const { kind, type, target, bytes } = item;
  const opening = OPENING_ATTACHMENTS.get(type);
  if (opening) return [opening, target];
  if (kind === "hook") return [STARTUP_PARTS.hook, type];
  if (kind === "skill") return [STARTUP_PARTS.skill, target];
  if (kind !== "attachment") return [STARTUP_PARTS.prompt];
  if (target !== null || type === IMAGE || type === PDF) return [STARTUP_PARTS.file, target ?? `(${type})`];
  return type !== null && bytes > LONGEST_ENVIRONMENT_BYTES ? [type] : [STARTUP_PARTS.prompt];
}
