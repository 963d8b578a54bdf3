/**
 * Items nest in causes. A prompt has a layer for each cause, and the start-up and what came in each have a second one
 * for what outlives a compaction. Where a prompt shrinks, all items of one layer shrink by the same fraction.
 */

import { CHANGED_SYSTEM_PROMPT, STARTUP_PARTS } from "../claude/attachments.js";
import type { Carried, Item, PromptSizes } from "./profile.js";

export const [LASTING_STARTUP, STARTUP, REPLIES, LASTING_INCOMING, INCOMING] = [0, 1, 2, 3, 4] as const;
export type Layer = 0 | 1 | 2 | 3 | 4;
export const LAYERS: readonly Layer[] = [LASTING_STARTUP, STARTUP, REPLIES, LASTING_INCOMING, INCOMING];

/** A figure for each layer. */
export type Layers = [number, number, number, number, number];
export const CAUSE_OF_LAYER = ["startup", "startup", "replies", "incoming", "incoming"] as const satisfies Carried[];

const LASTING_PARTS = new Set<string>([
  STARTUP_PARTS.system,
  STARTUP_PARTS.tools,
  STARTUP_PARTS.unrecorded,
  STARTUP_PARTS.unseenEarlier,
]);

/** The system prompt and the tools are no lines of the conversation, so no compaction drops them. */
export function outlivesCompaction({ kind, type }: Pick<Item, "kind" | "type">): boolean {
  if (kind === "startup") return type === null || type.startsWith(STARTUP_PARTS.server) || LASTING_PARTS.has(type);
  return kind === "tool-definitions" ? type === null : type === CHANGED_SYSTEM_PROMPT;
}

/** Of all its tokens but its `replyTokens`. */
export function layerOf(item: Item): Layer {
  if (item.kind === "startup") return outlivesCompaction(item) ? LASTING_STARTUP : STARTUP;
  return outlivesCompaction(item) ? LASTING_INCOMING : INCOMING;
}

/** For a request whose items are not at hand, as in another session. */
export function layersOf(sizes: PromptSizes | null): Layers {
  return [sizes?.startup ?? 0, 0, sizes?.replies ?? 0, 0, sizes?.incoming ?? 0];
}

/** A prompt's tokens: all of them, and those that are left of the prompt before it. `items` are its new ones. */
export function heldBy(sizes: PromptSizes, items: readonly Item[], before: Layers): { all: Layers; old: Layers } {
  const added: Layers = [0, 0, 0, 0, 0];
  for (const item of items) {
    added[REPLIES] += item.replyTokens;
    added[layerOf(item)] += item.tokens - item.replyTokens;
  }
  const startup = sizes.startup - added[LASTING_STARTUP] - added[STARTUP];
  const incoming = sizes.incoming - added[LASTING_INCOMING] - added[INCOMING];
  // What outlives a compaction is the last to go.
  const lastingStartup = Math.min(startup, before[LASTING_STARTUP]);
  const lastingIncoming = Math.min(incoming, before[LASTING_INCOMING]);
  const replies = sizes.replies - added[REPLIES];
  const old: Layers = [lastingStartup, startup - lastingStartup, replies, lastingIncoming, incoming - lastingIncoming];
  return { all: LAYERS.map((layer) => old[layer] + added[layer]) as Layers, old };
}
