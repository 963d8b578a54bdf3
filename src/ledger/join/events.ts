/** Pairs each telemetry event with the response that a transcript has of the same request. */

import { canonicalModel } from "../../claude/model-id.js";
import type { RequestEvent } from "../../facts/events.js";
import { promptKey } from "../../facts/response-index.js";
import { MINUTE } from "../../util/calendar.js";
import { groupBy, maxBy } from "../../util/collections.js";
import { onceEach, SortedIndex } from "../../util/searches.js";
import { compareIdentity } from "../dedupe/events.js";
import type { SeenResponse } from "../dedupe/responses.js";
import { sessionKeyOf } from "../session-keys.js";
import { EventPool } from "./event-pool.js";
import { billedUsage } from "./requests.js";

/** A request with its response, its event or both. */
export interface KnownRequest {
  readonly sessionKey: string;
  readonly seen: SeenResponse | null;
  readonly event: RequestEvent | null;
}

type Pair = [SeenResponse, RequestEvent];

const LONGEST_PAUSE_MS = 15 * MINUTE;

const idOf = ({ requestId }: RequestEvent): string | null => requestId;
const sessionOf = ({ sessionId }: RequestEvent): string | null => sessionId;
const promptOf = (event: RequestEvent): string => promptKey(null, event);
const outputOf = ({ usage }: RequestEvent): number | undefined => usage?.output;
const modelOf = ({ model }: RequestEvent): string | null => canonicalModel(model);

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
    const sameId = searchById(events, unpaired);
    const withoutId = responses.filter((seen) => !pair(seen, sameId(seen)));
    const rest = new EventPool([...unpaired], unpaired);
    for (const seen of withoutId) pair(seen, sameTokens(seen, rest));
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
function searchById(all: RequestEvent[], free: ReadonlySet<RequestEvent>): (seen: SeenResponse) => RequestEvent[] {
  const byId = groupBy(all, idOf);
  const poolOf = onceEach((events: RequestEvent[]) => new EventPool(events, free));
  return (seen) => {
    const { response, holders } = seen;
    const events = response.requestId === null ? [] : (byId.get(response.requestId) ?? []);
    if (events.length < 2) return events;
    const alike = billedUsage(response) ? poolOf(events).having(promptOf, promptKey(null, response)) : [];
    const inHolder = holders.flatMap((holder) => narrowed(alike, sessionOf, holder));
    return nearestOf(inHolder.length > 0 ? inHolder : alike, seen);
  };
}

function sameTokens(seen: SeenResponse, all: EventPool): RequestEvent[] {
  const { response, holders } = seen;
  const usage = billedUsage(response);
  if (!usage) return [];
  const { requestId, stopped, lacksCount, model } = response;
  const samePrompt = all.having(promptOf, promptKey(null, response));
  const bySession = [...holders, null].map((holder) => {
    const own = narrowed(samePrompt, sessionOf, holder);
    const alike = stopped && !lacksCount ? narrowed(own, outputOf, usage.output) : own;
    return requestId === null ? alike : [null, requestId].flatMap((id) => narrowed(alike, idOf, id));
  });
  // Behind a gateway, the model that answered can have another name than the one asked for.
  const sameModel = bySession.map((pools) => narrowed(pools, modelOf, canonicalModel(model)));
  return (sameModel.some((pools) => pools.length > 0) ? sameModel : bySession).flatMap((pools) =>
    nearestOf(pools, seen),
  );
}

function narrowed(pools: EventPool[], ...by: Parameters<EventPool["having"]>): EventPool[] {
  return pools.flatMap((pool) => pool.having(...by));
}

/** In the order of all events, which decides ties. */
function nearestOf(pools: EventPool[], { response }: SeenResponse): RequestEvent[] {
  return pools.flatMap((pool) => pool.around(response.endedAt ?? 0)).sort(compareIdentity);
}
