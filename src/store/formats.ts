/** Our two kinds of SQLite files. A number in the header tells them from each other and from other programs'. */

export interface FileFormat {
  name: string;
  applicationId: number;
  /**
   * Step n takes a file from version n to n + 1, inside one transaction. A released step is never edited: add one.
   * What a step creates needs `store.` before its name, since the file is attached.
   */
  migrations: readonly string[];
  /** A file of this version or later is read as it is, and migrated only when it is written. Default: the current one. */
  oldestRead?: number;
}

/** "CCUS" and "CCUH". */
export const STORE_ID = 0x43435553;
export const HISTORY_ID = 0x43435548;
const ID_AT = 68;

export function applicationIdIn(header: Buffer): number {
  return header.length < ID_AT + 4 ? 0 : header.readInt32BE(ID_AT);
}
