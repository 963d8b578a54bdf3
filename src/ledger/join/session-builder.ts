import { isOfOneRequest, labelsOf } from "../../claude/dimensions.js";
import type { PriceTable } from "../../claude/prices.js";
import { agentTypeOf, isMain, SUMMARY, UNATTRIBUTED } from "../../claude/query-source.js";
import { notesSummaryUsage } from "../../claude/summary-usage.js";
import { type Attributes, eventKey, type RequestEvent, type TelemetryEvent } from "../../facts/events.js";
import type { LogSegment } from "../../facts/log.js";
import type { ApiResponse } from "../../facts/transcript.js";
import { concat, earliest, firstPlaceWhere } from "../../util/collections.js";
import type { DistinctFacts } from "../dedupe/index.js";
import type { SeenResponse } from "../dedupe/responses.js";
import { type RecordedSession, recordedSession } from "../dedupe/sessions.js";
import type { LedgerSession } from "../ledger.js";
import { compareRequests, type NewRequest, newRequest } from "../ledger.js";
import { isStandIn } from "../session-keys.js";
import { missesAgentFile } from "./agent-files.js";
import { AgentList } from "./agents.js";
import { addEventDetail } from "./event-detail.js";
import type { KnownRequest } from "./events.js";
import type { Copy, JoinedSession, OpeningBalance } from "./joined.js";
import { matchLogRequests, searchNear } from "./log-requests.js";
import { priceExtras, priceRequest } from "./pricing.js";
import {
  addEvent,
  addLogRequest,
  completeOutput,
  hasCounts,
  requestOfResponse,
  requestsOfOtherModels,
  requestsOfResults,
} from "./requests.js";
import { inferSummaries } from "./summary-times.js";

/** One session while its facts are joined. It sees no other session. */
export class SessionBuilder {
  readonly recorded: RecordedSession;
  readonly requests: NewRequest[] = [];
  readonly agents = new AgentList();
  readonly responses: ApiResponse[] = [];
  readonly requestsByResponse = new Map<SeenResponse, NewRequest>();
  /** The requests of each segment's requests, in the log's order. */
  readonly logged = new Map<LogSegment, NewRequest[]>();
  version: string | null;
  anchor: string | null = null;
  hasEvents = false;
  private readonly lackingCounts: string[] = [];
  private attributes: Attributes | null = null;
  /** The responses that cost more than their own tokens. */
  private readonly withExtras: { webSearches: number; request: NewRequest; others: NewRequest[] }[] = [];

  /** `events` are its events other than requests. */
  constructor(
    readonly key: string,
    private readonly facts: DistinctFacts,
    paired: readonly KnownRequest[],
    readonly events: readonly TelemetryEvent[],
  ) {
    this.recorded = facts.sessions.get(key) ?? recordedSession([]);
    this.version = this.recorded.version;
    for (const { seen, event } of paired) {
      if (seen) this.requestsByResponse.set(seen, this.addResponse(seen.response, event));
      else if (event) this.addEvent(this.add(newRequest(event.source, null)), event);
      if (!event?.usage && !event?.exported && !(seen && hasCounts(seen.response)))
        this.lackingCounts.push(
          ...[seen?.response.messageId, event && eventKey(event)].filter((id) => typeof id === "string"),
        );
    }
    for (const event of events) if (event.name === "tool_result") this.anchor ??= event.toolUseId;
    this.agents.addEvents(events);
  }

  /** An input that the user gave has it. */
  get isWanted(): boolean {
    return this.recorded.wanted || this.hasEvents || this.logged.size > 0 || this.facts.gaps.has(this.key);
  }

  /** When it first spent something: 0 if that has no time, and null if it spent nothing. */
  get start(): number | null {
    const times = [
      ...this.requests.map(({ endedAt }) => endedAt),
      ...[...this.logged.keys()].map(({ start }) => start),
    ];
    return times.reduce<number | null>((first, time) => earliest(first, time ?? 0), null);
  }

  addSegments(segments: readonly LogSegment[]): void {
    const requestsNear = searchNear(this.requests);
    const matched = new Set<NewRequest>();
    const summarised = new Set<string | null>();
    for (const [index, segment] of segments.entries()) {
      const next = segments[index + 1];
      const unmatched = requestsNear(segment).filter((request) => !matched.has(request));
      const known = matchLogRequests(segment, unmatched, next?.beginning === "unknown" ? null : next?.start);
      for (const request of known.values()) matched.add(request);
      const requests = segment.requests.map((logRequest) => {
        const request =
          known.get(logRequest) ?? this.add(newRequest(logRequest.source, logRequest.endedAt ?? logRequest.sentAt));
        addLogRequest(request, logRequest, segment);
        if (logRequest.notesChars !== null && request.usage === null && request.costUsd === null) {
          request.usage = notesSummaryUsage(logRequest.notesChars, !summarised.has(logRequest.agentId));
          request.fromNotes = true;
        }
        if (logRequest.source === SUMMARY) summarised.add(logRequest.agentId);
        return request;
      });
      this.logged.set(segment, requests);
      this.version = segment.version ?? this.version;
      this.anchor ??= segment.toolUseIds[0] ?? null;
      for (const agent of segment.agents) this.agents.addLogged(agent);
    }
  }

  /** Once all its facts are added. */
  price(prices: PriceTable): void {
    if (this.requests.length === 0) for (const request of requestsOfResults(this.recorded.results)) this.add(request);
    this.completeOutputs();
    for (const request of this.requests) priceRequest(request, prices);
    for (const { webSearches, request, others } of this.withExtras) {
      for (const other of others) other.complete = request.complete;
      priceExtras(request, webSearches, others, prices);
    }
    if (this.agents.byId.size === 0) return;
    const replies = [...this.requestsByResponse].map(([{ response }, request]) => ({ response, request }));
    inferSummaries(replies, this.requests, this.facts.agentMetas, prices);
  }

  finish(
    copies: Copy[],
    balanceOf: (segment: LogSegment) => OpeningBalance,
    detail: boolean,
  ): Omit<JoinedSession, "mayHoldOthers"> {
    const { key, recorded, responses, hasEvents, lackingCounts } = this;
    const requests = this.requests.sort(compareRequests);
    addEventDetail(this.events, requests, detail);
    const segments = [...this.logged].map(([each, own]) => ({ ...each, joined: own, opening: balanceOf(each) }));
    const lostEvents = this.markGaps(requests, segments);
    const showsTicks = segments.length > 0 && segments.every((each) => each.showsTicks);
    const first = requests.find((request) => isMain(request.source));
    const session: LedgerSession = {
      id: isStandIn(key) ? null : key,
      key,
      version: requests.findLast((request) => request.version !== null)?.version ?? this.version,
      project: recorded.project,
      title: recorded.title,
      labels: labelsOf(({ ofSession }, name) =>
        ofSession ? requests.findLast(({ labels }) => labels[name])?.labels[name] : null,
      ),
      attributes: this.attributes,
      requests,
      ticks: showsTicks ? concat(segments.map((each) => each.ticks)) : null,
      agents: this.agents.inOrder(),
      summariesOff: segments.some((each) => each.summariesOff),
      continued: Boolean(copies[0] || (!first?.inTranscript && segments[0]?.resumed)),
      itemised: true,
      anchor: this.anchor,
    };
    const lacksAgentFile = missesAgentFile(responses, recorded.workflowAgents, this.facts.agentFiles);
    return {
      ...recorded,
      session,
      wanted: this.isWanted,
      hasEvents,
      responses,
      lostEvents,
      lacksAgentFile,
      lackingCounts,
      copies,
      segments,
    };
  }

  /** The requests on both sides of lost events no longer vouch for what lies between them, unless a log shows that. */
  private markGaps(requests: NewRequest[], segments: readonly LogSegment[]): boolean {
    const gaps = (this.facts.gaps.get(this.key) ?? []).filter(
      ({ from, to }) =>
        !segments.some((each) => each.showsRequests && (each.start ?? 0) <= from && to <= (each.end ?? 0)),
    );
    for (const { from } of gaps) {
      // The lost batch may have held all its requests.
      if (requests.length === 0) requests.push({ ...newRequest(UNATTRIBUTED, from), count: null });
      const after = firstPlaceWhere(requests, ({ endedAt }) => (endedAt ?? 0) > from);
      for (const request of [requests[after - 1], requests[after]]) if (request) request.complete = false;
    }
    return gaps.length > 0;
  }

  private completeOutputs(): void {
    const { results } = this.recorded;
    if (results.length === 0) return;
    const byId = new Map([...this.requestsByResponse].map(([{ response }, request]) => [response.messageId, request]));
    for (const result of results)
      completeOutput(
        result.replyIds.flatMap((id) => byId.get(id) ?? []),
        result,
      );
  }

  private add(request: NewRequest): NewRequest {
    this.requests.push(request);
    return request;
  }

  private addResponse(response: ApiResponse, event: RequestEvent | null): NewRequest {
    const meta = this.facts.agentMetas.get(response.agentId ?? "");
    const request = this.add(requestOfResponse(response, meta));
    if (response.otherModels || response.webSearches > 0) {
      const others = requestsOfOtherModels(response, request).map((other) => this.add(other));
      this.withExtras.push({ webSearches: response.webSearches, request, others });
    }
    if (event) this.addEvent(request, event);
    this.responses.push(response);
    this.anchor ??= response.tools?.[0]?.id ?? null;
    if (request.agentId !== null)
      this.agents.addResponse(
        request.agentId,
        response,
        meta?.type ?? response.agentType ?? agentTypeOf(request.source),
      );
    return request;
  }

  private addEvent(request: NewRequest, event: RequestEvent): void {
    addEvent(request, event);
    const before = this.hasEvents ? this.attributes : event.attributes?.filter(([key]) => !isOfOneRequest(key));
    this.attributes =
      before?.filter(([key, value]) => event.attributes?.some((pair) => pair[0] === key && pair[1] === value)) ?? null;
    this.hasEvents = true;
    this.version = event.version ?? this.version;
    this.anchor ??= event.exported?.anchor ?? null;
    this.agents.addRequest(request);
  }
}
