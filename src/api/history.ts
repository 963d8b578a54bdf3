import { existsSync } from "node:fs";
import { totalsOf } from "../analysis/cost/summary.js";
import { scopeOf } from "../analysis/sums/overview.js";
import { PriceTable } from "../claude/prices.js";
import { buildProfiles } from "../ledger/build.js";
import { clearCache } from "../load/cache.js";
import { loadProfiles } from "../load/load.js";
import { refuseEmptySession } from "../profile/select.js";
import { listWarnings } from "../profile/warnings.js";
import { type Forgetting, forget } from "../sources/history/forget.js";
import { type Environment, locationsFor, withHome } from "../sources/locations.js";
import { HistoryFile } from "../store/history-file.js";
import { ALL_TIME, Calendar } from "../util/calendar.js";
import { fileProblem, UserError } from "../util/errors.js";
import type { ForgetOptions, ForgetResult, HistoryOptions, HistoryReport } from "./options.js";

export async function describeHistory({ timezone, env = process.env }: HistoryOptions): Promise<HistoryReport> {
  const calendar = new Calendar(timezone);
  const history = new HistoryFile(locationsFor(env).historyFile);
  const { path } = history;
  const kept = history.exists ? await naming(path, () => history.read((records) => records.folders())) : [];
  const wanted = { period: ALL_TIME, prices: new PriceTable(), depth: "summary" } as const;
  const profiles = history.exists
    ? (await loadProfiles([path], wanted, { env, cache: false, discover: false })).profiles
    : buildProfiles([], wanted);
  const totals = totalsOf(profiles);
  const { sessions, from, to } = scopeOf(profiles, totals, { calendar, period: ALL_TIME });
  const warnings = listWarnings(profiles.warnings).filter(({ code }) => code === "history-unread");
  const folders = kept.map(({ path: folder, records }) => {
    const files = [...new Set(records.map(({ file }) => `${folder}/${file}`))];
    return { path: folder, files: files.length, goneFiles: files.filter((each) => !isThere(each, env)).length };
  });
  const bytes = history.size;
  return { schemaVersion: 1, path, bytes, sessions, from, to, totals: totals.sums.account(), folders, warnings };
}

export async function forgetSessions(options: ForgetOptions): Promise<ForgetResult> {
  const { env = process.env } = options;
  const what = forgettingOf(options);
  const before = await describeHistory(options);
  const history = new HistoryFile(before.path);
  if (!history.exists && "session" in what) throw new UserError(`${before.path}: there is no history yet.`);
  const changed = history.exists ? await naming(before.path, () => forget(history, what)) : [];
  // It has ids, titles and paths too.
  clearCache(locationsFor(env).cacheFolder);
  const after = await describeHistory(options);
  return {
    ...after,
    forgottenSessions: Math.max(0, before.sessions - after.sessions),
    filesStillThere: changed.filter((file) => isThere(file, env)).length,
  };
}

function forgettingOf({ session, before, all, timezone }: ForgetOptions): Forgetting {
  if ([session !== undefined, before !== undefined, all].filter(Boolean).length !== 1)
    throw new UserError("say what to forget with one of --session ID, --before DAY and --all.");
  refuseEmptySession(session);
  if (before !== undefined) return { before: new Calendar(timezone).bound("--before", before, Date.now()) };
  return session === undefined ? { all: true } : { session };
}

function isThere(file: string, env: Environment): boolean {
  return existsSync(withHome(file, env));
}

async function naming<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new UserError(`${path}: ${fileProblem(error)}`);
  }
}
