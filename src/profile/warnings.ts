/** Warnings know their sessions, so that a report has only those about what was selected. */

import { type Warning, type WarningKey, Warnings } from "../facts/warnings.js";
import { compareText, groupBy, sum } from "../util/collections.js";

export type SessionWarning =
  /** `sessionKeys` is empty if it can concern any session. */
  | { readonly warning: Warning; readonly sessionKeys: readonly string[] }
  /** About one session's figures. A report counts these. */
  | { readonly key: WarningKey; readonly sessionKeys: readonly [string]; readonly count?: number };

/** The slices of one file get one warning of each kind. */
export function listWarnings(warnings: readonly SessionWarning[]): Warning[] {
  const counted = new Warnings();
  for (const each of warnings) if ("key" in each) counted.add(each.key, each.count);
  const worded = warnings.flatMap((each) => ("warning" in each ? [each.warning] : []));
  // Families come in any order.
  worded.sort((a, b) => compareText(a.file ?? null, b.file ?? null));
  const alike = groupBy(worded, (each) => (each.file && each.count ? `${each.message} ${each.file}` : each));
  const added = [...alike.values()].map(([first, ...more]) =>
    more.length > 0 ? { ...first, count: sum([first, ...more], (each) => each?.count) } : first,
  );
  return [...(added as Warning[]), ...counted.list()];
}
