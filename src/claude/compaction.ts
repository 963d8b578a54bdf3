/** How the client compacts a full context. docs/methods.md says how a replay uses these figures. */

import type { ModelId } from "./model-id.js";

/** The client compacts this far below the window. */
export const WINDOW_MARGIN = 33_000;
/** It ignores a smaller setting. */
export const SMALLEST_WINDOW = 100_000;
export const LARGEST_WINDOW = 1_000_000;
/** From `RELEASE.defaultWindow` on. Before that, the model's limit was the window. */
export const DEFAULT_WINDOW = 400_000;
export const SMALL_LIMIT = 200_000;
/** What a compaction's request adds to the context, to ask for the summary. */
export const INSTRUCTION_TOKENS = 1440;
/** The tools and the system prompt stay in the cache. They are about this much of a start-up. */
export const CACHED_STARTUP_SHARE = 0.55;

/** Older models have the large limit only with `[1m]`, which no input shows. A prompt near the small one does. */
export function contextLimitOf({ generation }: ModelId, largestPrompt = 0): number {
  return (generation ?? 0) >= 4.7 || largestPrompt > SMALL_LIMIT * 0.95 ? LARGEST_WINDOW : SMALL_LIMIT;
}
