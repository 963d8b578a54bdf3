/** The first stage: each fact once, however many inputs hold it. It compares only facts of one kind. */

import type { TelemetryEvent } from "../../facts/events.js";
import type { Input } from "../../facts/input.js";
import type { LogSegment } from "../../facts/log.js";
import type { AgentMeta } from "../../facts/transcript.js";
import type { LimitHit } from "../../profile/profiles.js";
import { distinctEvents } from "./events.js";
import { limitHitsOf } from "./limit-hits.js";
import { type Gap, gapsOf } from "./lost-events.js";
import { withLostOriginals } from "./lost-originals.js";
import { withoutExportsOf, withoutOverlaps } from "./overlaps.js";
import { type SeenResponse, seenResponses } from "./responses.js";
import { distinctSegments } from "./segments.js";
import { agentInName, partsOf, type RecordedSession, recordedSessions } from "./sessions.js";

export interface AgentFiles {
  /** The ids of the subagents whose transcript was read. */
  readonly read: ReadonlySet<string>;
  /** Subagents' ids by that of the tool call which launched them, as meta files give it. */
  readonly byLaunch: ReadonlyMap<string | null, string>;
}

export interface DistinctFacts {
  /** By session id. */
  readonly sessions: ReadonlyMap<string, RecordedSession>;
  readonly responses: readonly SeenResponse[];
  /** By agent id. */
  readonly agentMetas: ReadonlyMap<string, AgentMeta>;
  readonly agentFiles: AgentFiles;
  /** By time. */
  readonly events: readonly TelemetryEvent[];
  /** Where events were lost, by session id. */
  readonly gaps: ReadonlyMap<string, readonly Gap[]>;
  /** By time. */
  readonly segments: readonly LogSegment[];
  /** By time. */
  readonly limitHits: readonly LimitHit[];
}

export function dedupe(inputs: readonly Input[]): DistinctFacts {
  const parts = partsOf(inputs);
  const sessions = recordedSessions(parts);
  const segments = distinctSegments(inputs);
  const responses = withLostOriginals(seenResponses(parts, sessions), sessions, segments);
  const received = distinctEvents(inputs);
  const gaps = gapsOf(received.filter((event) => event.name === "batch"));
  const own = withoutOverlaps(received.filter(({ name }) => name !== "batch"));
  const events = withoutExportsOf({ sessions, responses, segments }, own);
  const limitHits = limitHitsOf(parts, sessions, events);
  return { sessions, responses, ...agentsOf(inputs, responses), events, gaps, segments, limitHits };
}

function agentsOf(
  inputs: readonly Input[],
  responses: SeenResponse[],
): Pick<DistinctFacts, "agentMetas" | "agentFiles"> {
  const metas = inputs.flatMap(({ facts }) => (facts.kind === "agent-meta" && facts.meta) || []);
  const read = new Set(inputs.flatMap(({ name, facts }) => (facts.kind === "transcript" && agentInName(name)) || []));
  for (const { response } of responses)
    if (response.inTranscript && response.agentId !== null) read.add(response.agentId);
  return {
    agentMetas: new Map(metas.map((meta) => [meta.agentId, meta])),
    agentFiles: {
      read,
      byLaunch: new Map(metas.flatMap(({ agentId, toolUseId }) => (toolUseId ? [[toolUseId, agentId]] : []))),
    },
  };
}
