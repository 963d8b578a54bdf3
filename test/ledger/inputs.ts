/** Inputs for the ledger's tests, in dollars: a dollar is 500,000 input tokens of Sonnet. Times are in seconds. */
import {
  AGENT,
  assistant,
  at,
  costState,
  engineLine,
  jsonl,
  logsRequest,
  requestAttributes,
  requestLine,
  SESSION,
  SONNET,
} from "../support/builders.js";
import { codes, reportOf } from "../support/cli.js";

/** Twice Sonnet's prices, and twice that again in fast mode. */
export const OPUS = "claude-opus-5-5";
export const OF_AGENT = { isSidechain: true, agentId: AGENT };
export const MAIN = "repl_main_thread";
export const SUGGESTION = "prompt_suggestion";
export const EXPLORE = "agent:builtin:Explore";

export const worth = (usd) => ({ input: Math.round(usd * 500_000) });

// A transcript. The reply and the event of one second are of one request.
export const reply = (second, usd, more = {}) => assistant(`${second}`, worth(usd), { second, ...more });
export const total = (usd, more = {}) => costState(usd, worth(usd), more);
export const inSession = (sessionId, ...records) => jsonl(records.flat().map((record) => ({ ...record, sessionId })));
export const calls = (id, name = "Bash") => ({ content: [{ type: "tool_use", id, name, input: {} }] });
/** A reply with the line that says when it was sent. */
export const sentReply = (sentAt, second, usd, more = {}) => [
  { type: "api-request", sessionId: SESSION, id: `sent${second}`, timestamp: at(sentAt) },
  reply(second, usd, { requestRef: `sent${second}`, ...more }),
];
/** A total from `{ model: [dollars, input tokens, other fields] }`. */
export function totalByModel(parts, more = {}) {
  const all = Object.entries(parts).map(([model, [costUSD, inputTokens, rest]]) => [
    model,
    { costUSD, inputTokens, ...rest },
  ]);
  const usd = all.reduce((sum, [, { costUSD }]) => sum + costUSD, 0);
  return total(usd, { modelUsage: Object.fromEntries(all), ...more });
}

// Events.
export const event = (second, usd, query_source = MAIN, more = {}) =>
  requestAttributes(second, { input_tokens: worth(usd).input, output_tokens: 0, cost_usd: usd, query_source, ...more });
export const events = (...all) => jsonl(logsRequest(all));

// Lines for `debugLog`.
export const sends = (second, source = MAIN) => [second, requestLine(source)];
export const dispatches = (second, model = SONNET) => [second, `[API:timing] dispatching to firstParty model=${model}`];
export const launches = (second) => [second, "MDM settings load completed in 0ms"];
export const runs = (second, id) => [second, `[Stall] tool_dispatch_start tool=Bash toolUseId=${id} `];
export const names = (second, id = SESSION) => [second, `Persisted tool result to /p/${id}/tool-results/a`];
export const resumes = (second, id = SESSION) => [
  second,
  `FileHistory: No need to copy file history for resuming with same session id: ${id}`,
];
/** The engine line: the running total, and the seconds spent waiting for the API so far. */
export const endsTurn = (second, usd, apiSeconds, turn = 1, tokens = worth(usd)) => [
  second,
  engineLine(usd, { ...tokens, api: Math.round(apiSeconds * 1000) }).replace("turn 1", `turn ${turn}`),
];
export const finishes = (second, source, usd) => [
  second,
  `Forked agent [${source}] finished: 1 messages, totalUsage: input=${worth(usd).input} output=0 cacheRead=0 cacheCreate=0`,
];
/** A log that has lost its start, and with it the launch. */
export const logTail = (...lines) => lines.map(([second, text]) => `${at(second)} [DEBUG] ${text}\n`).join("");

/** The report's totals, with its warnings' codes, and the dollars of each session and each source. */
export async function outcomeOf(files) {
  const { totals, sessions, warnings } = await reportOf(files);
  const byStart = sessions.toSorted((a, b) => Date.parse(a.start) - Date.parse(b.start));
  return {
    ...totals,
    warnings: codes(warnings),
    sessions: byStart.map(({ id, costUsd }) => [id, costUsd]),
    sources: Object.fromEntries(totals.bySource.map(({ source, costUsd }) => [source, costUsd])),
  };
}

/** The dollars by session id. */
export const costsOf = async (files) => Object.fromEntries((await outcomeOf(files)).sessions);
