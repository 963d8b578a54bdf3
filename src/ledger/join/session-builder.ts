import { isOfOneRequest, labelsOf } from "../../claude/dimensions.js";
import type { PriceTable } from "../../claude/prices.js";
import { agentTypeOf, isMain, SUMMARY, UNATTRIBUTED } from "../../claude/query-source.js";
import { notesSummaryUsage } from "../../claude/summary-usage.js";
import { isOfEarlierConversation } from "../../facts/detail.js";
import { type Attributes, eventKey, type RequestEvent, type TelemetryEvent } from "../../facts/events.js";
import type { LogSegment } from "../../facts/log.js";
import type { ApiResponse } from "../../facts/transcript.js";
import { concat, earliest, firstPlaceWhere } from "../../util/collections.js";
import type { DistinctFacts } from "../dedupe/index.js";
import type { SeenResponse } from "../dedupe/responses.js";
import { type RecordedSession, recordedSession } from "../dedupe/sessions.js";
import { compareEntries, type JoinedEntry, type NewEntry, newEntry, type Session } from "../ledger.js";
import { isStandIn } from "../session-keys.js";
import { missesAgentFile } from "./agent-files.js";
import { AgentList } from "./agents.js";
import {
  addEvent,
  addLogRequest,
  completeOutput,
  entriesOfOtherModels,
  entriesOfResults,
  entryOfResponse,
  hasCounts,
} from "./entries.js";
import { addEventDetail } from "./event-detail.js";
import type { KnownRequest } from "./events.js";
import type { Copy, JoinedSession, OpeningBalance } from "./joined.js";
import { matchLogRequests, searchNear } from "./log-requests.js";
import { priceEntry, priceExtras } from "./pricing.js";
import { inferSummaries } from "./summary-times.js";

/** One session while its facts are joined. It sees no other session. */
export class SessionBuilder {
  readonly recorded: RecordedSession;
  readonly entries: NewEntry[] = [];
  readonly agents = new AgentList();
  readonly responses: ApiResponse[] = [];
  readonly entriesByResponse = new Map<SeenResponse, NewEntry>();
  /** The entries of each segment's requests, in the log's order. */
  readonly logged = new Map<LogSegment, NewEntry[]>();
  version: string | null;
  anchor: string | null = null;
  hasEvents = false;
  private readonly lackingCounts: string[] = [];
  private attributes: Attributes | null = null;
  /** The responses that cost more than their own tokens. */
  private readonly withExtras: { webSearches: number; entry: NewEntry; others: NewEntry[] }[] = [];

  /** `events` are its events other than requests. */
  constructor(
    readonly key: string,
    private readonly facts: DistinctFacts,
    requests: readonly KnownRequest[],
    readonly events: readonly TelemetryEvent[],
  ) {
    this.recorded = facts.sessions.get(key) ?? recordedSession([]);
    this.version = this.recorded.version;
    for (const { seen, event } of requests) {
      if (seen) this.entriesByResponse.set(seen, this.addResponse(seen.response, event));
      else if (event) this.addEvent(this.add(newEntry(event.source, null)), event);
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
    const times = [...this.entries.map(({ endedAt }) => endedAt), ...[...this.logged.keys()].map(({ start }) => start)];
    return times.reduce<number | null>((first, time) => earliest(first, time ?? 0), null);
  }

  addSegments(segments: readonly LogSegment[]): void {
    const entriesNear = searchNear(this.entries);
    const matched = new Set<NewEntry>();
    const summarised = new Set<string | null>();
    for (const [index, segment] of segments.entries()) {
      const next = segments[index + 1];
      const unmatched = entriesNear(segment).filter((entry) => !matched.has(entry));
      const known = matchLogRequests(segment, unmatched, next?.beginning === "unknown" ? null : next?.start);
      for (const entry of known.values()) matched.add(entry);
      const entries = segment.requests.map((request) => {
        const entry = known.get(request) ?? this.add(newEntry(request.source, request.endedAt ?? request.sentAt));
        addLogRequest(entry, request, segment);
        if (request.notesChars !== null && entry.usage === null && entry.costUsd === null) {
          entry.usage = notesSummaryUsage(request.notesChars, !summarised.has(request.agentId));
          entry.fromNotes = true;
        }
        if (request.source === SUMMARY) summarised.add(request.agentId);
        return entry;
      });
      this.logged.set(segment, entries);
      this.version = segment.version ?? this.version;
      this.anchor ??= segment.toolUseIds[0] ?? null;
      for (const agent of segment.agents) this.agents.addLogged(agent);
    }
  }

  /** Once all its facts are added. */
  price(prices: PriceTable): void {
    if (this.entries.length === 0) for (const entry of entriesOfResults(this.recorded.results)) this.add(entry);
    this.completeOutputs();
    for (const entry of this.entries) priceEntry(entry, prices);
    for (const { webSearches, entry, others } of this.withExtras) {
      for (const other of others) other.complete = entry.complete;
      priceExtras(entry, webSearches, others, prices);
    }
    if (this.agents.byId.size === 0) return;
    const replies = [...this.entriesByResponse].map(([{ response }, entry]) => ({ response, entry }));
    inferSummaries(replies, this.entries, this.facts.agentMetas, prices);
  }

  finish(
    copies: Copy[],
    balanceOf: (segment: LogSegment) => OpeningBalance,
    detail: boolean,
  ): Omit<JoinedSession, "mayHoldOthers"> {
    const { key, recorded, responses, hasEvents, lackingCounts } = this;
    const entries = this.entries.sort(compareEntries);
    addEventDetail(this.events, entries, detail);
    const segments = [...this.logged].map(([each, own]) => ({ ...each, entries: own, opening: balanceOf(each) }));
    const lostEvents = this.markGaps(entries, segments);
    const showsTicks = segments.length > 0 && segments.every((each) => each.showsTicks);
    const first = entries.find((entry) => isMain(entry.source));
    const startsLate = first?.detail?.incoming?.some(isOfEarlierConversation);
    const session: Session<JoinedEntry> = {
      id: isStandIn(key) ? null : key,
      key,
      version: entries.findLast((entry) => entry.version !== null)?.version ?? this.version,
      project: recorded.project,
      title: recorded.title,
      labels: labelsOf(({ ofSession }, name) =>
        ofSession ? entries.findLast(({ labels }) => labels[name])?.labels[name] : null,
      ),
      attributes: this.attributes,
      entries,
      ticks: showsTicks ? concat(segments.map((each) => each.ticks)) : null,
      agents: this.agents.inOrder(),
      summariesOff: segments.some((each) => each.summariesOff),
      continued: Boolean(copies[0] || startsLate || (!first?.inTranscript && segments[0]?.resumed)),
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
  private markGaps(entries: NewEntry[], segments: readonly LogSegment[]): boolean {
    const gaps = (this.facts.gaps.get(this.key) ?? []).filter(
      ({ from, to }) =>
        !segments.some((each) => each.showsRequests && (each.start ?? 0) <= from && to <= (each.end ?? 0)),
    );
    for (const { from } of gaps) {
      // The lost batch may have held all its requests.
      if (entries.length === 0) entries.push({ ...newEntry(UNATTRIBUTED, from), requests: null });
      const after = firstPlaceWhere(entries, ({ endedAt }) => (endedAt ?? 0) > from);
      for (const entry of [entries[after - 1], entries[after]]) if (entry) entry.complete = false;
    }
    return gaps.length > 0;
  }

  private completeOutputs(): void {
    const { results } = this.recorded;
    if (results.length === 0) return;
    const byId = new Map([...this.entriesByResponse].map(([{ response }, entry]) => [response.messageId, entry]));
    for (const result of results)
      completeOutput(
        result.replyIds.flatMap((id) => byId.get(id) ?? []),
        result,
      );
  }

  private add(entry: NewEntry): NewEntry {
    this.entries.push(entry);
    return entry;
  }

  private addResponse(response: ApiResponse, event: RequestEvent | null): NewEntry {
    const meta = this.facts.agentMetas.get(response.agentId ?? "");
    const entry = this.add(entryOfResponse(response, meta));
    if (response.otherModels || response.webSearches > 0) {
      const others = entriesOfOtherModels(response, entry).map((other) => this.add(other));
      this.withExtras.push({ webSearches: response.webSearches, entry, others });
    }
    if (event) this.addEvent(entry, event);
    this.responses.push(response);
    this.anchor ??= response.tools?.[0]?.id ?? null;
    if (entry.agentId !== null)
      this.agents.addResponse(entry.agentId, response, meta?.type ?? response.agentType ?? agentTypeOf(entry.source));
    return entry;
  }

  private addEvent(entry: NewEntry, event: RequestEvent): void {
    addEvent(entry, event);
    const before = this.hasEvents ? this.attributes : event.attributes?.filter(([key]) => !isOfOneRequest(key));
    this.attributes =
      before?.filter(([key, value]) => event.attributes?.some((pair) => pair[0] === key && pair[1] === value)) ?? null;
    this.hasEvents = true;
    this.version = event.version ?? this.version;
    this.anchor ??= event.exported?.anchor ?? null;
    this.agents.addEntry(entry);
  }
}
