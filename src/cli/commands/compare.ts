import { runComparison, runComparisonAt } from "../../api/compare.js";
import type { Warning } from "../../facts/warnings.js";
import { compareView } from "../../render/views/compare.js";
import { groupBy } from "../../util/collections.js";
import { UserError } from "../../util/errors.js";
import { type ReadingFlags, reading } from "../flags.js";
import { EXIT, type Host } from "../host.js";
import { present } from "../output/present.js";

export interface CompareFlags extends ReadingFlags {
  at?: string;
  input?: string[];
}

export async function compareCommand(host: Host, sides: (string | undefined)[], flags: CompareFlags): Promise<number> {
  const [before, after] = sides;
  const { at, input: inputs } = flags;
  const { comparison, files, paths } = await reading(host, flags, (options) => {
    if (at !== undefined && before === undefined) return runComparisonAt(at, { ...options, inputs });
    if (at !== undefined)
      throw new UserError("--at makes both periods, so it takes no sides. Name paths with --input.");
    if (before !== undefined && after !== undefined) return runComparison(before, after, { ...options, inputs });
    throw new UserError(
      "give two sides, such as 2026-12-01..2026-12-07 2026-12-08..2026-12-14 or before.log after.log, or give --at DAY.",
    );
  });
  const labels = paths.map((path, side) =>
    path && flags.redact ? `the ${side === 0 ? "first" : "second"} input` : path,
  );
  await present(host, flags, {
    json: comparison,
    view: async (options) => compareView(comparison, labels, options),
    sheet: (sheets) => sheets.comparisonSheet(comparison),
    warnings: sharedOnce(comparison.warnings),
    files,
  });
  return EXIT.done;
}

/** A warning that both sides have is said once, without a side's name or count. */
function sharedOnce(warnings: Warning[]): Warning[] {
  const bare = ({ message }: Warning): string => message.replace(/^(?:Before|After): /, "");
  return [...groupBy(warnings, (each) => `${each.file} ${bare(each)}`).values()].flatMap((alike) => {
    const [first] = alike as [Warning];
    const isShared = alike.some(({ message }) => message !== first.message);
    return isShared ? { ...first, message: bare(first), count: undefined } : alike;
  });
}
