/** The second stage: the facts of one request become one priced request, in the session that made it. */

import type { PriceTable } from "../../claude/prices.js";
import type { LogSegment } from "../../facts/log.js";
import { concat, groupBy } from "../../util/collections.js";
import type { DistinctFacts } from "../dedupe/index.js";
import type { SeenResponse } from "../dedupe/responses.js";
import { compareSessions } from "../ledger.js";
import { sessionKeyOf } from "../session-keys.js";
import { type KnownRequest, pairEvents } from "./events.js";
import type { Copy, JoinedSession, OpeningBalance } from "./joined.js";
import { closingBalance, type Opening, openingsOf } from "./opening-balances.js";
import { addLinksByTime, linksOfResponses } from "./predecessors.js";
import { addPromptParts } from "./prompt-parts.js";
import { nameSegments, sessionKeysOf } from "./segment-sessions.js";
import { SessionBuilder } from "./session-builder.js";

export function join(facts: DistinctFacts, prices: PriceTable, detail: boolean): JoinedSession[] {
  const requestEvents = facts.events.filter((event) => event.name === "api_request");
  const otherEvents = facts.events.filter((event) => event.name !== "api_request");
  const paired = pairEvents(facts.responses, requestEvents);
  const [requestsOf, eventsOf] = [groupBy(paired, (each) => each.sessionKey), groupBy(otherEvents, sessionKeyOf)];
  const newBuilder = (key: string): SessionBuilder =>
    new SessionBuilder(key, facts, requestsOf.get(key) ?? [], eventsOf.get(key) ?? []);
  const known = new Set([...facts.sessions.keys(), ...requestsOf.keys(), ...facts.gaps.keys()]);
  const builders = new Map([...known].map((key) => [key, newBuilder(key)]));

  // A log seldom names its session, so its segments come once the other inputs have shown the sessions.
  const segments = nameSegments(facts.segments, [...builders.values()], otherEvents);
  const openings = openingsOf(segments);
  const keys = sessionKeysOf(segments, openings);
  for (const [key, own] of groupBy(segments, (segment) => keys.get(segment) as string)) {
    if (!builders.has(key)) builders.set(key, newBuilder(key));
    builders.get(key)?.addSegments(own);
  }
  for (const builder of builders.values()) builder.price(prices);
  for (const group of continuingEachOther([...builders.values()])) {
    const links = linksOfResponses(new Map(concat(group.map((builder) => [...builder.requestsByResponse]))));
    for (const builder of group) addLinksByTime(builder, links);
    addPromptParts(links, prices);
  }

  const balanceOf = (segment: LogSegment): OpeningBalance => {
    const { from, ...opening } = openings.get(segment) as Opening;
    if (typeof from !== "object") return { ...opening, from };
    const sessionKey = keys.get(from) as string;
    return { ...opening, from: { sessionKey, ...closingBalance(from, builders.get(sessionKey)?.logged.get(from)) } };
  };
  const copies = copiesByHolder(paired, builders);
  const followsAnother = orderOf([...builders.values()]);
  return [...builders.values()]
    .map((builder) => {
      const own = copies.get(builder.key) ?? [];
      // A transcript shows whether it is a fork. Without one, any earlier session can be its parent.
      const mayHoldOthers = builder.recorded.hasTranscript ? own.length > 0 : followsAnother(builder);
      return { ...builder.finish(own, balanceOf, detail), mayHoldOthers };
    })
    .sort((a, b) => compareSessions(a.session, b.session));
}

/** Tells whether another session that counts began no later than this one. */
function orderOf(builders: SessionBuilder[]): (builder: SessionBuilder) => boolean {
  const starts = new Map(builders.map((builder) => [builder, builder.start]));
  const firstTwo = [...starts]
    .flatMap(([builder, start]) => (builder.isWanted && start !== null ? { builder, start } : []))
    .sort((a, b) => a.start - b.start)
    .slice(0, 2);
  return (own) => firstTwo.some(({ builder, start }) => builder !== own && start <= (starts.get(own) ?? 0));
}

/** All forks with their parents, and each other session alone, which keeps the links in memory few. */
function continuingEachOther(builders: SessionBuilder[]): Iterable<SessionBuilder[]> {
  const joints = new Set<SeenResponse>();
  for (const { requestsByResponse: own } of builders)
    for (const seen of own.keys()) if (seen.previous && !own.has(seen.previous)) joints.add(seen).add(seen.previous);
  const hasJoint = ({ requestsByResponse }: SessionBuilder): boolean =>
    joints.size > 0 && [...requestsByResponse.keys()].some((seen) => joints.has(seen));
  return groupBy(builders, (builder) => (hasJoint(builder) ? null : builder)).values();
}

function copiesByHolder(paired: KnownRequest[], builders: Map<string, SessionBuilder>): Map<string, Copy[]> {
  const copies: (Copy & { holder: string })[] = [];
  for (const { seen, sessionKey: owner } of paired)
    for (const holder of seen?.holders ?? []) {
      const request = seen && holder !== owner && builders.get(owner)?.requestsByResponse.get(seen);
      if (request) copies.push({ holder, owner, time: seen.response.firstBlockAt, request });
    }
  copies.sort((a, b) => (a.time ?? 0) - (b.time ?? 0));
  return groupBy(copies, ({ holder }) => holder);
}
