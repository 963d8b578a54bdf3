/** Work with its rows as text, so that a plan's memory does not grow with the requests. */

import { fromColumns, toColumns } from "../../util/columns.js";
import type { Outline, Row, Work } from "./work.js";

export interface ClosedWork extends Outline {
  packedRows(): string;
}

/** About 25 MB. With more in all, only the latest session's rows stay open. */
const MOST_OPEN_STEPS = 100_000;

export function packWork({ rows, ...outline }: Work): { outline: Outline; packedRows: string } {
  return { outline, packedRows: JSON.stringify(toColumns(rows, [])) };
}

export function closedWork(work: Work): ClosedWork {
  const { outline, packedRows } = packWork(work);
  return { ...outline, packedRows: () => packedRows };
}

export class OpenRows {
  private readonly open = new Map<ClosedWork, Row[]>();

  /** `steps` are those of all sessions. */
  constructor(private readonly steps: number) {}

  of(work: ClosedWork): Row[] {
    const known = this.open.get(work);
    if (known) return known;
    if (this.steps > MOST_OPEN_STEPS) this.open.clear();
    const rows = fromColumns<Row>(JSON.parse(work.packedRows()));
    this.open.set(work, rows);
    return rows;
  }
}
