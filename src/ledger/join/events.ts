/** Pairs each telemetry event with the response that a transcript has of the same request. */

import { canonicalModel } from "../../claude/model-id.js";
import { samePrompt } from "../../claude/usage.js";
import type { RequestEvent } from "../../facts/events.js";
import { promptKey } from "../../facts/response-index.js";
import { MINUTE } from "../../util/calendar.js";
import { differ, groupBy, maxBy } from "../../util/collections.js";
import type { SeenResponse } from "../dedupe/responses.js";
import { sessionKeyOf } from "../session-keys.js";
import { billedUsage } from "./entries.js";

/** A request with its response, its event or both. */
export interface KnownRequest {
  readonly sessionKey: string;
  readonly seen: SeenResponse | null;
  readonly event: RequestEvent | null;
}

const LONGEST_PAUSE_MS = 15 * MINUTE;

/** By the request id, or else by the token counts. An event outranks a transcript on whose request it was. */
export function pairEvents(responses: readonly SeenResponse[], events: RequestEvent[]): KnownRequest[] {
  const unpaired = new Set(events);
  const pairs = new Map<SeenResponse, RequestEvent>();
  const pair = (seen: SeenResponse, candidates: RequestEvent[]): boolean => {
    const free = candidates.filter((event) => unpaired.has(event));
    const nearest = nearestTo(seen.response.endedAt ?? 0, free, (event) => event.time);
    if (nearest) pairs.set(seen, nearest);
    return nearest !== undefined && unpaired.delete(nearest);
  };
  if (responses.length > 0 && events.length > 0) {
    const byId = groupBy(events, (event) => event.requestId);
    const withoutId = responses.filter((seen) => !pair(seen, sameId(seen, byId)));
    const byPrompt = groupBy(unpaired, (event) => promptKey(event.sessionId, event));
    for (const seen of withoutId) pair(seen, sameTokens(seen, byPrompt));
  }
  const placed = [...pairs].filter(([, event]) => event.sessionId === null);
  return [
    ...responses.map((seen) => {
      const event = pairs.get(seen) ?? null;
      return { sessionKey: event?.sessionId ?? seen.owner, seen, event };
    }),
    ...[...unpaired].map((event) => ({
      sessionKey: event.sessionId ?? sessionBeside(event, placed),
      seen: null,
      event,
    })),
  ];
}

function nearestTo<T>(time: number, items: T[], timeOf: (item: T) => number): T | undefined {
  return maxBy(items, (item) => -Math.abs(timeOf(item) - time));
}

/** A setting can keep the session id off events. One without a response goes with its agent, or its neighbour. */
function sessionBeside(event: RequestEvent, placed: [SeenResponse, RequestEvent][]): string {
  const near = placed.filter(([, other]) => Math.abs(other.time - event.time) <= LONGEST_PAUSE_MS);
  const ofAgent = near.find(([, other]) => event.agentId !== null && other.agentId === event.agentId);
  return (ofAgent ?? nearestTo(event.time, near, ([, other]) => other.time))?.[0].owner ?? sessionKeyOf(event);
}

/** Scrubbed files and relays can give several requests one id; the tokens then decide. */
function sameId({ response, holders }: SeenResponse, byId: Map<string | null, RequestEvent[]>): RequestEvent[] {
  const events = response.requestId === null ? [] : (byId.get(response.requestId) ?? []);
  if (events.length < 2) return events;
  const usage = billedUsage(response);
  const alike = events.filter((event) => event.usage && usage && samePrompt(event.usage, usage));
  const inHolder = alike.filter((event) => holders.some((holder) => holder === event.sessionId));
  return inHolder.length > 0 ? inHolder : alike;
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
