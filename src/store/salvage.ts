/**
 * Reads the rows of a damaged SQLite file from its pages, without the pages that lead to them.
 * The layout is that of sqlite.org/fileformat.html.
 */

type Value = string | number | null;

export interface LooseRows {
  /** Of any table. */
  rows: { id: number; values: Value[] }[];
  /** Of any index: its columns, and then the row's id. */
  indexed: Value[][];
}

const USUAL_PAGE_BYTES = 4096;
const [INDEX_LEAF, TABLE_LEAF, INDEX_BRANCH] = [0x0a, 0x0d, 0x02];
const INTEGER_BYTES = [0, 1, 2, 3, 4, 6, 8];

export function looseRows(file: Buffer): LooseRows {
  const hasHeader = file.toString("latin1", 0, 15) === "SQLite format 3";
  const size = (hasHeader && file.readUInt16BE(16) >= 512 && file.readUInt16BE(16)) || USUAL_PAGE_BYTES;
  const pageAt = (number: number): Buffer => file.subarray((number - 1) * size, number * size);
  const free = freePages(hasHeader ? file.readUInt32BE(32) : 0, pageAt);
  const found: LooseRows = { rows: [], indexed: [] };
  for (let number = 2; number * size <= file.length; number++) {
    const page = pageAt(number);
    const kind = page[0] as number;
    if (free.has(number) || ![INDEX_LEAF, TABLE_LEAF, INDEX_BRANCH].includes(kind)) continue;
    const [header, pointer] = kind === INDEX_BRANCH ? [12, 4] : [8, 0];
    for (let cell = 0; cell < Math.min(page.readUInt16BE(3), size / 4); cell++)
      unlessDamaged(() => {
        const cursor = { at: page.readUInt16BE(header + cell * 2) + pointer };
        const length = varint(page, cursor);
        const id = kind === TABLE_LEAF ? varint(page, cursor) : null;
        const values = valuesOf(payloadOf(page, cursor.at, Math.min(length, file.length), id !== null, pageAt));
        if (id === null) found.indexed.push(values);
        else found.rows.push({ id, values });
      });
  }
  return found;
}

/** Damage shows as a read outside a page. */
function unlessDamaged(read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}

/** They can still hold rows that were deleted. */
function freePages(first: number, pageAt: (number: number) => Buffer): Set<number> {
  const free = new Set<number>();
  unlessDamaged(() => {
    for (let trunk = first; trunk > 0 && !free.has(trunk); trunk = pageAt(trunk).readUInt32BE(0)) {
      const page = pageAt(trunk);
      free.add(trunk);
      for (let leaf = 0; leaf < page.readUInt32BE(4); leaf++) free.add(page.readUInt32BE(8 + leaf * 4));
    }
  });
  return free;
}

function varint(bytes: Buffer, cursor: { at: number }): number {
  for (let value = 0; ; ) {
    const byte = bytes.readUInt8(cursor.at++);
    value = value * 128 + (byte & 0x7f);
    if (byte < 0x80) return value;
  }
}

/** What does not fit the cell is in a chain of further pages. A broken chain gives a short result. */
function payloadOf(page: Buffer, at: number, length: number, isRow: boolean, pageAt: (n: number) => Buffer): Buffer {
  const size = page.length;
  const [least, most] = [32, 64].map((part) => Math.floor(((size - 12) * part) / 255) - 23) as [number, number];
  const room = isRow ? size - 35 : most;
  if (length <= room) return page.subarray(at, at + length);
  const rest = least + ((length - least) % (size - 4));
  const own = rest <= room ? rest : least;
  const parts = [page.subarray(at, at + own)];
  let next = pageAt(page.readUInt32BE(at + own));
  for (let left = length - own; left > 0 && next.length === size; left -= size - 4) {
    parts.push(next.subarray(4, 4 + left));
    next = pageAt(next.readUInt32BE(0));
  }
  return Buffer.concat(parts);
}

/** Our tables have only texts and whole numbers. */
function valuesOf(payload: Buffer): Value[] {
  const cursor = { at: 0 };
  const headerEnd = varint(payload, cursor);
  const values: Value[] = [];
  for (let at = headerEnd; cursor.at < headerEnd; ) {
    const type = varint(payload, cursor);
    const length = type >= 12 ? Math.floor((type - 12) / 2) : (INTEGER_BYTES[type] ?? 0);
    if (type >= 12) values.push(payload.toString("utf8", at, at + length));
    else if (length > 0) values.push(length === 8 ? Number(payload.readBigInt64BE(at)) : payload.readIntBE(at, length));
    else values.push(type === 8 || type === 9 ? type - 8 : null);
    at += length;
  }
  return values;
}
