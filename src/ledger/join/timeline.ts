/** Every known request by time, to find the sessions of a log that shares no id with them. */

import { areOtherModels } from "../../claude/model-id.js";
import { isConversation, isMain, kindOfSource, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import type { LogRequest, LogSegment } from "../../facts/log.js";
import { TURN_END_MS } from "../../facts/log.js";
import { startOf } from "../../profile/profile.js";
import { MINUTE } from "../../util/calendar.js";
import { firstPlaceWhere, groupBy, maxBy } from "../../util/collections.js";
import type { JoinedRequest } from "../ledger.js";
import type { SessionBuilder } from "./session-builder.js";

export const SAME_MOMENT_MS = 250;
const LONGEST_FIRST_BLOCK_MS = 10 * MINUTE;
const MOST_VOTES = 200;
/** The log has all of its session's requests, but a retry can hide one's time. */
const MOST_MISSED = 0.34;

interface Moment {
  session: SessionBuilder;
  request: JoinedRequest;
  /** When it was sent, or else when it ended. */
  at: number;
}

/** Whether an engine line can be the one that followed this request. */
export function endsTurn({ source, endedAt }: JoinedRequest, lineAt: number): boolean {
  return isMain(source) && endedAt !== null && endedAt <= lineAt && lineAt - endedAt < TURN_END_MS;
}

export class Timeline {
  private sorted: Moment[] | null = null;

  constructor(private readonly sessions: SessionBuilder[]) {}

  /** The sessions whose requests of that time are in the segment, the one with the most first. */
  sendersIn(segment: LogSegment): SessionBuilder[] {
    const sent = segment.requests.filter(({ sentAt }) => sentAt !== null).slice(0, MOST_VOTES);
    const steps = sent.filter(({ source }) => isConversation(source)).length;
    const answered = new Set<Moment>();
    for (const logRequest of sent) {
      const free = this.answersTo(logRequest, segment).filter((each) => !answered.has(each));
      for (const [first] of groupBy(free, ({ session }) => session).values()) answered.add(first as Moment);
    }
    // At either end, a request's line can lie just beyond a cut.
    const during = this.between(sent[0]?.sentAt ?? 0, (sent.at(-1)?.sentAt ?? 0) - SAME_MOMENT_MS);
    const missed = groupBy(
      during.filter((each) => each.request.count === 1 && !answered.has(each)),
      ({ session }) => session,
    );
    // A session's own inputs can be cut, and a log can be of several, so it need not have most of the log's requests.
    const isEnough = (session: SessionBuilder, own: Moment[]): boolean =>
      session.isWanted ||
      own.length * 2 > steps ||
      (segment.sharedTotals !== null && own.some(({ request }) => request.sentAt));
    return [...groupBy(answered, ({ session }) => session)]
      .filter(
        ([session, own]) => (missed.get(session)?.length ?? 0) <= own.length * MOST_MISSED && isEnough(session, own),
      )
      .sort((a, b) => b[1].length - a[1].length)
      .map(([session]) => session);
  }

  endingTurnAt(lineAt: number): SessionBuilder | undefined {
    const ended = this.between(lineAt - LONGEST_FIRST_BLOCK_MS, lineAt).filter(({ request }) =>
      endsTurn(request, lineAt),
    );
    return maxBy(ended, ({ request }) => request.endedAt ?? 0)?.session;
  }

  private answersTo(logRequest: LogRequest, segment: LogSegment): Moment[] {
    const sent = logRequest.sentAt ?? 0;
    const lastEnd = Math.min(sent + LONGEST_FIRST_BLOCK_MS, segment.lastTotal?.time ?? sent + MINUTE);
    return this.between(
      (logRequest.firstTryAt ?? sent) - SAME_MOMENT_MS,
      Math.max(sent + SAME_MOMENT_MS, lastEnd),
    ).filter(
      ({ request, at }) =>
        (request.sentAt === null ? at >= sent : at <= sent + SAME_MOMENT_MS) &&
        (kindOfSource(request.source) === kindOfSource(logRequest.source) || request.source === UNKNOWN_SOURCE) &&
        !areOtherModels(logRequest.model, request.model),
    );
  }

  private between(from: number, to: number): Moment[] {
    this.sorted ??= this.sessions
      .flatMap((session) => session.requests.map((request) => ({ session, request, at: startOf(request) })))
      .sort((a, b) => a.at - b.at);
    return this.sorted.slice(firstFrom(this.sorted, from), firstFrom(this.sorted, to + 1));
  }
}

function firstFrom(moments: Moment[], time: number): number {
  return firstPlaceWhere(moments, ({ at }) => at >= time);
}
