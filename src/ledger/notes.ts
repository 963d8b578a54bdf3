import type { Warnings } from "../facts/warnings.js";

/** What the ledger could not make add up. A warning's count is of sessions or launches. */
const NOTES = {
  "price-gap":
    "The client's prices differ from our price table, or a model is missing from it. The client's total stands; its split over requests is an estimate.",
  "guessed-price": "The client had no price for a model and guessed one, so its total is an estimate.",
  "total-too-low": "A running total of the client's is below the requests that it should hold, and was set aside.",
  "carried-total":
    "A debug log goes on from a total that is not in the inputs, so the cost of its first turn is unknown. Add the session's transcript or the earlier log.",
  "log-starts-late":
    "A debug log starts in the middle of a session, so its counts are floors. Start Claude Code with --debug-file to log all of it.",
  "sources-unknown":
    "Some events do not say what their request was for, so the summaries are unknown. Update Claude Code, or add a debug log.",
  "inherited-total":
    "A total includes what was spent before a resume or a fork, in runs that were not read. Add them to tell the two apart.",
  "transcripts-missing":
    "Some main-thread or subagent requests are in no transcript that was read. Give the whole project folder, with its subagents folders.",
  "unfinished-usage":
    "Some subagent responses were saved before their output was counted, as happens before Claude Code 2.1.307. Their cost is a lower bound.",
  "summary-lines-hidden":
    "The debug log has no [AgentSummary] lines: a filter hides them. Timer and skip counts are unknown. Log with a plain --debug-file.",
  "request-lines-hidden":
    "The debug log has no request lines, so its requests and summaries are unknown, not 0. Either no prompt was sent, or a level or filter hides them: unset CLAUDE_CODE_DEBUG_LOG_LEVEL, drop --debug=FILTER, and use Claude Code 2.1.84 or later.",
} as const;

export type NoteCode = keyof typeof NOTES;

export function note(warnings: Warnings, code: NoteCode): void {
  warnings.add(code, NOTES[code]);
}

export function noteText(code: NoteCode): string {
  return NOTES[code];
}
