import { type ContextReportOf, contextReportOf, type Keeping } from "../analysis/context/report.js";
import type { ContextSubject } from "../analysis/context/session.js";
import { summaryOf } from "../analysis/cost/summary.js";
import { nameOf } from "../facts/detail.js";
import type { Loaded } from "../load/load.js";
import type { ContextReport, ContextSession, ItemReport, PromptReport } from "../report/context-report.js";
import { costliestItems, costliestPrompts, SCREEN_ROWS, shortSession } from "../report/short-context.js";
import { ALL_TIME } from "../util/calendar.js";
import { groupBy, maxBy } from "../util/collections.js";
import type { ContextOptions } from "./options.js";
import { type ProfileOptions, readProfiles } from "./profiles.js";

type Options = ContextOptions & Pick<ProfileOptions, "text">;
type Read<Session> = { report: ContextReportOf<Session> } & Pick<Loaded, "profiles" | "files" | "transcripts">;

export async function runContext<Kept>(paths: string[], options: Options, keeping: Keeping<Kept>): Promise<Read<Kept>> {
  const wantsAll = (options.all || options.overview) && options.session === undefined;
  const wantsOne = paths.length === 0 && !options.since && !options.until && !wantsAll;
  const one = wantsOne && (await oneSession(options));
  const text = options.withText ? "all" : options.text;
  const read = await readProfiles(paths, "items", {
    ...options,
    ...one,
    text,
  });
  const { profiles, period, files, transcripts } = read;
  const isOverview = paths.length === 0 && !wantsOne && options.session === undefined;
  const report = contextReportOf(profiles, { ...read, period: wantsOne ? ALL_TIME : period, isOverview }, keeping);
  return { report, profiles, files, transcripts };
}

/**
 * For a table or a page. `isShort` cuts each session's lists to what a screen shows. With the text `prompts`, the rows
 * that are shown get their prompts' first words.
 */
export async function contextToShow(
  paths: string[],
  options: Options,
  isShort: boolean,
): Promise<{ report: ContextReport; files: string[] }> {
  const keeping = {
    shortAs: isShort ? "screen" : undefined,
    of: (subject: ContextSubject) => shownOf(subject, isShort),
  };
  const { report: kept, profiles, files, transcripts } = await runContext(paths, options, keeping);
  const titles = new Map(profiles.sessions.map(({ session }) => [session.key, session.title]));
  const lines = new Map<object, string>();
  const sessions = kept.sessions.map(({ key, session, promptLines }) => {
    for (const [place, row] of rowsOf(session).entries()) if (promptLines[place]) lines.set(row, promptLines[place]);
    return Object.assign(session, { title: titles.get(key) ?? null });
  });
  const report = { ...kept, sessions };
  if (options.text !== "prompts" || options.withText) return { report, files };
  const most = isShort ? SCREEN_ROWS : undefined;
  const shown = [
    ...costliestItems(report.sessions).slice(0, most),
    ...costliestPrompts(report.sessions).slice(0, most),
  ];
  const { promptWordsIn } = await import("../sources/transcript/prompt-words.js");
  for (const [{ id }, own] of groupBy(
    shown.filter(({ row }) => lines.has(row)),
    ({ session }) => session,
  )) {
    const words = await promptWordsIn(
      transcripts.get(id) ?? [],
      new Set(own.map(({ row }) => lines.get(row) as string)),
    );
    for (const { row } of own) {
      const target = words.get(lines.get(row) as string);
      if (target) Object.assign(row, "text" in row ? { text: target } : { target, name: nameOf({ ...row, target }) });
    }
  }
  return { report, files };
}

const rowsOf = ({ items, prompts }: ContextSession): (ItemReport | PromptReport)[] => [...items, ...prompts];

/** Fit for the cache: without its title, and with a line or null for each of its rows. */
function shownOf(
  { key, report, promptLines }: ContextSubject,
  isShort: boolean,
): { key: string; session: ContextSession; promptLines: (string | null)[] } {
  const session = { ...(isShort ? shortSession(report) : report), title: null };
  return { key, session, promptLines: rowsOf(session).map((row) => promptLines.get(row) ?? null) };
}

/** The named or the latest session. The summaries find it, so that older files need not be read for their items. */
async function oneSession(options: ContextOptions): Promise<ContextOptions> {
  const { sessions, prices } = (await readProfiles([], "summary", { ...options, redact: false })).profiles;
  const withSizes = sessions.flatMap((closed) => {
    const { totals, details } = summaryOf(closed, prices);
    return details.activity ? { closed, start: totals.start, end: totals.end } : [];
  });
  const latest = maxBy(withSizes, ({ end }) => end ?? 0);
  if (!latest) return {};
  const { closed, start } = latest;
  return {
    session: closed.session.key,
    since: start !== null && closed.range ? new Date(start).toISOString() : undefined,
  };
}
