/** Makes one entry of each response in transcripts and headless output, in the session that paid for it. */

import { agentSource, agentTypeOf } from "../claude/query-source.js";
import { allTokens, promptTokens } from "../claude/usage.js";
import type { Input } from "../facts/input.js";
import { mergeUsage, ResponseIndex } from "../facts/response-index.js";
import { type AgentMeta, ApiResponse, type TranscriptPart } from "../facts/transcript.js";
import { compareText, earliest, latest } from "../util/collections.js";
import type { Draft, Drafts, Sighting } from "./draft.js";
import { Entry } from "./ledger.js";

export interface KnownMeta extends AgentMeta {
  /** Whether the transcript beside it was read. */
  hasTranscript: boolean;
}

export function agentMetas(inputs: Input[]): Map<string, KnownMeta> {
  const metas = new Map<string, KnownMeta>();
  const transcribed = new Set(
    inputs.map(({ name, facts }) => facts.kind === "transcript" && /agent-([^./\\]+)\.[^/\\]*$/.exec(name)?.[1]),
  );
  for (const { facts } of inputs) {
    if (facts.kind === "agent-meta" && facts.meta)
      metas.set(facts.meta.agentId, { ...facts.meta, hasTranscript: transcribed.has(facts.meta.agentId) });
  }
  return metas;
}

export function sightResponses(inputs: Input[], metas: Map<string, AgentMeta>, drafts: Drafts): Sighting[] {
  const parts: { part: TranscriptPart; draft: Draft }[] = [];
  for (const { facts, discovered, warnings } of inputs) {
    if (facts.kind !== "transcript" && facts.kind !== "headless") continue;
    for (const part of facts.parts) {
      const draft = drafts.get(part.sessionId);
      draft.wanted ||= !discovered;
      draft.isDamaged ||= warnings.some(({ code }) => code !== "cut-last-line");
      if (facts.kind === "transcript") addTranscriptFacts(draft, part);
      parts.push({ part, draft });
    }
    if (facts.kind === "headless")
      for (const part of facts.parts) drafts.get(part.sessionId).results.push(...part.results);
  }
  // The order of the inputs must not matter: a session's first file names its project.
  parts.sort((a, b) => (a.part.start ?? 0) - (b.part.start ?? 0) || compareText(a.part.sessionId, b.part.sessionId));

  const index = new ResponseIndex<Sighting>((sighting) => sighting.response);
  const sightings: Sighting[] = [];
  for (const { part, draft } of parts) {
    draft.session.project ??= part.cwd;
    draft.session.version = part.version ?? draft.session.version;
    for (const response of part.responses) {
      const sighting: Sighting = { response, owner: draft, holders: [draft], entry: new Entry("", null), advisors: [] };
      const known = index.findOrAdd(sighting);
      if (known) mergeSighting(known, response, draft);
      else sightings.push(sighting);
    }
  }
  for (const sighting of sightings) enter(sighting, metas);
  return sightings;
}

function addTranscriptFacts(draft: Draft, part: TranscriptPart): void {
  draft.hasTranscript = true;
  draft.transcriptEnd = latest(draft.transcriptEnd, part.end);
  for (const state of part.costStates) draft.costStates.push(state);
}

function mergeSighting(known: Sighting, response: ApiResponse, draft: Draft): void {
  if (!known.holders.includes(draft)) known.holders.push(draft);
  const takesOver = compareClaims(response, draft, known.response, known.owner) < 0;
  const [kept, other] = takesOver ? [response, known.response] : [known.response, response];
  if (takesOver) known.owner = draft;
  // A copy, since the facts belong to the caller.
  known.response = Object.assign(new ApiResponse(), kept);
  mergeUsage(known.response, other);
  if (known.owner === draft && known.holders.length === 1) known.response.compactedAfter ||= other.compactedAfter;
  if ((other.tools?.length ?? 0) > (kept.tools?.length ?? 0)) known.response.tools = other.tools;
}

/** Negative if `a` has the better claim. A fork names no parent; the parent is the one that was closed first. */
function compareClaims(a: ApiResponse, inA: Draft, b: ApiResponse, inB: Draft): number {
  const firstClosed = (draft: Draft): number =>
    draft.costStates.reduce((time, state) => earliest(time, state.after), draft.transcriptEnd) ??
    Number.MAX_SAFE_INTEGER;
  return (
    Number(b.listed) - Number(a.listed) ||
    Number(b.sentAt !== null) - Number(a.sentAt !== null) ||
    Number(a.sidechain) - Number(b.sidechain) ||
    Number(a.copied) - Number(b.copied) ||
    (inA === inB ? 0 : firstClosed(inA) - firstClosed(inB) || compareText(inA.session.key, inB.session.key)) ||
    (b.detail?.additions.length ?? 0) - (a.detail?.additions.length ?? 0)
  );
}

function enter(sighting: Sighting, metas: Map<string, AgentMeta>): void {
  const { response, entry } = sighting;
  const meta = response.agentId === null ? undefined : metas.get(response.agentId);
  entry.source = response.source ?? agentSource(meta?.type ?? response.agentType, meta?.builtIn ?? null);
  entry.time = response.lastAt;
  entry.sentAt = response.sentAt;
  entry.model = response.model;
  entry.agentId = response.agentId;
  entry.requestId = response.requestId;
  // A gateway that reports no usage at all leaves zeros.
  entry.usage = response.usage && allTokens(response.usage) > 0 ? response.usage : null;
  entry.promptTokens = response.promptTokens || null;
  entry.fast = response.fast;
  entry.usOnly = response.usOnly;
  // Old main transcripts have no stop reasons at all, so there its absence says nothing.
  entry.partial = !response.stopped && (response.sidechain || !response.listed);
  entry.listed = response.listed;
  entry.compactedAfter = response.compactedAfter;
  entry.version = response.version;
  entry.branch = response.branch;
  entry.detail = response.detail;
  if (!response.advisors) return;
  const apart = { requests: 0, requestId: null, fast: false, partial: false, compactedAfter: false, detail: null };
  sighting.advisors = response.advisors.map(({ model, usage }) =>
    entry.with({ ...apart, model, usage, promptTokens: promptTokens(usage) }),
  );
}

/** Run once events have had their say on who owns each response. */
export function fileSightings(sightings: Sighting[], metas: Map<string, KnownMeta>): void {
  const untranscribed = new Map(
    [...metas.values()].filter((meta) => !meta.hasTranscript).map((meta) => [meta.agentId, meta.toolUseId]),
  );
  if (untranscribed.size > 0) for (const { entry } of sightings) untranscribed.delete(entry.agentId ?? "");
  const launchesOfMissing = new Set(untranscribed.values());
  for (const sighting of sightings) {
    const { response, owner, entry } = sighting;
    if (launchesOfMissing.size > 0 && response.tools?.some(({ id }) => id !== null && launchesOfMissing.has(id)))
      owner.lacksAgentFile = true;
    owner.sightings.push(sighting);
    owner.entries.push(entry);
    for (const advisor of sighting.advisors) owner.entries.push(advisor);
    owner.hasToolIds ||= response.tools !== null;
    owner.session.anchor ??= response.tools?.[0]?.id ?? null;
    for (const holder of sighting.holders) {
      if (holder !== owner && (holder.lastCopied?.entry.time ?? 0) <= (entry.time ?? 0)) holder.lastCopied = sighting;
    }
    if (entry.agentId === null) continue;
    const agent = owner.agent(entry.agentId, response.sentAt ?? response.time, response.lastAt);
    agent.type ??= metas.get(agent.id)?.type ?? response.agentType ?? agentTypeOf(entry.source);
    agent.toolCalls += response.tools?.length ?? 0;
    for (const call of response.tools ?? []) if (call.onlyRead) agent.readingCalls++;
  }
}
