import type { BatchEvent } from "../facts/events.js";
import { getOrAdd } from "../util/collections.js";

/** Notes which `event.sequence` numbers came together, of all events and not only those that are kept. */
export class BatchNumbers {
  private readonly bySession = new Map<string, { batch: BatchEvent; numbers: Set<number> }>();

  /** `kind` is null for an event that is kept. */
  add(sessionId: string, sequence: number, time: number, kind: "prompt" | "other" | null): void {
    const { batch, numbers } = getOrAdd(this.bySession, sessionId, () => ({
      batch: newBatch(sessionId, sequence, time),
      numbers: new Set<number>(),
    }));
    const end = Math.max(batch.time + batch.durationMs, time);
    batch.time = Math.min(batch.time, time);
    batch.durationMs = end - batch.time;
    batch.sequence = Math.min(batch.sequence, sequence);
    batch.last = Math.max(batch.last, sequence);
    batch.hasGaps = numbers.add(sequence).size <= batch.last - batch.sequence;
    batch.hasPrompt ||= kind === "prompt";
    batch.hasOthers ||= kind === "other";
  }

  /** One for each session since the last call. */
  close(): BatchEvent[] {
    const batches = [...this.bySession.values()].map(({ batch }) => batch);
    this.bySession.clear();
    return batches;
  }
}

function newBatch(sessionId: string, sequence: number, time: number): BatchEvent {
  const common = { sessionId, time, sequence, agentId: null, requestId: null };
  return {
    name: "batch",
    ...common,
    durationMs: 0,
    last: sequence,
    hasGaps: false,
    hasPrompt: false,
    hasOthers: false,
  };
}
