import { sum } from "../../../util/collections.js";
import type { CostedItem } from "../../context/items.js";

export function tokensOf(items: readonly CostedItem[]): number {
  return sum(items, ({ item }) => item.tokens);
}

/** The same file with the same content; null for what is not a read. */
export function readKey({ item: { file } }: CostedItem): string | null {
  return file?.action === "read" ? `${file.path}\n${file.fingerprint}` : null;
}

export function pathOf({ item }: CostedItem): string {
  return item.file?.path ?? "";
}
