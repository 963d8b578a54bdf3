/** Work with its rows as text, so that a plan's memory does not grow with the requests. */

import { packRows, unpackRows } from "../../util/packed-rows.js";
import type { Outline, Row, Work } from "./work.js";

export interface ClosedWork {
  outline: Outline;
  packedRows(): string;
}

/** About 25 MB. With more in all, only the latest session's rows stay open. */
const MOST_OPEN_STEPS = 100_000;

export function closedWork({ rows, ...outline }: Work): ClosedWork {
  const text = JSON.stringify(packRows(rows));
  return { outline, packedRows: () => text };
}

export class OpenRows {
  private readonly open = new Map<ClosedWork, Row[]>();

  /** `steps` are those of all sessions. */
  constructor(private readonly steps: number) {}

  of(work: ClosedWork): Row[] {
    const known = this.open.get(work);
    if (known) return known;
    if (this.steps > MOST_OPEN_STEPS) this.open.clear();
    const rows = unpackRows<Row>(JSON.parse(work.packedRows()));
    this.open.set(work, rows);
    return rows;
  }
}
