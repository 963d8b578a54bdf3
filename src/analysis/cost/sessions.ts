import { SUMMARY } from "../../claude/query-source.js";
import { noTokens } from "../../claude/usage.js";
import type { SummaryTick } from "../../facts/log.js";
import type { Agent, Profile, Request, Session } from "../../profile/profile.js";
import type { AgentReport, SessionReport, Spend } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import { groupBy } from "../../util/collections.js";
import { minutesOf, tickCounts } from "../sums/account.js";
import { spendOf, tidy, usualModel } from "../sums/spend.js";
import type { Totals } from "../sums/totals.js";
import { activityOf } from "./activity.js";

/** What a session's report needs of its requests, beside its account and its times. */
export type SessionDetails = Pick<SessionReport, "agents" | "activity">;

export function sessionReport(
  session: Session,
  { agents, activity }: SessionDetails,
  { sums, start, end }: Totals,
  calendar: Calendar,
): SessionReport {
  return {
    id: session.id,
    clientVersion: session.version,
    title: session.title,
    project: session.project,
    branch: session.labels.branch ?? null,
    attributes: session.attributes?.length ? Object.fromEntries(session.attributes) : null,
    start: calendar.stamp(start),
    end: calendar.stamp(end),
    ...sums.account(),
    summariesOff: session.summariesOff,
    agents,
    activity,
  };
}

export function detailsOf(profile: Profile): SessionDetails {
  const { session } = profile;
  const requests = groupBy(profile.requests, (request) => request.agentId);
  const ticks = profile.ticks && groupBy(profile.ticks, (tick) => tick.agentId);
  // If a summary names no agent, an agent without any may still have had some.
  const knowsSummaries =
    profile.requests.some((request) => request.complete) &&
    !requests.get(null)?.some((request) => request.source === SUMMARY && request.count !== 0);
  return {
    agents: session.agents.map((agent) =>
      agentReport(agent, requests.get(agent.id) ?? [], ticks && (ticks.get(agent.id) ?? []), knowsSummaries),
    ),
    activity: activityOf(profile),
  };
}

function agentReport(
  agent: Agent,
  requests: readonly Request[],
  ticks: SummaryTick[] | null,
  knowsSummaries: boolean,
): AgentReport {
  const summaries = requests.filter((request) => request.source === SUMMARY);
  const own = requests.filter((request) => request.source !== SUMMARY);
  const spend = spendOf(own);
  const minutes = minutesOf(agent);
  const none: Spend = { requests: 0, tokens: noTokens(), tokensIsFloor: false, costUsd: 0, basis: "reported" };
  const isIncomplete = own.length > 0 && !own.some((request) => request.complete);
  return {
    id: agent.id,
    type: agent.type,
    model: usualModel(own.length > 0 ? own : summaries),
    minutes: minutes && tidy(minutes),
    requests: spend.requests ?? agent.requests,
    tokens: spend.tokens,
    tokensIsFloor: spend.tokensIsFloor,
    costUsd: spend.costUsd,
    basis: spend.basis,
    summaries: Object.assign(
      summaries.length === 0 && knowsSummaries && !isIncomplete ? none : spendOf(summaries),
      tickCounts(ticks),
    ),
  };
}
