/** Measures what Claude reads again after a compaction, which a replay otherwise assumes. */

import { isMain } from "../../claude/query-source.js";
import type { Item, Profile } from "../../profile/profile.js";
import type { Reread } from "../../report/savings.js";
import { groupBy, sum } from "../../util/collections.js";

/** Null without a compaction. */
export function addedRereads(all: readonly Reread[]): Reread | null {
  const compactions = sum(all, (each) => each.compactions);
  return compactions > 0 ? { compactions, tokens: sum(all, ({ tokens }) => tokens) } : null;
}

/** After each compaction, the first Read of a file that the thread had read or written counts, up to what it had held. */
export function rereadOf({ requests, items }: Profile): Reread {
  const reread = { compactions: 0, tokens: 0 };
  const byRequest = groupBy(items ?? [], ({ request }) => request);
  const steps = [...requests.entries()].filter(
    ([, { parts, hasLines, agentId, source }]) => parts && hasLines && (agentId !== null || isMain(source)),
  );
  for (const thread of groupBy(steps, ([, { agentId }]) => agentId).values()) {
    const held = new Map<string, number>();
    let lost = new Map<string, number>();
    for (const [index, { parts, previous }] of thread) {
      for (const item of byRequest.get(index) ?? []) {
        const path = item.file?.path;
        if (path === undefined) continue;
        // What comes with the summary was asked for before it, or is the client's own choice.
        if (isRead(item) && !parts?.compaction) {
          reread.tokens += Math.min(item.tokens, lost.get(path) ?? 0);
          lost.delete(path);
        }
        held.set(path, item.file?.action === "write" ? Number.POSITIVE_INFINITY : (held.get(path) ?? 0) + item.tokens);
      }
      if (!parts?.compaction || previous === null) continue;
      reread.compactions++;
      lost = new Map(held);
    }
  }
  return reread;
}

function isRead({ kind, role, file }: Item): boolean {
  return kind === "result" && role === "incoming" && file?.action === "read";
}
