import { COMPACT, SIDE_QUERY, SUMMARY } from "../../claude/query-source.js";
import { noUsage, type Usage } from "../../claude/usage.js";
import type { LogRequest } from "../../facts/log.js";

/** A dispatch line that no request line followed this soon belongs to a request that was never sent. */
const DISPATCH_LIFETIME_MS = 5000;
/** How far back an answer line looks for its request. */
const MOST_OPEN_REQUESTS = 512;

/** Pairs the lines that describe one request: dispatch, request, error, usage and summary result. */
export class RequestTracker {
  private readonly dispatched: { model: string; time: number | null }[] = [];
  /** Summaries that were decided on, and whose request line has not come yet. */
  private readonly announced: LogRequest[] = [];
  /** The purposes of side queries whose request line has not come yet. */
  private readonly purposes: string[] = [];
  private readonly sideQueries = new Set<LogRequest>();
  private readonly failed = new Map<string, LogRequest>();
  private latest: LogRequest | null = null;
  private lastTimerAgent: string | null = null;
  private unclaimed: { usage: Usage | null; time: number | null } | null = null;
  private readonly answered = new Set<LogRequest>();

  constructor(private readonly requests: LogRequest[]) {}

  dispatch(model: string, time: number | null): void {
    this.dispatched.push({ model, time });
  }

  timerFired(agentId: string): void {
    this.lastTimerAgent = agentId;
  }

  announceSummary(agentId: string | null, model: string | null, notesChars: number | null, time: number | null): void {
    // The agent's previous summary, if still waiting, was never sent.
    const stale =
      this.requests.length > 0 && agentId !== null ? this.announced.findIndex((each) => each.agentId === agentId) : -1;
    if (stale >= 0) this.announced.splice(stale, 1);
    this.announced.push({ ...newRequest(SUMMARY, time), agentId, model, notesChars });
  }

  announceSideQuery(purpose: string): void {
    this.purposes.push(purpose);
  }

  send(logged: string, time: number | null): void {
    const source = (logged === SIDE_QUERY && this.purposes.shift()) || logged;
    const announced = source === SUMMARY ? this.announced.shift() : undefined;
    const retried = announced ? undefined : this.failed.get(logged);
    if (retried) this.failed.delete(logged);
    const request = announced ?? retried ?? newRequest(source, time);
    if (retried) request.firstTryAt ??= retried.sentAt;
    if (source === SUMMARY) request.agentId ??= announced ? null : this.lastTimerAgent;
    request.sentAt = time;
    request.model = this.takeDispatch(time) ?? request.model;
    this.requests.push(request);
    this.latest = request;
    if (logged === SIDE_QUERY) this.sideQueries.add(request);
  }

  /** The error line names no source; the latest request is the best guess. */
  cancelLatest(): void {
    const request = this.requests.at(-1);
    if (!request || request !== this.latest) return;
    this.requests.pop();
    this.failed.set(this.sideQueries.has(request) ? SIDE_QUERY : request.source, request);
    // Parallel requests can fail together, one line each.
    const before = this.requests.at(-1);
    const together = before && before.endedAt === null && (request.sentAt ?? 0) - (before.sentAt ?? 0) < 250;
    this.latest = together ? before : null;
  }

  forkDone(label: string, messages: number, usage: Usage | null, time: number | null): void {
    if (label === SUMMARY) {
      this.placeUnclaimed();
      this.unclaimed = { usage, time };
      return;
    }
    const source = label.endsWith(COMPACT) ? COMPACT : label;
    const open = this.open(source);
    const covered = messages > 1 ? open : open.slice(-1);
    for (const request of covered) {
      this.answer(request, usage && (request === covered.at(-1) ? usage : noUsage()), time);
      request.pooled = covered.length > 1;
    }
  }

  /** The usage line directly precedes the result line, which names the agent. */
  summaryDone(agentId: string, time: number | null): void {
    const open = this.open(SUMMARY);
    const request = open.findLast((each) => each.agentId === agentId) ?? open.find((each) => each.agentId === null);
    if (request) {
      request.agentId = agentId;
      this.answer(request, this.unclaimed?.usage ?? null, time);
    }
    this.unclaimed = null;
  }

  finish(showsRequests: boolean): void {
    this.placeUnclaimed();
    if (!showsRequests) for (const request of this.announced.splice(0)) this.requests.push(request);
  }

  /** A summary that came back empty has a usage line but no result line. */
  private placeUnclaimed(): void {
    const request = this.unclaimed && this.open(SUMMARY).find((each) => each.notesChars === null);
    if (request && this.unclaimed) this.answer(request, this.unclaimed.usage, this.unclaimed.time);
    this.unclaimed = null;
  }

  /** In a log without request lines, the announcements stand for the requests. */
  private open(source: string): LogRequest[] {
    const known = this.requests.length > 0 ? this.requests : this.announced;
    return known.slice(-MOST_OPEN_REQUESTS).filter((each) => each.source === source && !this.answered.has(each));
  }

  private answer(request: LogRequest, usage: Usage | null, time: number | null): void {
    request.usage = usage;
    request.endedAt = time;
    this.answered.add(request);
  }

  /** First in, first out: parallel requests dispatch together before any of them is sent. */
  private takeDispatch(time: number | null): string | null {
    for (let next = this.dispatched.shift(); next; next = this.dispatched.shift()) {
      const isStale = time !== null && next.time !== null && time - next.time > DISPATCH_LIFETIME_MS;
      if (!isStale || this.dispatched.length === 0) return next.model;
    }
    return null;
  }
}

function newRequest(source: string, time: number | null): LogRequest {
  return {
    sentAt: time,
    firstTryAt: null,
    endedAt: null,
    source,
    model: null,
    agentId: null,
    usage: null,
    pooled: false,
    notesChars: null,
  };
}
