/** Works out from a subagent's times when the client sent progress summaries of it, where no input shows them. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { costOf, type PriceTable } from "../../claude/prices.js";
import { SUMMARY } from "../../claude/query-source.js";
import { forkSummaryUsage, SUMMARY_INTERVAL_SECONDS, USUAL_NOTES_USAGE } from "../../claude/summary-usage.js";
import { promptTokens } from "../../claude/usage.js";
import type { AgentMeta, ApiResponse } from "../../facts/transcript.js";
import { groupBy } from "../../util/collections.js";
import { byEnd, type NewRequest } from "../ledger.js";

export interface Reply {
  readonly response: Readonly<ApiResponse>;
  readonly request: NewRequest;
}

const INTERVAL_MS = SUMMARY_INTERVAL_SECONDS * 1000;
/** The timer starts again when a summary ends. */
const SUMMARY_MS = 700;

export function inferSummaries(
  replies: readonly Reply[],
  requests: readonly NewRequest[],
  metas: ReadonlyMap<string, AgentMeta>,
  prices: PriceTable,
): void {
  const ofAgents = replies.filter(({ request }) => request.agentId !== null && request.inTranscript);
  const hasForks = ofAgents.some(({ request }) => request.source === "agent:builtin:fork");
  const logged = requests.filter(({ source }) => source === SUMMARY);
  // Behind some gateways a log counts the summaries, but gives no usage.
  const areUnpriced = logged.length > 0 && logged.every(({ usage, costUsd }) => !usage && costUsd === null);
  const isSummarised = ({ response }: Reply): boolean =>
    !response.headless &&
    !metas.get(response.agentId ?? "")?.foreground &&
    (hasForks || isAtLeast(response.version, RELEASE.forkModeByDefault) !== false);
  for (const own of groupBy(ofAgents.filter(isSummarised), ({ request }) => request.agentId).values()) {
    let run: Reply[] = [];
    for (const reply of own.sort((a, b) => byEnd(a.request, b.request))) {
      run.push(reply);
      // A reply that calls no tool ends the agent's work. It can be given more later.
      if (reply.response.tools && reply !== own.at(-1)) continue;
      for (const [before, latest] of ticksOf(run)) {
        latest.summariesDue++;
        if (!latest.complete || areUnpriced) addSummary(before, latest, prices);
      }
      run = [];
    }
  }
}

/** The last two requests at each tick that sends a summary: the agent has written a line since the tick before. */
function* ticksOf(run: readonly Reply[]): Generator<[before: NewRequest, latest: NewRequest]> {
  const lines = run.flatMap(({ response: { sentAt, firstBlockAt, endedAt } }, step) =>
    [sentAt, firstBlockAt, endedAt].flatMap((time) => (time === null ? [] : [{ time, step }])),
  );
  let tick = (lines[0]?.time ?? 0) + INTERVAL_MS;
  for (const [index, { time, step }] of lines.entries()) {
    if (time > tick) tick += Math.ceil((time - tick) / INTERVAL_MS) * INTERVAL_MS;
    if (tick >= (lines[index + 1]?.time ?? 0)) continue;
    const [before, latest] = [run[step - 1], run[step]];
    // Until its first tool result there is nothing to summarise.
    if (before && latest) yield [before.request, latest.request];
    tick += SUMMARY_MS + INTERVAL_MS;
  }
}

function addSummary(before: NewRequest, request: NewRequest, prices: PriceTable): void {
  const isFromNotes = isAtLeast(request.version, RELEASE.summariesFromNotes);
  const usage = isFromNotes ? USUAL_NOTES_USAGE : forkSummaryUsage(before.promptTokens ?? 0, request.promptTokens ?? 0);
  const isKnown = isFromNotes || (before.promptTokens !== null && request.promptTokens !== null);
  const rates = isKnown ? prices.ratesFor({ ...request, promptTokens: promptTokens(usage) }) : null;
  const sent = (request.inferred?.sent ?? 0) + 1;
  request.inferred = { sent, usage, costUsd: rates && sent * costOf(usage, rates) };
}
