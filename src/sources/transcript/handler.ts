import { basename } from "node:path";
import { labelsOf } from "../../claude/dimensions.js";
import { HEADLESS_MAIN, MAIN, RECAP, sideRequestOf, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import type { Facts } from "../../facts/input.js";
import { mergeUsage, ResponseIndex } from "../../facts/response-index.js";
import type { CostState } from "../../facts/totals.js";
import { type ApiResponse, newPart, type TranscriptPart } from "../../facts/transcript.js";
import { asAmount, asName, asObject, asTime, type Json } from "../../facts/values.js";
import { earliest, getOrAdd, latest } from "../../util/collections.js";
import { createInterner } from "../../util/strings.js";
import type { Need, RecordHandler } from "../io/json-records.js";
import type { ReadContext } from "../reader.js";
import type { Keys } from "../scanner.js";
import { AgentEnding } from "./agent-ending.js";
import { hasToolResult } from "./content.js";
import { DetailCollector, FORK_MARK } from "./detail.js";
import { COST_KEYS, DETAIL_KEYS } from "./keys.js";
import { Launches } from "./launches.js";
import { limitNoticeOf } from "./limit-notices.js";
import { addToolCalls, isNotice, modelTotals, responseOf } from "./messages.js";
import { SideRequestFile } from "./side-request-file.js";
import { ConversationTree } from "./tree.js";
import { commandIn, isQueued, isUsersPrompt } from "./user-messages.js";
import { ZeroedUsage } from "./zeroed-usage.js";

const intern = createInterner();

interface SessionState {
  part: TranscriptPart;
  index: ResponseIndex<ApiResponse>;
  /** By agent id; the main thread's is under null. */
  lastResponse: Map<string | null, ApiResponse>;
}

/** Reads main and subagent transcripts. Each line belongs to the session that it names. */
export class TranscriptHandler implements RecordHandler {
  readonly keys: Keys;
  private readonly sessions = new Map<string, SessionState>();
  private readonly sentRequests = new Map<string, { time: number | null; source: string | null }>();
  private readonly tree = new ConversationTree();
  private readonly zeroed = new ZeroedUsage();
  private readonly launches = new Launches();
  private readonly ending = new AgentEnding();
  private readonly sideRequest: SideRequestFile | null;
  /** By session id. A title alone makes no session. */
  private readonly titles = new Map<string, Partial<TranscriptPart>>();
  private readonly detail: DetailCollector | null;
  private readonly fileStem: string;
  private current: SessionState | null = null;
  private snapshotIds: string[] = [];
  /** The session whose `cost-state` came last, until a line with a time follows it. */
  private undated: SessionState | null = null;
  private modelOfCall: string | null = null;
  /** The user has given a prompt since the main thread's latest response. */
  private prompted = false;
  private afterEffort = false;
  private recognised = false;
  private isFork = false;

  constructor(private readonly context: ReadContext) {
    this.keys = context.detail ? DETAIL_KEYS : COST_KEYS;
    this.detail = context.detail ? new DetailCollector(this.tree, intern, context.text ?? "none") : null;
    this.fileStem = basename(context.path).split(".", 1)[0] ?? "";
    const source = sideRequestOf(this.fileStem.replace(/^agent-/, ""));
    this.sideRequest = source === null ? null : new SideRequestFile(source);
  }

  needs(record: Json): Need {
    if (this.detail) return this.detail.needsWholeLine(record) ? "whole line" : null;
    const { type } = record;
    const message = asObject(record.message);
    const hasText =
      type === "assistant"
        ? message && isNotice(record, message)
        : type === "user"
          ? Array.isArray(message?.content) && !hasToolResult(message.content)
          : isQueued(record) || record.subtype === "local_command";
    return hasText ? "later keys" : null;
  }

  take(record: Json): void {
    const { type } = record;
    if (typeof type !== "string") return;
    this.recognised ||=
      record.sessionId !== undefined ||
      record.parentUuid !== undefined ||
      record.leafUuid !== undefined ||
      type === "assistant" ||
      type === "file-history-snapshot";
    if (this.undated) this.lookPastTotal(this.undated, record);
    if (type === "assistant" || type === "user") this.ending.take(record);
    else if (type === FORK_MARK) this.isFork = true;
    if (type === "assistant") this.takeResponse(record);
    else if (type === "api-request") this.takeSentRequest(record);
    else if (type === "cost-state") this.takeCostState(record);
    else if (type === "system") this.takeSystem(record);
    else if (type === "file-history-snapshot") this.takeSnapshot(record);
    else if (type === "attachment" && asObject(record.attachment)?.type === "model_call") this.takeModelCall(record);
    else if (type === "ai-title" || type === "custom-title") this.takeTitle(record);
    else if (type === "user") this.takeUser(record);
    else if (type === "result") this.takeJournalResult(record);
    else this.takeIncoming(record);
    if (typeof record.uuid === "string") this.tree.addLine(record.uuid, asName(record.parentUuid));
  }

  finish(): Facts | null {
    // Without a part, nothing would say that a file with only a task is cut.
    if (!this.current && this.ending.task) this.sessionOf(this.ending.task);
    if (this.current) this.claimSnapshots(this.current);
    const { lacksStart } = this.tree;
    const stopsEarly = this.fileStem.startsWith("agent-") && this.ending.isOpen;
    // A fork's first line follows one of its parent's.
    const isCut = !this.sideRequest && (stopsEarly || this.tree.orphans > Number(this.isFork));
    const parts = [...this.sessions].map(([id, { part }]) =>
      Object.assign(part, { lacksStart, isCut }, this.titles.get(id)),
    );
    if (this.detail) this.detail.finish(parts.map(({ responses }) => responses));
    else for (const { responses } of parts) this.tree.link(responses);
    for (const { responses } of parts) this.zeroed.restore(responses);
    return this.recognised ? { kind: "transcript", parts } : null;
  }

  private sessionIdOf(record: Json): string {
    return asName(record.sessionId) ?? this.current?.part.sessionId ?? this.fileStem;
  }

  private sessionOf(record: Json): SessionState {
    const id = this.sessionIdOf(record);
    if (this.current?.part.sessionId !== id) {
      this.current = getOrAdd(this.sessions, id, () => ({
        part: newPart(intern(id)),
        index: new ResponseIndex<ApiResponse>((each) => each),
        lastResponse: new Map(),
      }));
    }
    const { part } = this.current;
    const time = asTime(record.timestamp);
    if (part.costStates.length > 0 && record.isSidechain !== true) dateTotals(part, time);
    part.start = earliest(part.start, time);
    part.end = latest(part.end, time);
    part.cwd ??= intern(asName(record.cwd));
    part.version = intern(asName(record.version)) ?? part.version;
    this.claimSnapshots(this.current);
    return this.current;
  }

  private agentOf(record: Json): string | null {
    const inName = record.isSidechain === true && this.fileStem.startsWith("agent-") ? this.fileStem.slice(6) : null;
    return intern(asName(record.agentId) ?? inName);
  }

  private lastResponseFor(record: Json): ApiResponse | null {
    return this.sessions.get(this.sessionIdOf(record))?.lastResponse.get(this.agentOf(record)) ?? null;
  }

  private threadOf(record: Json): string {
    return `${this.sessionIdOf(record)} ${this.agentOf(record)}`;
  }

  /** A line that is no response, and can put something into the context. */
  private takeIncoming(record: Json): void {
    if (!this.tree.isNew(record)) return;
    const content = record.subtype === "local_command" ? record.content : asObject(record.message)?.content;
    if (!hasToolResult(content)) {
      this.prompted ||= isUsersPrompt(record);
      this.afterEffort ||= content !== undefined && commandIn(content) === "effort";
    }
    this.detail?.take(record, this.threadOf(record), this.lastResponseFor(record) !== null);
  }

  /** A workflow's journal has a line for each subagent that finished. */
  private takeJournalResult(record: Json): void {
    const agentId = asName(record.agentId);
    if (agentId && record.sessionId) this.sessionOf(record).part.workflowAgents.push(agentId);
  }

  private takeUser(record: Json): void {
    this.launches.takeUser(record);
    this.sideRequest?.takeUser(record);
    this.takeIncoming(record);
  }

  private takeResponse(record: Json): void {
    const message = asObject(record.message);
    const seen = message && responseOf(record, message, this.context.warnings);
    const notice = message && !seen && limitNoticeOf(record, message, this.agentOf(record));
    if (notice) this.sessionOf(record).part.limitNotices.push(notice);
    if (!message || !seen) return;
    const session = this.sessionOf(record);
    seen.model = intern(seen.model);
    const known = session.index.findOrAdd(seen, this.tree.responseAt(record.parentUuid));
    if (known) mergeUsage(known, seen);
    else session.part.responses.push(seen);
    const response = known ?? seen;
    const agentId = this.agentOf(record);
    if (!known || (known.sidechain && !isSidechain(record, agentId))) this.describe(response, record, agentId);
    addToolCalls(response, message, intern);
    if (known && !this.tree.isNew(record)) {
      // Replayed history does not take the thread back.
      this.tree.addReplay(known);
      return;
    }
    if (!known && !response.sidechain) {
      response.prompted = this.prompted;
      response.afterEffort = this.afterEffort;
      this.prompted = this.afterEffort = false;
    }
    this.zeroed.takeReply(response, message);
    this.launches.takeReply(response, !known);
    this.sideRequest?.takeReply(response);
    this.detail?.takeReply(response, record, message, this.threadOf(record));
    const thread = sideRequestOf(agentId) ? null : agentId;
    this.tree.add(record, response, session.lastResponse.get(thread) ?? null);
    session.lastResponse.set(thread, response);
  }

  private describe(response: ApiResponse, record: Json, agentId: string | null): void {
    const sent = typeof record.requestRef === "string" ? this.sentRequests.get(record.requestRef) : undefined;
    const sideRequest = sideRequestOf(agentId);
    response.headless = typeof record.entrypoint === "string" && record.entrypoint.startsWith("sdk");
    response.sidechain = isSidechain(record, agentId);
    response.source =
      sent?.source ?? sideRequest ?? (response.sidechain ? null : response.headless ? HEADLESS_MAIN : MAIN);
    response.sentAt = sent?.time ?? null;
    response.copied = record.forkedFrom !== undefined || (record.requestRef !== undefined && !sent);
    response.agentId = sideRequest ? null : agentId;
    response.agentType = intern(asName(record.attributionAgent));
    response.version = intern(asName(record.version));
    response.labels = labelsOf(({ transcriptKey }) => intern(asName(record[transcriptKey])));
  }

  private takeSentRequest(record: Json): void {
    this.sessionOf(record);
    const id = asName(record.id);
    if (id) this.sentRequests.set(id, { time: asTime(record.timestamp), source: intern(asName(record.querySource)) });
  }

  private takeCostState(record: Json): void {
    const { part } = this.sessionOf(record);
    const costUsd = asAmount(record.totalCostUSD);
    const models = modelTotals(record.modelUsage);
    if (costUsd === null || models === null) {
      this.context.warnings.add("bad-values");
      return;
    }
    const state: CostState = {
      costUsd,
      models,
      guessedPrice: record.hasUnknownModelCost === true,
      lineage: asTime(record.startTime),
      durationMs: asAmount(record.totalDuration, 1e13),
      apiMs: asAmount(record.totalAPIDuration, 1e13),
      after: part.end,
      before: null,
    };
    part.costStates.push(state);
    this.undated = this.current;
  }

  /** The next launch's prompt comes before its first request, the title's included, so it marks the boundary best. */
  private lookPastTotal({ part }: SessionState, record: Json): void {
    const time = asTime(record.timestamp);
    if (time === null) return;
    const isOwn = (record.sessionId ?? part.sessionId) === part.sessionId && record.isSidechain !== true;
    if (isOwn) dateTotals(part, time);
    this.undated = null;
  }

  private takeSystem(record: Json): void {
    this.sessionOf(record);
    if (!this.tree.isNew(record)) return;
    const response = this.lastResponseFor(record);
    if (record.subtype === "compact_boundary") this.zeroed.takeBoundary(record);
    if (response && record.subtype === "compact_boundary") response.compactedAfter = true;
    if (response && record.subtype === RECAP) response.recapsAfter++;
    this.takeIncoming(record);
    this.tree.add(record, null, response);
  }

  private takeTitle({ sessionId, aiTitle, customTitle }: Json): void {
    const titles = getOrAdd(this.titles, asName(sessionId) ?? this.fileStem, () => ({}) as Partial<TranscriptPart>);
    titles.madeTitle = asName(aiTitle) ?? titles.madeTitle ?? null;
    titles.givenTitle = asName(customTitle) ?? titles.givenTitle ?? null;
  }

  /** These lines name no session, so they wait for the next line that does. */
  private takeSnapshot(record: Json): void {
    const id = asName(record.messageId);
    if (id) this.snapshotIds.push(id);
  }

  private claimSnapshots({ part }: SessionState): void {
    if (this.snapshotIds.length === 0) return;
    for (const id of this.snapshotIds) part.snapshotIds.push(id);
    this.snapshotIds = [];
  }

  /** A side request, in two records: one for what was sent, one for what came back. */
  private takeModelCall(record: Json): void {
    const call = asObject(record.attachment) ?? {};
    this.modelOfCall = asName(asObject(call.sent)?.model) ?? this.modelOfCall;
    const came = asObject(call.came);
    if (!came?.usage) return;
    const response = responseOf(
      { ...record, requestId: came.requestId },
      { ...came, model: this.modelOfCall },
      this.context.warnings,
    );
    if (!response) return;
    const session = this.sessionOf(record);
    Object.assign(response, { source: asName(call.source) ?? UNKNOWN_SOURCE, inTranscript: false, stopped: true });
    if (!session.index.findOrAdd(response)) session.part.responses.push(response);
  }
}

function isSidechain(record: Json, agentId: string | null): boolean {
  return record.isSidechain === true || agentId !== null;
}

function dateTotals({ costStates }: TranscriptPart, time: number | null): void {
  for (let index = costStates.length - 1; costStates[index]?.before === null; index--) {
    const state = costStates[index] as CostState;
    if (time !== null && time > (state.after ?? 0)) state.before = time;
  }
}
