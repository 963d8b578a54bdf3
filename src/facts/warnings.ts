import { MAX_JSON_DEPTH, MAX_RECORD_BYTES, MIB } from "../util/limits.js";

export interface Warning {
  code: string;
  /** Never holds a path or text from the inputs' content. */
  message: string;
  file?: string;
  count?: number;
}

/** Every warning's wording. A key is the code, or `code:case` where one code has several. `{}` takes a detail. */
export const WORDINGS = {
  // Reading. The count is of lines or records.
  "unreadable-file": "Not read, so its requests are missing: {}",
  "damaged-lines": "Damaged lines or records were skipped. Requests in them are missing from the figures.",
  "damaged-lines:rows": "Rows with neither usable token counts nor a usable cost were skipped.",
  "cut-last-line": "The last line or record is cut off and was skipped. The file may still be being written.",
  "oversized-lines": `Lines or records over ${MAX_RECORD_BYTES / MIB} MiB were skipped.`,
  "overnested-lines": `JSON nested over ${MAX_JSON_DEPTH} levels deep, or with over a million values, was skipped.`,
  "bad-values": "Token counts or costs that are negative, huge or not numbers were read as unknown.",
  "missing-counts":
    "Some requests lack token counts, and no other input has them. What is known of them is counted, as a floor.",
  "empty-file": "It is empty. If a run should have written it, that run's cost is missing. Otherwise delete it.",
  "no-result":
    "A run has no result, or one of zeros, as after a crash. Its cost is unknown. Add its transcript or its events.",
  "no-result:file":
    "It lies among runs' results, but holds none. If a run wrote it, that run's cost is missing. Otherwise move it.",
  "foreign-lines": "Another program's lines stand between the records, and were passed over.",
  "partial-answer":
    "The database's answer stops at a limit, so events may be missing. Raise the query's limit or size, or put all its pages into one file.",
  "damaged-gzip": "The gzip data is cut off or damaged. What comes before the fault was read.",
  "unknown-summary-wording":
    "Some [AgentSummary] lines have a wording that this release does not know. Summaries sent are still counted; forks, notes and skips may be too low. Update ccunseen.",
  "thread-failed":
    "A reading thread failed ({}), so the main thread read its files. The figures are complete. Reinstall ccunseen, or use --threads 1.",
  "history-unread":
    "The history was not read, so sessions whose files are gone are missing: {} To do without it, use --no-history.",
  "history-unread:record":
    "Its record in the history is damaged, so its requests may be missing. If the file is still there, run ccunseen history save. Otherwise restore a backup, or drop the session with history forget.",
  "history-unsaved": "The history was not updated: {} To do without it, set CCUNSEEN_NO_HISTORY=1.",
  "settings-not-used":
    "It cannot be read, or is not valid JSON, so the plan starts from the client's defaults. Correct it: Claude Code allows no comments and no trailing commas.",
  "settings-not-used:window":
    "Its autoCompactWindow is not a whole number of 100000 or more, so the plan takes it to have no effect. Write it without quotes, as 200000.",
  "settings-not-used:differ":
    "The inputs lie in several Claude folders whose settings differ, so the plan starts from the client's defaults. Give one folder at a time.",
  "journal-unread":
    "The journal of changes cannot be read, so this report does not say what they saved. Run ccunseen savings to see why.",
  "journal-unsaved":
    "The journal of changes cannot be written, so the plan will not use what Claude read again. Check the disk and the permissions.",
  "other-sessions":
    "Its sessions that CLAUDE_CONFIG_DIR has no transcript of were left out. To see them all, name the store.",

  // The ledger. The count is of sessions or launches.
  "price-gap":
    "The client's prices differ from our price table, or a model is missing from it. The client's total stands; its split over requests is an estimate.",
  "guessed-price": "The client had no price for a model and guessed one, so its total is an estimate.",
  "total-too-low": "A total of the client's own is below the requests that it should hold, and was set aside.",
  "carried-total":
    "A debug log goes on from a total that is not in the inputs, so the cost of its first turn is unknown. Add the session's transcript or the earlier log.",
  "carried-total:unsure":
    "A debug log does not show which earlier total a resumed or forked launch went on from, so its cost is an estimate. Add the session's transcript.",
  "log-starts-late":
    "A debug log starts in the middle of a session, or has a gap, so its counts are floors and its cost is an estimate. Add the rest of it, or the session's transcript.",
  "shared-log":
    "Several clients wrote to one debug log at the same time, so what it says of each session is an estimate. Give each its own --debug-file, or add their events.",
  "sources-unknown":
    "Some events do not say what their request was for, so the summaries are unknown. Update Claude Code, or add a debug log.",
  "inherited-total":
    "A total includes what was spent before a resume or a fork, in runs that were not read. Add them to tell the two apart.",
  "inherited-total:set-aside":
    "A fork's total goes on from one of its parent's that is not in the inputs, so it was set aside. Add the parent's whole transcript or output.",
  "inherited-total:resumed":
    "A resumed run's total includes earlier runs that were not read, so it was set aside, and the run's own requests were priced. Add the earlier runs or the transcript.",
  "transcripts-missing":
    "Some main-thread or subagent requests are in no transcript that was read. Give the whole project folder, with its subagents folders.",
  "transcripts-missing:main":
    "Some sessions have lost their main transcript, and only their subagents' were read. Without events or a debug log, the main thread's cost is missing.",
  "transcripts-missing:cut":
    "A transcript lacks lines, or a subagent's stops in the middle of its work, so the unseen spend is an estimate and may be too high.",
  "lost-events":
    "The events' numbers have a gap, so a batch was lost, with any requests in it. Add the session's debug log or transcript.",
  "unfinished-usage":
    "Some sessions' cost is too low, since replies were saved without their output count. That happens when you interrupt one, and to subagents before Claude Code 2.1.307.",
  "summary-lines-hidden":
    "The debug log has no [AgentSummary] lines: a filter hides them. Timer and skip counts are unknown. Log with a plain --debug-file.",
  "request-lines-hidden":
    "The debug log has no request lines, so its requests and summaries are unknown, not 0. Either no prompt was sent, or a level or filter hides them: unset CLAUDE_CODE_DEBUG_LOG_LEVEL, drop --debug=FILTER, and use Claude Code 2.1.84 or later.",

  // Reports and commands.
  "unpriced-model":
    "No price is known for {}. Its tokens are counted, its dollars are not. Give a price with --prices FILE.",
  "guessed-model": "{}, so its dollars are an estimate. Give its price or an alias with --prices FILE.",
  "cost-is-floor:uncosted": "More was spent: some requests have no known cost.",
  "cost-is-floor:no-total": "More was spent: Claude Code also makes requests that these inputs leave out.",
  "partial-coverage:summaries":
    "Summaries are known for only {} of the dollars. The counts and the share are of that part.",
  "partial-coverage:unseen":
    "Unseen spend is known for only {} of the dollars. The counts and the share are of that part.",
  "causes-from-sums":
    "A database's sums show the cost of replies and of extra requests, but not how each prompt grew, so the cost of prompts is unexplained. For that, run analyze on a store, events or transcripts.",
  "undated-requests:period": "Requests without a time were left out of the period.",
  "undated-requests:export": "Requests without a time cannot be exported, and were left out.",
  "periods-overlap":
    "The periods overlap, so some requests are on both sides. A period includes its last day: start the next a day later, or use --at.",
  "unnamed-session":
    "A session has no id in these inputs, so it cannot be told from events that the client sent itself. Add its transcript.",
  "no-request-sizes":
    "A debug log or a bare result does not give the size of each request, so a session was left out. Add its transcript or its events.",
  "needs-transcripts":
    "Prompts, start-up parts, file names, commands, spilled outputs, repeated reads and narrow edits need the session's transcripts.",
  "needs-transcripts:history":
    "Some of a session's transcripts are gone. The history has the size of each request, but not what came in.",
  "needs-transcripts:gone":
    "Left out: {} whose transcripts are gone. The history has their cost, which ccunseen shows, but not what filled their context.",
  "needs-transcripts:items":
    "No transcript shows all that filled the context of {}. Those dollars are in the total, but tools and files can lack their part.",
  "unmeasured-results":
    "Some tool results came when the context shrank, so the billed prompts do not show their size. They are not listed.",
  "agents-not-told-apart": "These events do not say which subagent made a request, so only the main thread is shown.",
  "groups-left-out": "There are too many events to group here. Run analyze --by on the store.",
  "own-collector":
    "Your events already go to a collector ({}), which was left as it is, so the report is from the debug log and transcripts.",
  "no-events:settings":
    "{} outranks the settings that would send the events here, so the report is from the debug log and transcripts.",
  "no-events:other-exports":
    "Telemetry is off, and turning it on would also start your own export ({}), so the report is from the debug log and transcripts.",
  "no-events":
    "No telemetry events came, so the report is from the debug log and transcripts. Managed settings can redirect telemetry or turn it off, and a client that is killed loses its last events.",
};

export type WarningKey = keyof typeof WORDINGS;

export function warning(
  key: WarningKey,
  { detail = "", ...more }: Pick<Warning, "file" | "count"> & { detail?: string } = {},
): Warning {
  return { code: key.replace(/:.*/, ""), message: WORDINGS[key].replace("{}", () => detail), ...more };
}

/** Counts warnings, so that repeats become one. */
export class Warnings {
  private readonly counts = new Map<WarningKey, number>();

  add(key: WarningKey, count = 1): void {
    if (count > 0) this.counts.set(key, (this.counts.get(key) ?? 0) + count);
  }

  list(): Warning[] {
    return [...this.counts.keys()].sort().map((key) => warning(key, { count: this.counts.get(key) }));
  }
}
