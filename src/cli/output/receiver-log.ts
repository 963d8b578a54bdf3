import { plural } from "../../report/format.js";
import type { RefusalReason } from "../../report/receiver.js";
import { MINUTE } from "../../util/calendar.js";
import { getOrAdd } from "../../util/collections.js";

export function withTime(message: string): string {
  return `${new Date().toISOString().slice(0, 19)}Z ${message}`;
}

interface Repeats {
  /** Since the last line. */
  count: number;
  total: number;
  line(count: number, total: number): string;
  timer?: NodeJS.Timeout | undefined;
}

/** A problem is written at once. Its repeats are counted, and written as one line a minute, so no sender floods the log. */
export class ReceiverLog {
  private readonly repeats = new Map<string, Repeats>();

  constructor(private readonly write: (line: string) => void) {}

  note(message: string): void {
    this.write(withTime(message));
  }

  problem(message: string): void {
    this.add(message, (count) => (count > 1 ? `${message} (${count} times)` : message));
  }

  refusal(reason: RefusalReason, message: string): void {
    this.add(reason, (count, total) => `refused ${plural(count, "request")} (${reason}, ${total} in all): ${message}`);
  }

  /** Writes the repeats that are still waiting. */
  close(): void {
    for (const repeats of this.repeats.values()) {
      this.flush(repeats);
      clearTimeout(repeats.timer);
    }
  }

  private add(key: string, line: Repeats["line"]): void {
    const repeats = getOrAdd(this.repeats, key, (): Repeats => ({ count: 0, total: 0, line }));
    repeats.line = line;
    repeats.count++;
    repeats.total++;
    if (!repeats.timer) this.flush(repeats);
  }

  private flush(repeats: Repeats): void {
    clearTimeout(repeats.timer);
    repeats.timer = undefined;
    if (repeats.count === 0) return;
    this.note(`warning: ${repeats.line(repeats.count, repeats.total)}`);
    repeats.count = 0;
    repeats.timer = setTimeout(() => this.flush(repeats), MINUTE).unref();
  }
}
