/** Joins telemetry events to the responses that transcripts list, and adds the rest as entries of their own. */

import { canonicalModel } from "../claude/model-id.js";
import { agentTypeOf } from "../claude/query-source.js";
import { isReadingTool } from "../claude/tool-names.js";
import { allTokens, promptTokens, samePrompt, type Usage } from "../claude/usage.js";
import { eventKey, type RequestEvent, type TelemetryEvent } from "../facts/events.js";
import type { Input } from "../facts/input.js";
import { MINUTE } from "../util/calendar.js";
import { compareText, concat, groupBy, maxBy } from "../util/collections.js";
import type { Draft, Drafts, Sighting } from "./draft.js";
import { applyCoverageWords, withoutSuperseded } from "./exported.js";
import { Entry, UNNAMED_SESSION } from "./ledger.js";

const LONGEST_PAUSE_MS = 15 * MINUTE;

export function sessionKeyOf(event: { sessionId: string | null }): string {
  return event.sessionId ?? `${UNNAMED_SESSION}events`;
}

/** Each event once, by time. Of two with one key, the client's own wins, and then the later export. */
export function distinctEvents(inputs: Input[]): TelemetryEvent[] {
  const all = concat(inputs.map(({ facts }) => ("events" in facts ? facts.events : [])));
  const rank = (event: TelemetryEvent): number =>
    (event.name === "api_request" && event.exported?.exportedAt) || Number.MAX_SAFE_INTEGER;
  const kept = (event: TelemetryEvent): number => (event.name === "api_request" && event.attributes?.length) || 0;
  const compareIdentity = (a: TelemetryEvent, b: TelemetryEvent): number =>
    a.time - b.time ||
    compareText(a.sessionId, b.sessionId) ||
    (a.sequence ?? -1) - (b.sequence ?? -1) ||
    compareText(eventKey(a), eventKey(b));
  all.sort((a, b) => compareIdentity(a, b) || rank(b) - rank(a) || kept(b) - kept(a));
  return withoutSuperseded(
    all.filter((event, index) => index === 0 || compareIdentity(all[index - 1] as TelemetryEvent, event) !== 0),
  );
}

export function joinRequestEvents(events: RequestEvent[], sightings: Sighting[], drafts: Drafts): void {
  const unjoined = new Set(events);
  const placed: { event: RequestEvent; draft: Draft }[] = [];
  if (sightings.length > 0 && events.length > 0) {
    const join = (sighting: Sighting, candidates: RequestEvent[]): boolean => {
      const nearest = maxBy(
        candidates.filter((event) => unjoined.has(event)),
        (event) => -Math.abs(event.time - (sighting.entry.time ?? 0)),
      );
      if (!nearest) return false;
      unjoined.delete(nearest);
      sighting.owner = drafts.get(nearest.sessionId ?? sighting.owner.session.key);
      if (nearest.sessionId === null) placed.push({ event: nearest, draft: sighting.owner });
      absorb(sighting.entry, nearest, sighting.owner);
      for (const advisor of sighting.advisors) advisor.watched = sighting.entry.watched;
      return true;
    };
    const byId = groupBy(events, (event) => event.requestId);
    const withoutId = sightings.filter((sighting) => !join(sighting, sameId(sighting, byId)));
    const byPrompt = groupBy(unjoined, (event) => promptKey(event.sessionId, event.usage));
    for (const sighting of withoutId) join(sighting, sameTokens(sighting, byPrompt));
  }
  for (const event of unjoined) {
    const draft =
      (event.sessionId === null ? sessionBeside(event, placed) : undefined) ?? drafts.get(sessionKeyOf(event));
    const entry = new Entry(event.source, null);
    absorb(entry, event, draft);
    draft.entries.push(entry);
  }
}

/** A setting can keep the session id off events. One that joins no response goes with its agent, or its neighbour. */
function sessionBeside(event: RequestEvent, placed: { event: RequestEvent; draft: Draft }[]): Draft | undefined {
  const near = placed.filter((other) => Math.abs(other.event.time - event.time) <= LONGEST_PAUSE_MS);
  const ofAgent = near.find((other) => event.agentId !== null && other.event.agentId === event.agentId);
  return (ofAgent ?? maxBy(near, (other) => -Math.abs(other.event.time - event.time)))?.draft;
}

/** Scrubbed files and relays can give several requests one id; the tokens then decide. */
function sameId({ entry, holders }: Sighting, byId: Map<string | null, RequestEvent[]>): RequestEvent[] {
  const events = entry.requestId === null ? [] : (byId.get(entry.requestId) ?? []);
  if (events.length < 2) return events;
  const alike = events.filter((event) => event.usage && entry.usage && samePrompt(event.usage, entry.usage));
  const inHolder = alike.filter((event) => holders.some((holder) => holder.session.key === event.sessionId));
  return inHolder.length > 0 ? inHolder : alike;
}

function sameTokens({ entry, holders, response }: Sighting, byPrompt: Map<string, RequestEvent[]>): RequestEvent[] {
  const { usage } = entry;
  if (!usage) return [];
  const sessions = [...holders.map((holder) => holder.session.key), null];
  const events = sessions
    .flatMap((key) => byPrompt.get(promptKey(key, usage)) ?? [])
    .filter((event) => {
      const idsDiffer = event.requestId !== null && entry.requestId !== null && event.requestId !== entry.requestId;
      return !idsDiffer && (!response.stopped || event.usage?.output === usage.output);
    });
  // Behind a gateway, the model that answered can have another name than the one asked for.
  const sameModel = events.filter((event) => canonicalModel(event.model) === canonicalModel(entry.model));
  return sameModel.length > 0 ? sameModel : events;
}

function promptKey(sessionId: string | null, usage: Usage | null): string {
  return `${sessionId} ${usage?.input} ${usage?.cacheRead} ${usage?.cacheWrite}`;
}

function absorb(entry: Entry, event: RequestEvent, draft: Draft): void {
  const { usage, costUsd, exported } = event;
  draft.wanted = true;
  draft.hasEvents = true;
  draft.session.version = event.version ?? draft.session.version;
  draft.session.attributes ??= event.attributes;
  entry.time = event.time || entry.time;
  if (event.time && event.durationMs !== null) entry.sentAt = event.time - event.durationMs;
  entry.source = preferredSource(event.source, entry.source);
  entry.model = event.model ?? entry.model;
  entry.agentId ??= event.agentId;
  entry.requestId ??= event.requestId;
  entry.sequence = event.sequence;
  entry.version ??= event.version;
  entry.attributes = event.attributes;
  entry.fast ||= event.fast;
  entry.watched = true;
  if (usage) {
    entry.usage =
      usage.cacheWrite1h === null && entry.usage ? { ...usage, cacheWrite1h: entry.usage.cacheWrite1h } : usage;
    entry.promptTokens ??= promptTokens(usage);
    entry.partial = false;
  }
  // A cost of 0 for real tokens means that the client had no price.
  if (costUsd !== null && (costUsd > 0 || exported || (usage && allTokens(usage) === 0))) {
    entry.costUsd = costUsd;
    entry.basis = exported ? (exported.basis ?? "estimated") : "reported";
  }
  if (exported) {
    draft.session.anchor ??= exported.anchor;
    entry.requests = exported.requests;
    if (exported.requests !== 1) entry.promptTokens = null;
    applyCoverageWords(entry, exported.coverage);
  }
  if (entry.agentId !== null)
    draft.agent(entry.agentId, entry.sentAt ?? entry.time, entry.time).type ??= agentTypeOf(entry.source);
}

/** The better input's spelling, unless the other only adds to it: events say `agent:custom` for `agent:custom:auditor`. */
export function preferredSource(better: string, other: string): string {
  return other.startsWith(`${better}:`) || better === "unknown" ? other : better;
}

/** Agents' types and tools, where no transcript has given them. */
export function addAgentEvents(events: TelemetryEvent[], drafts: Drafts): void {
  if (events.length === 0) return;
  const transcribed = new Set(
    drafts.all().flatMap((draft) => [...draft.agents.values()].filter((agent) => agent.toolCalls > 0)),
  );
  for (const event of events) {
    const draft =
      event.name === "tool_result" || event.name === "subagent_completed"
        ? drafts.find(sessionKeyOf(event))
        : undefined;
    if (draft && event.name === "tool_result" && event.toolUseId !== null) {
      draft.hasToolIds = true;
      draft.session.anchor ??= event.toolUseId;
    }
    const agent = event.agentId === null ? undefined : draft?.agents.get(event.agentId);
    if (agent && event.name === "subagent_completed") agent.type ??= event.agentType;
    if (!agent || event.name !== "tool_result" || transcribed.has(agent)) continue;
    agent.toolCalls++;
    if (isReadingTool(event.tool)) agent.readingCalls++;
  }
}
