/**
 * A list of like objects as JSON, field by field. Most fields of a request equal those of the one before it, so a run of
 * equal values is written once. That takes a fifth of the room, and of the time.
 */

import { onceEach } from "./searches.js";

/**
 * `repeats` has two numbers for each value that is for more than one row: its place in `values`, and how many more rows.
 * With `fields`, a value only says whether the row has such an object.
 */
interface Column {
  values: unknown[];
  repeats: number[];
  fields?: Columns;
}

export interface Columns {
  rows: number;
  byName: Record<string, Column>;
}

/** A function for each field, since V8 is several times slower with `row[name]`. */
const readerOf = onceEach(
  (name: string) => new Function("row", `return row[${JSON.stringify(name)}]`) as (row: object) => unknown,
);

/** All rows must have the same fields. So must the objects in the fields that `nested` names, at any depth. */
export function toColumns(rows: readonly object[], nested: readonly string[]): Columns {
  const byName: Columns["byName"] = {};
  for (const name in rows[0]) {
    const read = readerOf(name);
    if (nested.includes(name)) {
      const inner = rows.map(read).filter((value) => value !== null) as object[];
      byName[name] = columnOf(rows, (row) => (read(row) === null ? null : true));
      byName[name].fields = toColumns(inner, nested);
    } else byName[name] = columnOf(rows, read);
  }
  return { rows: rows.length, byName };
}

function columnOf(rows: readonly object[], read: (row: object) => unknown): Column {
  // It starts with a null, so that V8 gives the lists of all fields one layout.
  const values: unknown[] = [null];
  values.pop();
  const repeats: number[] = [];
  for (let index = 0; index < rows.length; ) {
    const value = read(rows[index] as object);
    const first = index++;
    while (index < rows.length && read(rows[index] as object) === value) index++;
    if (index - first > 1) repeats.push(values.length, index - first - 1);
    values.push(value);
  }
  return { values, repeats };
}

/** Only an object literal gives all rows one layout, which keeps the reports' loops fast. */
const makerOf = onceEach((namesAsJson: string) => {
  const names: string[] = JSON.parse(namesAsJson);
  const fields = names.map((name, place) => `${JSON.stringify(name)}: lists[${place}][index]`);
  return new Function("lists", "index", `return {${fields}}`) as (lists: unknown[][], index: number) => unknown;
});

export function fromColumns<T>({ rows, byName }: Columns): T[] {
  const make = makerOf(JSON.stringify(Object.keys(byName)));
  const lists = Object.values(byName).map((column) => listOf(column, rows));
  return Array.from({ length: rows }, (_, index) => make(lists, index) as T);
}

/** With a value for each row. */
function listOf({ values, repeats, fields }: Column, rows: number): unknown[] {
  const list = new Array<unknown>(rows).fill(null);
  const inner = fields && fromColumns(fields);
  let [index, used, repeat] = [0, 0, 0];
  for (let place = 0; place < values.length; place++) {
    let end = index + 1;
    if (repeats[repeat] === place) {
      end += repeats[repeat + 1] as number;
      repeat += 2;
    }
    for (; index < end; index++) list[index] = inner && values[place] ? inner[used++] : values[place];
  }
  return list;
}
