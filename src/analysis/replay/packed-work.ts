/** Work with its rows as text, so that a plan's memory does not grow with the requests. */

import { packRows, unpackRows } from "../../util/packed-rows.js";
import type { Outline, Row, Work } from "./work.js";

export interface ClosedWork {
  outline: Outline;
  packedRows(): string;
}

/** About 25 MB. */
const MOST_OPEN_ROWS = 100_000;

export function closedWork({ rows, ...outline }: Work): ClosedWork {
  const text = JSON.stringify(packRows(rows));
  return { outline, packedRows: () => text };
}

/** Keeps the rows of the first sessions open, and those of the latest. */
export class OpenRows {
  private readonly open = new Map<ClosedWork, Row[]>();
  private latest: { work: ClosedWork; rows: Row[] } | undefined;
  private room = MOST_OPEN_ROWS;

  of(work: ClosedWork): Row[] {
    const known = this.latest?.work === work ? this.latest.rows : this.open.get(work);
    if (known) return known;
    const rows = unpackRows<Row>(JSON.parse(work.packedRows()));
    this.room -= rows.length;
    if (this.room >= 0) this.open.set(work, rows);
    else this.latest = { work, rows };
    return rows;
  }
}
