import { isSubagent, SUMMARY, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import { promptTokens, usageFrom } from "../../claude/usage.js";
import { UUID } from "../../claude/uuid.js";
import type { EngineTotal, LogAgent, LogRequest, LogSegment, SummaryTick, TickOutcome } from "../../facts/log.js";
import type { Warnings } from "../../facts/warnings.js";
import { createInterner, detached } from "../../util/strings.js";
import { Clients } from "./clients.js";
import { RequestTracker } from "./requests.js";
import { sharedSegment } from "./shared-segment.js";

const SESSION_IN_NAME = new RegExp(String.raw`(${UUID})\.txt$`);
const WHOLE_VALUE =
  /^(?:a[0-9a-f]{16}|repl_main_thread|sdk|compact|generate_session_title|prompt_suggestion|agent_summary)$/;

/** `--debug` and `/debug` name their file after the session. */
export function sessionInName(path: string): string | null {
  return SESSION_IN_NAME.exec(path)?.[1] ?? null;
}

/** Cuts a log into segments at each launch and each change of session, and gathers each segment's facts. */
export class LogBuilder {
  private readonly segments: LogSegment[] = [];
  /** The reader scans bytes as Latin-1, and hands over slices of its block. */
  private readonly intern = createInterner((text) => Buffer.from(text, "latin1").toString());
  private segment = newSegment("unknown", null);
  private requests = new RequestTracker(this.segment.requests);
  private agents = new Map<string, LogAgent>();
  private readonly clients = new Clients();
  /** The place of the segment in which each subagent was last seen. */
  private readonly agentSegments = new Map<string, number>();
  private agentsAt = -1;
  /** Every engine line, with the place of its segment. */
  private readonly totals: { total: EngineTotal; segment: number; since: number; followsReset: boolean }[] = [];
  /** The places of the segments that several clients wrote at once: from one, up to but not including another. */
  private readonly shared: [number, number][] = [];
  /** When a client last started or changed its session. */
  private changedAt = 0;
  /** Changes of session whose first total has not come. */
  private resets = 0;
  private time: number | null = null;
  /** Whether the log has lines of other categories than the API's, which a filter would have dropped. */
  private unfiltered = false;

  constructor(private readonly warnings: Warnings) {}

  get isEarly(): boolean {
    return this.segment.version === null || this.segment.firstTotal === null;
  }

  get looksBack(): boolean {
    return this.clients.looksBack;
  }

  advanceTo(time: number | null): void {
    this.time = time;
  }

  /** Whether a value at the very end of the file is known to be complete. */
  isWholeValue(value: string | undefined): boolean {
    return (
      WHOLE_VALUE.test(value ?? "") ||
      this.segment.requests.some((each) => each.source === value || each.model === value)
    );
  }

  launch(line: "first line" | "setup"): void {
    // Another client's lines can come between the two of a launch.
    if (line === "setup" && this.clients.awaitsSetup()) return;
    this.endLaunch("launch");
    this.clients.launch(line, this.segments.length);
    this.changedAt = this.time ?? 0;
    this.unfiltered = true;
  }

  exit(): void {
    this.clients.exit();
  }

  version(version: string): void {
    this.segment.version ??= this.intern(version);
  }

  leaveSession(id: string): void {
    this.segment.sessionId = detached(id);
    this.touch();
    this.cut("switch", this.segment.version);
    this.changedAt = this.time ?? 0;
    this.resets++;
  }

  resumeSession(id: string): void {
    if (this.segment.requests.length > 0) this.cut("switch", this.segment.version);
    this.segment.sessionId = detached(id);
    this.segment.resumed = true;
    this.changedAt = this.time ?? 0;
  }

  sessionSeen(id: string): void {
    this.segment.sessionId ??= detached(id);
  }

  snapshot(id: string): void {
    this.segment.snapshotIds.push(detached(id));
  }

  toolUse(id: string): void {
    this.unfiltered = true;
    this.segment.toolUseIds.push(detached(id));
  }

  agentSeen(id: string): LogAgent {
    let agent = this.agents.get(id);
    if (!agent) {
      agent = { id: detached(id), type: null, start: this.time, end: null, requests: null };
      this.agents.set(agent.id, agent);
      const seenIn = this.agentSegments.get(id);
      if (seenIn !== undefined && !this.segment.resumed) this.clients.agentAtWork(seenIn);
      this.agentSegments.set(agent.id, this.segments.length);
      this.agentsAt = this.segments.length;
      this.segment.agents.push(agent);
    }
    agent.end = this.time;
    this.touch();
    return agent;
  }

  agentDone(id: string, type: string, durationMs: number | null, turns: number | null): void {
    const agent = this.agentSeen(id);
    if (agent.requests === null && this.time !== null && durationMs !== null) agent.start = this.time - durationMs;
    agent.type = this.intern(type);
    agent.requests = turns === null ? null : (agent.requests ?? 0) + turns;
  }

  dispatch(model: string): void {
    this.requests.dispatch(this.intern(model), this.time);
  }

  sideQueryFor(purpose: string): void {
    this.requests.announceSideQuery(purpose);
  }

  firstByte(ms: number): void {
    if (!this.segment.firstTotal) this.segment.firstByteMs += ms;
  }

  request(source: string | null): void {
    this.clients.request(source !== null && (isSubagent(source) || source === SUMMARY), this.agentsAt);
    this.segment.showsRequests = true;
    this.requests.send(this.intern(source ?? UNKNOWN_SOURCE), this.time);
    this.touch();
  }

  requestFailed(): void {
    this.requests.cancelLatest();
  }

  forkDone(label: string, messages: number, counts: (number | null)[]): void {
    const usage = usageFrom(counts, null);
    this.touch();
    if (!usage) this.warnings.add("bad-values");
    // Behind some gateways the line shows a prompt of 0, which means unknown.
    else this.requests.forkDone(this.intern(label), messages, promptTokens(usage) > 0 ? usage : null, this.time);
  }

  engineTotal(turn: number, input: number | null, output: number | null, costUsd: number | null, apiMs: number): void {
    if (input === null || output === null || costUsd === null) {
      this.warnings.add("bad-values");
      return;
    }
    const previous = this.segment.lastTotal;
    if (previous && costUsd < previous.costUsd) this.cutAfter(previous.requestsBefore, previous.time);
    const total = {
      turn,
      time: this.time,
      input,
      output,
      costUsd,
      apiMs,
      requestsBefore: this.segment.requests.length,
    };
    const followsReset = this.resets > 0;
    if (this.clients.total(total, followsReset)) this.resets = Math.max(0, this.resets - 1);
    this.totals.push({ total, segment: this.segments.length, since: this.changedAt, followsReset });
    this.segment.firstTotal ??= total;
    this.segment.lastTotal = total;
    this.unfiltered = true;
    this.touch();
  }

  damagedLine(): void {
    this.warnings.add("damaged-lines");
  }

  summaryTimer(agentId: string): void {
    const { id } = this.agentSeen(agentId);
    this.segment.ticks.push({ time: this.time, agentId: id, timerFired: true, outcome: "unknown", messages: 0 });
    this.requests.timerFired(id);
  }

  summaryForked(messages: number): void {
    const tick = this.decide(null, "forked");
    tick.messages = messages;
    this.requests.announceSummary(tick.agentId, null, null, this.time);
  }

  summaryFromNotes(model: string | null, chars: number): void {
    this.requests.announceSummary(this.decide(null, "fromNotes").agentId, this.intern(model), chars, this.time);
  }

  summarySkipped(agentId: string, outcome: TickOutcome): void {
    this.decide(this.agentSeen(agentId).id, outcome);
  }

  summaryResult(agentId: string): void {
    this.requests.summaryDone(this.agentSeen(agentId).id, this.time);
  }

  summariesOff(agentId: string): void {
    this.agentSeen(agentId);
    this.segment.summariesOff = true;
  }

  finish(path: string): LogSegment[] {
    const last = this.segment;
    this.endLaunch("unknown");
    const segments = this.withSharedAsOne();
    // Of an old log, its name is all that we can use.
    const named = sessionInName(path);
    const [only = last, another] = segments;
    if (another || !named || only.sharedTotals) return segments;
    only.sessionId ??= named;
    return [only];
  }

  private endLaunch(next: LogSegment["beginning"]): void {
    this.cut(next, null);
    let from = this.clients.takeSharedSince();
    if (from === null) return;
    // A client of an earlier such stretch can have written in this one too.
    while ((this.shared.at(-1)?.[1] ?? 0) > Math.min(from, this.clients.runningSince))
      from = Math.min(from, this.shared.pop()?.[0] ?? 0);
    if (from < this.segments.length) this.shared.push([from, this.segments.length]);
  }

  private withSharedAsOne(): LogSegment[] {
    const { segments } = this;
    for (const [from, to] of this.shared.toReversed()) {
      const lines = this.totals
        .filter(({ segment }) => segment >= from && segment < to)
        .map(({ total, ...rest }) => ({ ...total, ...rest }));
      segments.splice(from, to - from, sharedSegment(segments.slice(from, to), lines));
    }
    return segments;
  }

  /** A decision line follows its timer line; one that comes later, after a hold, stands alone. */
  private decide(agentId: string | null, outcome: TickOutcome): SummaryTick {
    const { ticks } = this.segment;
    let tick = ticks
      .slice(-16)
      .findLast((each) => each.outcome === "unknown" && (agentId === null || each.agentId === agentId));
    if (!tick) {
      tick = { time: this.time, agentId, timerFired: false, outcome, messages: 0 };
      ticks.push(tick);
    }
    tick.outcome = outcome;
    this.touch();
    return tick;
  }

  private touch(): void {
    this.segment.start ??= this.time;
    this.segment.end = this.time ?? this.segment.end;
  }

  private cut(beginning: LogSegment["beginning"], version: string | null): void {
    const { segment } = this;
    this.requests.finish(segment.showsRequests);
    // Without request lines, the announced summaries stand in for them only now.
    for (const total of segment.showsRequests ? [] : [segment.firstTotal, segment.lastTotal])
      if (total)
        total.requestsBefore = segment.requests.filter(({ sentAt }) => (sentAt ?? 0) <= (total.time ?? 0)).length;
    const sent = (test: (source: string) => boolean): boolean =>
      segment.requests.some((request) => test(request.source));
    const mayHideTicks =
      sent((source) => source === SUMMARY) || !segment.showsRequests || (!this.unfiltered && sent(isSubagent));
    segment.showsTicks = segment.ticks.length > 0 || segment.summariesOff || !mayHideTicks;
    if (segment.requests.length > 0 || segment.lastTotal || segment.agents.length > 0) this.segments.push(segment);
    this.segment = { ...newSegment(beginning, version), openedAt: this.time };
    this.requests = new RequestTracker(this.segment.requests);
    this.agents = new Map();
  }

  /** A running total that falls was reset by a change of session that left no line of its own. */
  private cutAfter(requestCount: number, time: number | null): void {
    const old = this.segment;
    const requests: LogRequest[] = old.requests.splice(requestCount);
    old.end = time;
    this.cut("switch", old.version);
    for (const request of requests) this.segment.requests.push(request);
    this.segment.showsRequests = old.showsRequests;
    this.segment.openedAt = time;
    this.segment.start = requests[0]?.sentAt ?? null;
  }
}

function newSegment(beginning: LogSegment["beginning"], version: string | null): LogSegment {
  return {
    beginning,
    sessionId: null,
    resumed: false,
    version,
    openedAt: null,
    start: null,
    end: null,
    requests: [],
    ticks: [],
    agents: [],
    firstTotal: null,
    lastTotal: null,
    toolUseIds: [],
    snapshotIds: [],
    firstByteMs: 0,
    showsRequests: false,
    showsTicks: false,
    summariesOff: false,
    sharedTotals: null,
  };
}
