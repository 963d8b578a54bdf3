/** Pairs each telemetry event with the response that a transcript has of the same request. */

import { canonicalModel } from "../../claude/model-id.js";
import type { RequestEvent } from "../../facts/events.js";
import { promptKey } from "../../facts/response-index.js";
import { MINUTE } from "../../util/calendar.js";
import { differ, groupBy, maxBy } from "../../util/collections.js";
import { onceEach, SortedIndex } from "../../util/searches.js";
import type { SeenResponse } from "../dedupe/responses.js";
import { sessionKeyOf } from "../session-keys.js";
import { billedUsage } from "./entries.js";

/** A request with its response, its event or both. */
export interface KnownRequest {
  readonly sessionKey: string;
  readonly seen: SeenResponse | null;
  readonly event: RequestEvent | null;
}

type Pair = [SeenResponse, RequestEvent];

const LONGEST_PAUSE_MS = 15 * MINUTE;

/** By the request id, or else by the token counts. An event outranks a transcript on whose request it was. */
export function pairEvents(responses: readonly SeenResponse[], events: RequestEvent[]): KnownRequest[] {
  const unpaired = new Set(events);
  const pairs = new Map<SeenResponse, RequestEvent>();
  const pair = (seen: SeenResponse, candidates: RequestEvent[]): boolean => {
    const free = candidates.filter((event) => unpaired.has(event));
    const nearest = maxBy(free, ({ time }) => -Math.abs(time - (seen.response.endedAt ?? 0)));
    if (nearest) pairs.set(seen, nearest);
    return nearest !== undefined && unpaired.delete(nearest);
  };
  if (responses.length > 0 && events.length > 0) {
    const sameId = searchById(events);
    const withoutId = responses.filter((seen) => !pair(seen, sameId(seen)));
    const byPrompt = groupBy(unpaired, (event) => promptKey(event.sessionId, event));
    for (const seen of withoutId) pair(seen, sameTokens(seen, byPrompt));
  }
  const sessionBeside = searchBeside([...pairs].filter(([, event]) => event.sessionId === null));
  return [
    ...responses.map((seen) => {
      const event = pairs.get(seen) ?? null;
      return { sessionKey: event?.sessionId ?? seen.owner, seen, event };
    }),
    ...[...unpaired].map((event) => ({
      sessionKey: event.sessionId ?? sessionBeside(event),
      seen: null,
      event,
    })),
  ];
}

/** A setting can keep the session id off events. One without a response goes with its agent, or its neighbour. */
function searchBeside(placed: Pair[]): (event: RequestEvent) => string {
  const byTime = (pairs: Pair[]): SortedIndex<Pair> => new SortedIndex(pairs, ([, { time }]) => time);
  const all = byTime(placed);
  const byAgent = groupBy(placed, ([, { agentId }]) => agentId);
  const ofAgent = onceEach((id: string) => byTime(byAgent.get(id) ?? []));
  return (event) => {
    const { agentId, time } = event;
    const own = agentId === null ? [] : ofAgent(agentId).between(time - LONGEST_PAUSE_MS, time + LONGEST_PAUSE_MS);
    const pair = own[0] ?? all.nearest(time);
    return pair && Math.abs(pair[1].time - time) <= LONGEST_PAUSE_MS ? pair[0].owner : sessionKeyOf(event);
  };
}

/** Scrubbed files and relays can give several requests one id; the tokens then decide. */
function searchById(all: RequestEvent[]): (seen: SeenResponse) => RequestEvent[] {
  const byId = groupBy(all, (event) => event.requestId);
  const byPrompt = onceEach((events: RequestEvent[]) => groupBy(events, (event) => promptKey(null, event)));
  return ({ response, holders }) => {
    const events = response.requestId === null ? [] : (byId.get(response.requestId) ?? []);
    if (events.length < 2) return events;
    const alike = (billedUsage(response) && byPrompt(events).get(promptKey(null, response))) ?? [];
    const inHolder = alike.filter((event) => holders.some((holder) => holder === event.sessionId));
    return inHolder.length > 0 ? inHolder : alike;
  };
}

function sameTokens({ response, holders }: SeenResponse, byPrompt: Map<string, RequestEvent[]>): RequestEvent[] {
  const usage = billedUsage(response);
  if (!usage) return [];
  const events = [...holders, null]
    .flatMap((key) => byPrompt.get(promptKey(key, response)) ?? [])
    .filter(
      (event) =>
        !differ(event.requestId, response.requestId) &&
        (!response.stopped || response.lacksCount || event.usage?.output === usage.output),
    );
  // Behind a gateway, the model that answered can have another name than the one asked for.
  const sameModel = events.filter((event) => canonicalModel(event.model) === canonicalModel(response.model));
  return sameModel.length > 0 ? sameModel : events;
}
