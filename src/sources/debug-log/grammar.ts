import { withoutAccountId } from "../../claude/model-id.js";
import { AUTO_MODE } from "../../claude/query-source.js";
import { UUID } from "../../claude/uuid.js";
import { asAmount, asCount, asModel, MAX_TOTAL_TOKENS } from "../../facts/values.js";
import type { LogBuilder } from "./builder.js";

/**
 * One wording of the debug log. To teach the reader a new one, add a row.
 * `starts` is the literal text after `[LEVEL] `; `rest` matches what follows it. The first matching row applies.
 */
export interface Row {
  starts: string;
  rest: RegExp;
  /** The line ends in a value, so it cannot be trusted without its newline. */
  openEnded?: boolean;
  /** The line is frequent, and says nothing new once a segment has its version and its first total. */
  onlyEarly?: boolean;
  apply(log: LogBuilder, match: (string | undefined)[]): void;
}

export const SUMMARY_TAG = "[AgentSummary] ";
export const LAUNCH = "MDM settings load completed";
export const SETUP = "[STARTUP] Running setup()";
export const EXIT = "LSP server manager shut down";
const ANYTHING = /^/;
const ignore = (): void => {};

export const GRAMMAR: Row[] = [
  { starts: LAUNCH, rest: ANYTHING, apply: (log) => log.launch("first line") },
  { starts: SETUP, rest: ANYTHING, apply: (log) => log.launch("setup") },
  { starts: EXIT, rest: ANYTHING, apply: (log) => log.exit() },
  {
    starts: "attribution header ",
    onlyEarly: true,
    rest: /cc_version=(\d+\.\d+\.\d+)\D/,
    apply: (log, [, version = ""]) => log.version(version),
  },
  // With an agent's id, the same words mark that agent's start.
  {
    starts: "Cleared all session hooks for session ",
    rest: new RegExp(`^(${UUID})`),
    apply: (log, [, id = ""]) => log.leaveSession(id),
  },
  {
    starts: "Cleared all session hooks for session ",
    rest: /^(a[0-9a-f]{16})\s*$/,
    apply: (log, [, id = ""]) => log.agentSeen(id),
  },
  {
    starts: "FileHistory: No need to copy file history for resuming with same session id: ",
    rest: new RegExp(`^(${UUID})`),
    apply: (log, [, id = ""]) => log.resumeSession(id),
  },
  {
    starts: "FileHistory: Added snapshot for ",
    rest: new RegExp(`^(${UUID})`),
    apply: (log, [, id = ""]) => log.snapshot(id),
  },
  {
    starts: "Persisted tool result to ",
    rest: new RegExp(`[/\\\\](${UUID})[/\\\\]tool-results`),
    apply: (log, [, id = ""]) => log.sessionSeen(id),
  },
  { starts: "[Stall] tool_dispatch_start ", rest: /toolUseId=(\S+) /, apply: (log, [, id = ""]) => log.toolUse(id) },
  { starts: "[Stall] classifier_request_started ", rest: ANYTHING, apply: (log) => log.sideQueryFor(AUTO_MODE) },
  {
    starts: "[Stall] agent_completion ",
    rest: /^agentId=(\S+) agentType=(.+?) \w+=.*?durationMs=(\d+) turns=(\d+) /,
    apply: (log, [, id = "", type = "", duration, turns]) =>
      log.agentDone(id, type, asCount(duration, 1e10), asCount(turns)),
  },
  {
    starts: "[API:timing] dispatching to ",
    rest: /model=(\S+)/,
    openEnded: true,
    apply: (log, [, model = ""]) => log.dispatch(withoutAccountId(model)),
  },
  {
    starts: "[API:timing] first byte after ",
    onlyEarly: true,
    rest: /^(\d{1,9})ms/,
    apply: (log, [, ms]) => log.firstByte(Number(ms)),
  },
  { starts: "[API REQUEST] ", rest: /^\S*count[_-]?tokens|source=count_tokens/i, apply: ignore },
  {
    starts: "[API REQUEST] ",
    rest: /^\S*(?:messages|invoke|predict|converse)(?:.*? source=(agent:custom:[^=]*[^=\s](?=\s*$)|\S+))?/i,
    openEnded: true,
    apply: (log, [, source]) => log.request(source ?? null),
  },
  { starts: "API error (attempt ", rest: ANYTHING, apply: (log) => log.requestFailed() },
  {
    starts: "Forked agent [",
    rest: /^([^\]]+)\] finished: (\d+) messages.*totalUsage: input=(\S+) output=(\S+) cacheRead=(\S+) cacheCreate=([^\s,]+)/,
    openEnded: true,
    apply: (log, [, label = "", messages, ...counts]) =>
      log.forkDone(
        label,
        Number(messages),
        counts.map((count) => asCount(count)),
      ),
  },
  {
    starts: "[engine] turn ",
    rest: /^(\d+) end .*? in=(\S+) out=(\S+) .*?cost=\$(\S+) .*?api=(\d+)ms/,
    apply: (log, [, turn, input, output, cost, api]) =>
      log.engineTotal(
        Number(turn),
        asCount(input, MAX_TOTAL_TOKENS),
        asCount(output, MAX_TOTAL_TOKENS),
        asAmount(cost),
        Number(api),
      ),
  },
  { starts: "[engine] turn ", rest: /^\d+ end\b/, apply: (log) => log.damagedLine() },

  {
    starts: SUMMARY_TAG,
    rest: /^Timer fired for agent (\S+)/,
    openEnded: true,
    apply: (log, [, agent = ""]) => log.summaryTimer(agent),
  },
  {
    starts: SUMMARY_TAG,
    rest: /^Forking for summary, (\d{1,9}) messages/,
    apply: (log, [, messages]) => log.summaryForked(Number(messages)),
  },
  {
    starts: SUMMARY_TAG,
    rest: /^Asking (?:(\S+) )?for summary from (\d{1,8}) characters/,
    apply: (log, [, model, chars]) => log.summaryFromNotes(asModel(model), Number(chars)),
  },
  {
    starts: SUMMARY_TAG,
    rest: /^Skipping summary for (\S+): (?:transcript|notes) unchanged/,
    apply: (log, [, agent = ""]) => log.summarySkipped(agent, "skippedUnchanged"),
  },
  {
    starts: SUMMARY_TAG,
    rest: /^(?:Skipping|Holding) summary for (\S+): /,
    openEnded: true,
    apply: (log, [, agent = ""]) => log.summarySkipped(agent, "skippedOther"),
  },
  { starts: SUMMARY_TAG, rest: /^Summary result for (\S+):/, apply: (log, [, agent = ""]) => log.summaryResult(agent) },
  {
    starts: SUMMARY_TAG,
    rest: /^Stopping summarization for (\S+)/,
    openEnded: true,
    apply: (log, [, agent = ""]) => log.agentSeen(agent),
  },
  {
    starts: SUMMARY_TAG,
    rest: /^No progress summaries for (\S+):/,
    apply: (log, [, agent = ""]) => log.summariesOff(agent),
  },
];
