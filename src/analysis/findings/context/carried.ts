import { type Basis, weakest } from "../../../claude/usage.js";
import { sum, sumIfKnown } from "../../../util/collections.js";
import type { CostedItem } from "../../context/items.js";
import type { Evidence } from "../rule.js";

/** What these results added, and all that carrying them cost. */
export function costOfAll(results: CostedItem[]): Pick<Evidence, "savingUsd" | "basis"> & { tokens: number } {
  return {
    tokens: sum(results, (result) => result.item.tokens),
    savingUsd: sumIfKnown(results, (result) => result.costUsd),
    basis:
      results.reduce<Basis | null>((basis, result) => weakest(basis, result.basis ?? "estimated"), null) ?? "estimated",
  };
}

/** The same file with the same content; null for what is not a read. */
export function readKey({ item: { file } }: CostedItem): string | null {
  return file?.action === "read" ? `${file.path}\n${file.fingerprint}` : null;
}

export function pathOf({ item }: CostedItem): string {
  return item.file?.path ?? "";
}
