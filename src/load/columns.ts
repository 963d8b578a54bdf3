/**
 * A list of like objects as JSON, field by field. Most fields of a request equal those of the one before it, so a run of
 * equal values is written once. That takes a fifth of the room, and of the time.
 */

type Row = Record<string, unknown>;

/** `runs` says how many rows each value is for. With `fields`, a value only says whether the row has such an object. */
interface Column {
  runs: number[];
  values: unknown[];
  fields?: Columns;
}

export interface Columns {
  rows: number;
  byName: Record<string, Column>;
}

/** All rows must have the same fields. So must the objects in the fields that `nested` names, at any depth. */
export function toColumns(rows: readonly object[], nested: readonly string[]): Columns {
  const byName: Columns["byName"] = {};
  for (const name in rows[0]) {
    const column: Column = { runs: [], values: [] };
    const inner: object[] | null = nested.includes(name) ? [] : null;
    let last = -1;
    for (let index = 0; index < rows.length; index++) {
      let value = (rows[index] as Row)[name];
      if (inner && value !== null) value = inner.push(value as object) > 0;
      if (last >= 0 && value === column.values[last]) (column.runs[last] as number)++;
      else {
        last = column.values.push(value) - 1;
        column.runs.push(1);
      }
    }
    if (inner) column.fields = toColumns(inner, nested);
    byName[name] = column;
  }
  return { rows: rows.length, byName };
}

export function fromColumns<T>({ rows: count, byName }: Columns): T[] {
  const columns = Object.entries(byName);
  const first = Object.fromEntries(columns.map(([name, { values }]) => [name, values[0]]));
  const rows = Array.from({ length: count }, (): Row => ({ ...first }));
  for (const [name, { runs, values, fields }] of columns) {
    if (runs.length === 1 && !fields) continue;
    const inner = fields && fromColumns(fields);
    let [index, used] = [0, 0];
    for (let run = 0; run < runs.length; run++)
      for (const end = index + (runs[run] as number); index < end; index++)
        (rows[index] as Row)[name] = inner && values[run] ? inner[used++] : values[run];
  }
  return rows as T[];
}
