import { existsSync } from "node:fs";
import { type Warning, warning } from "../facts/warnings.js";
import { FactsReader } from "../jobs/facts-reader.js";
import { type JobOptions, withPool } from "../jobs/read.js";
import { FileFinder } from "../sources/find-files.js";
import { HistoryKeeper } from "../sources/history/keeper.js";
import { locationsFor } from "../sources/locations.js";
import type { Source } from "../sources/source.js";
import { UserError } from "../util/errors.js";

/** Brings the history up to date, and opens no file that it has already. Resolves to the warnings. */
export async function saveHistory(options: JobOptions): Promise<Warning[]> {
  const { env = process.env, cwd = process.cwd() } = options;
  const { claudeFolders, historyFile } = locationsFor(env);
  if (!claudeFolders.some((folder) => existsSync(folder)))
    throw new UserError(`there is no folder ${claudeFolders.join(" or ")}. Set CLAUDE_CONFIG_DIR.`);
  const warnings: Warning[] = [];
  const finder = new FileFinder(cwd, warnings);
  finder.addClaudeFolders(claudeFolders);
  const history = await HistoryKeeper.open(env, warnings);
  await history.verify();
  const lacking = [...finder.files.values()].filter((file) => history.lacks(file));
  const sources = lacking.map((file): Source => ({ ...file, use: "history", keep: true }));
  const read = await withPool(null, options, warnings, (pool) =>
    new FactsReader(pool, null).read(sources, history.keep),
  );
  if (await history.save()) options.onHistoryStarted?.(historyFile);
  const fault = warnings.find(({ code }) => code.startsWith("history-"));
  if (fault) throw new UserError(`${fault.file}: ${fault.message}`);
  for (const [{ shownAs }, result] of read)
    if (result.kind === "failed" && !result.vanished)
      warnings.push(warning("unreadable-file", { file: shownAs, detail: result.problem }));
  return warnings;
}
