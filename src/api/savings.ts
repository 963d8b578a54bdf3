/** `savings`: the journal's changes, held against the sessions since. */

import { isDeepStrictEqual } from "node:util";
import { ownByStart, type ReplayableSession, replayableSessions } from "../analysis/cost/replayable.js";
import { isInForce } from "../analysis/plan/past.js";
import { guessesOf, USUAL } from "../analysis/replay/changes.js";
import { type ChangeFacts, savedChangeOf } from "../analysis/savings/report.js";
import { addedRereads, rereadOf } from "../analysis/savings/reread.js";
import { countRules, ruleReports } from "../analysis/savings/rules.js";
import { assumptionsOf, type ChangeOutcome, emptyOutcome, outcomesOf, savedSoFar } from "../analysis/savings/saved.js";
import { startupGrowths } from "../analysis/savings/startups.js";
import { overviewOf, scopeOf } from "../analysis/sums/overview.js";
import { Totals } from "../analysis/sums/totals.js";
import { type Warning, warning } from "../facts/warnings.js";
import type { Profiles } from "../profile/profiles.js";
import { isSameProject } from "../profile/projects.js";
import { listOf, plural } from "../report/format.js";
import type { Reread, SavedChange, Savings } from "../report/savings.js";
import { locationsFor } from "../sources/locations.js";
import { hasBlock } from "../sources/rules-file.js";
import type { JournalEntry } from "../store/journal.js";
import { UserError } from "../util/errors.js";
import { onceEach } from "../util/searches.js";
import { entriesFor, madeOf, openJournal, pastOf, placeOf, saveJournal } from "./journal.js";
import type { SavingsOptions } from "./options.js";
import { parseAssumed } from "./plan-flags.js";
import { readProfiles } from "./profiles.js";
import { reasonWithout } from "./reasons.js";

export async function runSavings(paths: string[], options: SavingsOptions): Promise<Savings> {
  const { env = process.env } = options;
  const { journalFile } = locationsFor(env);
  const [assumed, journal] = [parseAssumed(options.assume), openJournal(journalFile)];
  const read = await readProfiles(paths, "items", { ...options, isOfOwnFolder: true, needsAllTime: true });
  const { profiles, whole: all = profiles, isPart, settings, settingsFile, areAllOwn, calendar } = read;
  if (!settingsFile)
    throw new UserError("the inputs lie in several Claude folders, and each has its own changes. Name one of them.");
  const totals = new Totals();
  const sessions = ownByStart(replayableSessions(profiles, areAllOwn, totals));
  const whole = isPart ? ownByStart(replayableSessions(all, areAllOwn)) : sessions;
  const { warnings } = overviewOf(profiles, totals);

  const rereadIn = onceEach(rereadOfSession);
  const reread = addedRereads(whole.map(rereadIn));
  const stored = pastOf(journal, settingsFile);
  const past = { ...stored, reread: reread ?? stored.reread };
  if (reread && !isDeepStrictEqual(reread, stored.reread))
    warnings.push(...saveReread(journalFile, settingsFile, reread));

  const inputs = { sessions, whole, past, settings, assumed, prices: profiles.prices };
  const { made, noticed } = outcomesOf(inputs);
  const facts: ChangeFacts = { whole, calendar, rereadOf: rereadIn, reasonOf: () => null };
  const ofSettings = entriesFor(journal, settingsFile);
  const changes = journal.changes.flatMap((entry): SavedChange | [] => {
    if (entry.rules) return rulesChangeOf(entry, journal.changes, sessions, profiles, facts);
    const outcome = made[ofSettings.indexOf(entry)];
    if (!outcome) return [];
    const change = savedChangeOf(outcome, {
      ...facts,
      reasonOf: (lever) => reasonWithout(lever, entry, ofSettings, settings, env),
    });
    return { ...change, file: entry.file, predictedShare: entry.predicted.share };
  });
  return {
    schemaVersion: 1,
    scope: scopeOf(profiles, totals, read),
    saved: savedSoFar(made, calendar),
    changes,
    noticed: noticed.filter((each) => each.sessions.length > 0).map((outcome) => savedChangeOf(outcome, facts)),
    startups: startupGrowths(sessions, calendar),
    reread,
    assumptions: assumptionsOf(inputs),
    notes: notesOf(
      journal.changes.filter((entry) => !entry.rules && !ofSettings.includes(entry)),
      made,
      whole,
    ),
    warnings,
  };
}

/** Most sessions have no compaction, and need not be opened. */
function rereadOfSession({ replayer, closed }: ReplayableSession): Reread {
  const { compactions } = replayer.outcome({}, guessesOf(USUAL)[0]);
  return compactions > 0 ? rereadOf(closed.open()) : { compactions, tokens: 0 };
}

/** For the next plan, which does not open the items. */
function saveReread(journalFile: string, settingsFile: string, reread: Reread): Warning[] {
  try {
    const journal = openJournal(journalFile);
    saveJournal(journalFile, { ...journal, rereads: { ...journal.rereads, [placeOf(settingsFile)]: reread } }, "");
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [warning("journal-unsaved", { file: journalFile })];
  }
}

/** A block's sessions are those of its project, for as long as no later block replaced it. */
function rulesChangeOf(
  entry: JournalEntry,
  all: readonly JournalEntry[],
  own: readonly ReplayableSession[],
  profiles: Profiles,
  facts: ChangeFacts,
): SavedChange {
  const { project = null, lines = [] } = entry.rules ?? {};
  const made = madeOf(entry);
  const later = all
    .slice(all.indexOf(entry) + 1)
    .filter(({ file }) => file === entry.file)
    .map(madeOf);
  const sessions = own.filter(
    ({ session, start }) =>
      isSameProject(session.project, project) &&
      isInForce(made, start) &&
      !later.some((each) => isInForce(each, start)),
  );
  const since = countRules({ ...profiles, sessions: sessions.map(({ closed }) => closed) }, lines);
  const stands = entry.state === "applied" && later.every(({ undoneAt }) => undoneAt !== null);
  return {
    ...savedChangeOf({ ...emptyOutcome(made), sessions }, facts),
    file: entry.file,
    inEffect: stands && !hasBlock(entry.file) ? false : null,
    rules: ruleReports(lines, since.rules),
    uncountedSessions: sessions.length - since.sessions,
  };
}

function notesOf(ofOthers: JournalEntry[], made: ChangeOutcome[], whole: readonly ReplayableSession[]): string[] {
  const files = [...new Set(ofOthers.map(({ file }) => file))];
  const goesOn = ({ start, setup }: ReplayableSession): boolean =>
    made.some((each) => start < each.made.time && isInForce(each.made, setup.lastEndedAt));
  const straddling = whole.filter(goesOn).length;
  return [
    straddling > 0 && `Left out: ${plural(straddling, "session")} that started before a change and went on after it.`,
    files.length > 0 && `Left out: the changes of ${listOf(files)}. To see them, name that Claude folder.`,
  ].filter((note) => note !== false);
}
