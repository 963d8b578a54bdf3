import { existsSync } from "node:fs";
import { type Warning, warning } from "../../facts/warnings.js";
import { UserError } from "../../util/errors.js";
import { FileFinder } from "../find-files.js";
import type { InputOptions } from "../inputs.js";
import { locationsFor } from "../locations.js";
import { readFiles } from "../parallel.js";
import { HistoryKeeper } from "./keeper.js";

/** Brings the history up to date, and opens no file that it has already. Resolves to the warnings. */
export async function saveHistory(options: InputOptions): Promise<Warning[]> {
  const { env = process.env, cwd = process.cwd() } = options;
  const { claudeFolders, historyFile } = locationsFor(env);
  if (!claudeFolders.some((folder) => existsSync(folder)))
    throw new UserError(`there is no folder ${claudeFolders.join(" or ")}. Set CLAUDE_CONFIG_DIR.`);
  const warnings: Warning[] = [];
  const finder = new FileFinder(cwd, warnings);
  finder.addClaudeFolders(claudeFolders);
  const history = await HistoryKeeper.open(env, warnings);
  await history.verify();
  const files = [...finder.files.values()].filter((file) => history.lacks(file));
  const read = await readFiles(files, { detail: false, keepAttributes: [] }, { ...options, cache: null, warnings });
  if (await history.keep(read)) options.onHistoryStarted?.(historyFile);
  const fault = warnings.find(({ code }) => code.startsWith("history-"));
  if (fault) throw new UserError(`${fault.file}: ${fault.message}`);
  for (const [{ shownAs }, result] of read)
    if (result.kind === "failed" && !result.vanished)
      warnings.push(warning("unreadable-file", { file: shownAs, detail: result.problem }));
  return warnings;
}
