import { PriceTable } from "../claude/prices.js";
import { type Warning, warning } from "../facts/warnings.js";
import { FamilyReader } from "../load/family-reader.js";
import type { Setup } from "../load/job.js";
import type { LoadOptions } from "../load/load.js";
import { Pool } from "../load/pool.js";
import { Spool } from "../load/spool.js";
import { FileFinder } from "../sources/find-files.js";
import { HistoryKeeper } from "../sources/history/keeper.js";
import { locationsFor } from "../sources/locations.js";
import { readOptionsOf } from "../sources/reader.js";
import type { Source } from "../sources/source.js";
import { UserError } from "../util/errors.js";

/** Brings the history up to date, and opens no file that it has already. Resolves to the warnings. */
export async function saveHistory(options: LoadOptions): Promise<Warning[]> {
  const { env = process.env, cwd = process.cwd() } = options;
  const { claudeFolders, historyFile } = locationsFor(env);
  const warnings: Warning[] = [];
  const finder = new FileFinder(cwd, warnings);
  finder.addClaudeFolders(claudeFolders);
  const found = [...finder.files.values()];
  const history = await HistoryKeeper.open(env, found, true, warnings);
  await history.verify();
  const lacking = found.filter((file) => history.lacks(file));
  const sources = lacking.map((file): Source => ({ ...file, use: "history", keep: true }));
  const setup: Setup = {
    read: readOptionsOf({}),
    prices: new PriceTable().fingerprint,
    depth: "summary",
    cache: null,
  };
  const pool = new Pool(setup, options, warnings);
  const read = await new FamilyReader(pool, null, new Spool(), warnings)
    .read(sources, history.keep)
    .finally(() => pool.close());
  if (await history.save()) options.onHistoryStarted?.(historyFile);
  const fault = warnings.find(({ code }) => code.startsWith("history-"));
  if (fault) throw new UserError(`${fault.file}: ${fault.message}`);
  for (const [{ shownAs }, result] of read)
    if (result.kind === "failed" && !result.vanished)
      warnings.push(warning("unreadable-file", { file: shownAs, detail: result.problem }));
  const isKept = lacking.length < found.length || read.some(([, { kind }]) => kind === "facts");
  if (isKept) return warnings;
  const [cause] = warnings;
  throw new UserError(
    cause
      ? `nothing was saved. ${cause.file}: ${cause.message}`
      : `nothing was saved, since ${claudeFolders.join(" or ")} has no transcripts. If Claude Code uses another folder, set CLAUDE_CONFIG_DIR here too.`,
  );
}
