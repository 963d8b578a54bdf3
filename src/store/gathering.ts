/** Each write opens the store and waits for the disk, so batches that arrive together share one. */

import { concat } from "../util/collections.js";

/** For the next batch, while there are fewer than last time. */
const WAIT_MS = 3;

interface Group<Item> {
  batches: Item[][];
  written: Promise<void>;
  start(): void;
}

export class Gathering<Item> {
  private group: Group<Item> | null = null;
  private timer: NodeJS.Timeout | undefined;
  /** How many batches the last write had. A lone sender never waits. */
  private usual = 1;

  constructor(private readonly write: (items: Item[]) => Promise<void>) {}

  /** Settles as the write of its group does. */
  add(batch: Item[]): Promise<void> {
    this.group ??= this.newGroup();
    const { batches, written, start } = this.group;
    clearTimeout(this.timer);
    if (batches.push(batch) >= this.usual) setImmediate(start);
    else this.timer = setTimeout(start, WAIT_MS);
    return written;
  }

  private newGroup(): Group<Item> {
    const batches: Item[][] = [];
    let start = (): void => {};
    const written = new Promise<void>((resolve) => {
      start = resolve;
    }).then(() => {
      [this.group, this.usual] = [null, batches.length];
      return this.write(concat(batches));
    });
    return { batches, written, start };
  }
}
