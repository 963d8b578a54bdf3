import { type Warning, warning } from "../facts/warnings.js";
import { FactsReader } from "../load/facts-reader.js";
import { type JobOptions, withPool } from "../load/read.js";
import { FileFinder } from "../sources/find-files.js";
import { HistoryKeeper } from "../sources/history/keeper.js";
import { locationsFor } from "../sources/locations.js";
import type { Source } from "../sources/source.js";
import { UserError } from "../util/errors.js";

/** Brings the history up to date, and opens no file that it has already. Resolves to the warnings. */
export async function saveHistory(options: JobOptions): Promise<Warning[]> {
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
  const read = await withPool(null, options, warnings, (pool) =>
    new FactsReader(pool, null).read(sources, history.keep),
  );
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
