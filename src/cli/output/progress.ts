import type { Output } from "../host.js";

const QUIET_MS = 1000;
const FRAME_MS = 100;
const BAR_CELLS = 30;
const CLEAR_LINE = "\r\x1b[K";

/** A bar for work that lasts over a second. Only a terminal gets it. */
export class Progress {
  private nextFrame: number;
  private shown = false;

  constructor(
    private readonly stream: Output,
    private readonly label: string,
    private readonly now: () => number = Date.now,
  ) {
    this.nextFrame = now() + QUIET_MS;
  }

  update(done: number, total: number): void {
    if (!this.stream.isTTY || total <= 0 || this.now() < this.nextFrame) return;
    this.nextFrame = this.now() + FRAME_MS;
    this.shown = true;
    const fraction = Math.min(1, done / total);
    const bar = "█".repeat(Math.round(fraction * BAR_CELLS)).padEnd(BAR_CELLS, "░");
    this.stream.write(`${CLEAR_LINE}${this.label} ${bar} ${Math.floor(fraction * 100)}%`);
  }

  clear(): void {
    if (this.shown) this.stream.write(CLEAR_LINE);
    this.shown = false;
  }
}
