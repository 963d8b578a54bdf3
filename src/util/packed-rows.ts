/**
 * A list of like objects as plain JSON. Most fields of a request equal those of the one before it, so a row holds only
 * what has changed. That takes a fifth of the room, and of the time.
 */

import { onceEach } from "./searches.js";

export interface PackedRows {
  fields: string[];
  /** Row by row. Before each `MASK_BITS` fields, a number with a bit for each one that has changed, and then those. */
  values: unknown[];
  /** The objects of the fields that are packed too. Their values only say whether the row has one. */
  inner: Record<string, PackedRows>;
}

/** So that a mask is a small integer on every build of Node. */
const MASK_BITS = 30;

type Lists = Record<string, object[]>;

/** All rows must have the same fields. So must the objects in the fields that `nested` names, at any depth. */
export function packRows(rows: readonly object[], nested: readonly string[] = []): PackedRows {
  const fields = Object.keys(rows[0] ?? {});
  const lists: Lists = Object.fromEntries(fields.filter((name) => nested.includes(name)).map((name) => [name, []]));
  const values = packerOf(JSON.stringify([fields, Object.keys(lists)]))(rows, lists);
  const inner = Object.entries(lists).map(([name, objects]) => [name, packRows(objects, nested)]);
  return { fields, values, inner: Object.fromEntries(inner) };
}

export function unpackRows<T>({ fields, values, inner }: PackedRows): T[] {
  const lists = Object.entries(inner).map(([name, packed]) => [name, unpackRows(packed)]);
  return unpackerOf(JSON.stringify([fields, Object.keys(inner)]))(values, Object.fromEntries(lists)) as T[];
}

interface Field {
  /** As a string literal. */
  name: string;
  /** The variable that holds its latest value. */
  latest: string;
  bit: number;
  isNested: boolean;
}

function fieldsOf(shape: string): Field[] {
  const [names, nested]: [string[], string[]] = JSON.parse(shape);
  return names.map((name, place) => ({
    name: JSON.stringify(name),
    latest: `field${place}`,
    bit: 1 << (place % MASK_BITS),
    isNested: nested.includes(name),
  }));
}

// Code is made for each shape, since V8 is several times slower with `row[name]`, and only an object literal gives all
// rows one layout. The names are our own.
const packerOf = onceEach((shape: string) => {
  const fields = fieldsOf(shape);
  const steps = fields.map(
    ({ name, latest, bit, isNested }) => `
      ${bit === 1 ? "mask = values.push(0) - 1;" : ""}
      if (row[${name}] !== ${latest}) {
        ${latest} = row[${name}];
        values[mask] |= ${bit};
        values.push(${isNested ? `${latest} && lists[${name}].push(${latest}) > 0` : latest});
      }`,
  );
  // It starts with a null, so that V8 need not change the list's layout on the way.
  const code = `
    let ${[...fields.map(({ latest }) => latest), "mask"]};
    const values = [null];
    values.pop();
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index];
      ${steps.join("")}
    }
    return values;`;
  return new Function("rows", "lists", code) as (rows: readonly object[], lists: Lists) => unknown[];
});

const unpackerOf = onceEach((shape: string) => {
  const fields = fieldsOf(shape);
  const steps = fields.map(
    ({ name, latest, bit, isNested }) => `
      ${bit === 1 ? "mask = values[at++];" : ""}
      if (mask & ${bit}) ${latest} = values[at++] ${isNested ? `&& lists[${name}][${latest}Used++]` : ""};`,
  );
  const code = `
    let ${[...fields.flatMap(({ latest, isNested }) => (isNested ? [latest, `${latest}Used = 0`] : latest)), "mask"]};
    const rows = [];
    for (let at = 0; at < values.length; ) {
      ${steps.join("")}
      rows.push({${fields.map(({ name, latest }) => `${name}: ${latest}`)}});
    }
    return rows;`;
  return new Function("values", "lists", code) as (values: unknown[], lists: Lists) => unknown[];
});
