import { crc32 } from "node:zlib";
import { HEADLESS_MAIN } from "../claude/query-source.js";
import { runsAgents } from "../claude/tool-names.js";
import { type Facts, STAND_IN } from "../facts/input.js";
import { mergeUsage, ResponseIndex } from "../facts/response-index.js";
import { type ApiResponse, type HeadlessPart, newPart } from "../facts/transcript.js";
import { asAmount, asCount, asName, asObject, asTime, type Json, MAX_TOTAL_TOKENS } from "../facts/values.js";
import { earliest, getOrAdd, latest } from "../util/collections.js";
import { createInterner } from "../util/strings.js";
import type { RecordHandler } from "./io/json-records.js";
import type { ReadContext } from "./reader.js";
import { limitNoticeOf } from "./transcript/limit-notices.js";
import { addToolCalls, apiUsage, modelTotals, responseOf, toolUses } from "./transcript/messages.js";

/** Reads what `claude -p` prints as `json` or `stream-json`, and the GitHub Action's execution file. */
export class HeadlessHandler implements RecordHandler {
  readonly sharesStream = true;
  private readonly parts = new Map<string, HeadlessPart>();
  private readonly index = new ResponseIndex<ApiResponse>((response) => response);
  private readonly intern = createInterner();
  /** By the id of the tool call that launched the agent. */
  private readonly agents = new Map<string, { id: string | null; type: string | null }>();
  private current: HeadlessPart | null = null;
  /** Of the main thread, since the latest result. */
  private readonly replyIds: string[] = [];
  /** The results of the sessions whose latest turn has none with a cost. */
  private readonly unpriced = new Set<HeadlessPart["results"]>();
  /** Since the latest result: work whose requests a stream does not list. */
  private hasUnlistedWork = false;

  constructor(private readonly context: ReadContext) {}

  take(record: Json): void {
    const part = typeof record.type === "string" && this.partOf(record);
    if (!part) return;
    const time = asTime(record.written_at ?? record.timestamp);
    part.start = earliest(part.start, time);
    part.end = latest(part.end, time);
    part.cwd ??= asName(record.cwd);
    part.version ??= asName(record.claude_code_version);
    this.hasUnlistedWork ||= record.subtype === "compact_boundary" || record.permissionMode === "auto";
    if (record.type === "assistant") this.takeResponse(part, record);
    else if (record.type === "result") this.takeResult(part, record, time);
    else if (record.subtype === "init") this.unpriced.add(part.results);
    else if (record.subtype === "task_started") {
      this.agents.set(asName(record.tool_use_id) ?? "", {
        id: asName(record.task_id),
        type: asName(record.subagent_type),
      });
    }
  }

  finish(): Facts | null {
    const hasResult = [...this.parts.values()].some(({ results }) => results.length > 0);
    const isOpen = this.replyIds.length > 0 || (!hasResult && this.parts.size > 0);
    this.context.warnings.add("no-result", Math.max(this.unpriced.size, Number(isOpen)));
    return this.parts.size > 0 ? { kind: "headless", parts: [...this.parts.values()] } : null;
  }

  /** A record without a session's id belongs to the session before it, or else to the next one. */
  private partOf(record: Json): HeadlessPart | null {
    // Where no record has an id, each result ends a run of its own.
    const hasEnded = this.current?.sessionId.startsWith(STAND_IN) && this.current.results.length > 0;
    const current = hasEnded && !record.result_index ? null : this.current;
    const id = asName(record.session_id);
    if (id === null && (current || (record.type !== "result" && record.type !== "assistant"))) return current;
    const key = id ?? `${STAND_IN}${crc32(JSON.stringify(record))}`;
    const isUnnamed = current?.sessionId.startsWith(STAND_IN) && this.parts.delete(current.sessionId);
    this.current = getOrAdd(this.parts, key, () =>
      current && isUnnamed ? { ...current, sessionId: key } : { ...newPart(key), results: [] },
    );
    return this.current;
  }

  private takeResponse(part: HeadlessPart, record: Json): void {
    const message = asObject(record.message);
    const seen = message && responseOf(record, message, this.context.warnings);
    const launchedBy = asName(record.parent_tool_use_id);
    const agent = this.agents.get(launchedBy ?? "");
    const notice = message && !seen && limitNoticeOf(record, message, agent?.id ?? null);
    if (notice) part.limitNotices.push(notice);
    if (!message || !seen) return;
    seen.inTranscript = false;
    seen.sidechain = launchedBy !== null;
    seen.source = seen.sidechain ? null : HEADLESS_MAIN;
    seen.agentId = agent?.id ?? null;
    seen.agentType = agent?.type ?? null;
    seen.version = part.version;
    const known = this.index.findOrAdd(seen);
    if (known) mergeUsage(known, seen);
    else part.responses.push(seen);
    if (!known && !seen.sidechain && seen.messageId) this.replyIds.push(seen.messageId);
    addToolCalls(known ?? seen, message, this.intern);
    for (const block of toolUses(message)) {
      const [id, type] = [asName(block.id), asName(asObject(block.input)?.subagent_type)];
      if (id && type && !this.agents.has(id)) this.agents.set(id, { id: null, type });
    }
  }

  private takeResult(part: HeadlessPart, record: Json, time: number | null): void {
    const costUsd = asAmount(record.total_cost_usd ?? record.total_cost);
    const models = modelTotals(record.modelUsage);
    const replyIds = this.replyIds.splice(0);
    if (costUsd === null || models === null) this.context.warnings.add("bad-values");
    // After a crash the result holds zeros, which mean unknown and not free.
    if (!costUsd) {
      this.unpriced.add(part.results);
      return;
    }
    this.unpriced.delete(part.results);
    const added =
      record.model_usage_since_last_result === undefined ? null : modelTotals(record.model_usage_since_last_result);
    part.results.push({
      id: asName(record.uuid),
      time,
      costUsd,
      models: models ?? [],
      guessedPrice: Object.values(asObject(record.modelUsage) ?? {}).some(
        (total) => asObject(total)?.costBasis === "unknown",
      ),
      mainUsage: apiUsage(record.usage, MAX_TOTAL_TOKENS),
      replyIds,
      addedUsd: added?.reduce((total, model) => total + model.costUsd, 0) ?? null,
      apiMs: asAmount(record.duration_api_ms, 1e13),
      durationMs: asAmount(record.duration_ms, 1e13),
      subagents: asCount(asObject(record.subagent_stats)?.spawned),
      isFirstOfRun: (record.result_index ?? 0) === 0,
      listsAllWork: replyIds.length === 0 ? null : !this.hasUnlistedWork && !part.responses.some(mayHideWork),
    });
    this.hasUnlistedWork = false;
  }
}

/** A stream lists only some of a subagent's replies, and a skill can run in one. */
function mayHideWork({ tools }: ApiResponse): boolean {
  return tools?.some(({ name }) => runsAgents(name) || name === "Skill" || name === "WebSearch") ?? false;
}
