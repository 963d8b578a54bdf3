/** Measures what Claude reads again after a compaction, which a replay otherwise assumes. */

import type { Item, Profile } from "../../profile/profile.js";
import type { Reread } from "../../report/savings.js";
import { groupBy, sum } from "../../util/collections.js";
import { sliceBetween } from "../../util/searches.js";
import { isOfThread } from "../context/carrying.js";

/** The requests on each side of a compaction that are looked at. */
const SPAN = 20;

/** A Read of a file that its thread had read or written before. It counts up to the tokens that the thread had held. */
interface Repeat {
  step: number;
  /** The step at which the thread last met the file. */
  lastMet: number;
  tokens: number;
}

/** Null without a compaction. */
export function addedRereads(all: readonly Reread[]): Reread | null {
  const compactions = sum(all, (each) => each.compactions);
  return compactions > 0
    ? {
        compactions,
        tokens: Math.max(
          0,
          sum(all, ({ tokens }) => tokens),
        ),
      }
    : null;
}

/** Claude reads files again anyway. So what it did just before each compaction is taken off, which can leave less than 0. */
export function rereadOf({ requests, items }: Profile): Reread {
  const reread = { compactions: 0, tokens: 0 };
  const byRequest = groupBy(items ?? [], ({ request }) => request);
  const steps = [...requests.entries()].filter(([, request]) => request.hasLines && isOfThread(request));
  for (const thread of groupBy(steps, ([, { agentId }]) => agentId).values()) {
    const repeats = repeatsOf(thread.map(([index]) => byRequest.get(index) ?? []));
    const firstAfter = (step: number, span: number): number =>
      sum(
        sliceBetween(repeats, (each) => each.step, step + 1, step + span),
        ({ lastMet, tokens }) => (lastMet <= step ? tokens : 0),
      );
    const places = thread.flatMap(([, { parts, previous }], step) =>
      parts?.compaction && previous !== null ? step : [],
    );
    for (const [number, step] of places.entries()) {
      const after = Math.min(SPAN, (places[number + 1] ?? thread.length - 1) - step);
      // The requests that follow the compaction before this one show no habit.
      const before = Math.max(0, Math.min(after, step - (places[number - 1] ?? -SPAN) - SPAN));
      reread.compactions++;
      reread.tokens += firstAfter(step, after) - firstAfter(step - before, before);
    }
  }
  return reread;
}

function repeatsOf(steps: readonly Item[][]): Repeat[] {
  const met = new Map<string, { step: number; tokens: number }>();
  const repeats: Repeat[] = [];
  for (const [step, items] of steps.entries())
    for (const item of items) {
      if (!item.file) continue;
      const last = met.get(item.file.path);
      if (last && isRead(item)) repeats.push({ step, lastMet: last.step, tokens: Math.min(item.tokens, last.tokens) });
      const tokens = item.file.action === "write" ? Number.POSITIVE_INFINITY : (last?.tokens ?? 0) + item.tokens;
      met.set(item.file.path, { step, tokens });
    }
  return repeats;
}

function isRead({ kind, role, file }: Item): boolean {
  return kind === "result" && role === "incoming" && file?.action === "read";
}
