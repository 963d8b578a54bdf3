/** Names the parts of a thread's first prompt. */

import { AFTER_FIRST_PROMPT, IMAGE, OPENING_ATTACHMENTS, PDF, STARTUP_PARTS } from "../../claude/attachments.js";
import { isOfEarlierConversation, nameOf, type SeenItem, seenItem, unsizedItem } from "../../facts/detail.js";
import { groupBy, sum } from "../../util/collections.js";
import type { Share } from "./sizes.js";

/** A larger attachment stands under its own name. */
const LONGEST_ENVIRONMENT_BYTES = 4000;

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

/**
 * The cause `startup` keeps its size through a compaction, though the first prompt and its attachments are gone. So
 * `tokens` of what came with the summary count as start-up: first what opens every context, then the summary, then the rest.
 */
export function refillStartup(shares: Share[], tokens: number): Share[] {
  const rankOf = ({ item: { kind, type } }: Share): number =>
    OPENING_ATTACHMENTS.has(type) ? 0 : kind === "compaction-summary" ? 1 : kind === "result" ? 3 : 2;
  const taken = new Map<Share, number>();
  let left = tokens;
  for (const share of shares.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    taken.set(share, Math.min(left, share.tokens));
    left -= Math.min(left, share.tokens);
  }
  return shares.flatMap((share): Share[] => {
    const own = taken.get(share) ?? 0;
    if (own === 0) return [share];
    const part = startupPart(share.item);
    const item = part.type === STARTUP_PARTS.prompt ? { ...part, type: AFTER_FIRST_PROMPT } : part;
    const isEstimate = share.isEstimate || own < share.tokens;
    return [
      { item, tokens: own, isEstimate },
      { item: share.item, tokens: share.tokens - own, isEstimate },
    ];
  });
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
