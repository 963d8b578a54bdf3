/** Sorts a session's requests into lanes. */

import { canonicalModel } from "../../claude/model-id.js";
import { agentTypeOf, HEADLESS_MAIN, isConversation, isMain, SUMMARY } from "../../claude/query-source.js";
import type { Agent, Profile, Request } from "../../profile/profile.js";
import { DAY } from "../../util/calendar.js";
import { getOrAdd, groupBy, sum } from "../../util/collections.js";
import type { Lane, Row } from "./work.js";

export class LaneList {
  readonly all: Lane[] = [];
  private readonly places = new Map<string, number>();
  private last: { request: Request; owner: Request | null; lane: number } | null = null;
  private readonly agents: Map<string | null, Agent>;
  private readonly mainModels: Set<string | null>;

  constructor({ session, requests }: Profile) {
    this.agents = new Map(session.agents.map((agent) => [agent.id, agent]));
    const models = new Set(requests.filter(({ source }) => isMain(source)).map(({ model }) => model));
    this.mainModels = new Set([...models].map(canonicalModel));
  }

  /** `owner` is a request of the thread whose model it takes. */
  of(request: Request, owner: Request | null = request): number {
    const { last } = this;
    if (last && isAlike(last.request, request) && isSameThread(last.owner, owner)) return last.lane;
    const lane = this.find(request, owner);
    this.last = { request, owner, lane };
    return lane;
  }

  private find(request: Request, owner: Request | null): number {
    const { model, fast, usOnly, endedAt } = request;
    const thread = threadOf(owner);
    const agentId = owner?.agentId ?? null;
    const key = `${thread} ${agentId ?? owner?.source} ${model} ${fast} ${usOnly} ${dayOf(request)}`;
    return getOrAdd(this.places, key, () => {
      const agent = this.agents.get(agentId);
      const agentType = agent?.type ?? agentTypeOf(owner?.source ?? "");
      const lane: Lane = {
        ...{ model, fast, usOnly, endedAt, thread, agentId, agentType },
        isReader: thread === "subagent" && isReader(agentType, agent),
        inherits: this.mainModels.has(canonicalModel(model)),
        ...{ peak: 0, wasCompacted: false, growth: 0 },
      };
      return this.all.push(lane) - 1;
    });
  }

  /** For a request that is no step. It goes with the thread of `step` if it ran on that one's model. */
  beside(request: Request, step: Request | undefined): number {
    if (isConversation(request.source) || (request.source === SUMMARY && request.agentId !== null))
      return this.of(request);
    return this.of(request, step && canonicalModel(step.model) === canonicalModel(request.model) ? step : null);
  }

  finish(steps: readonly Row[]): Lane[] {
    const keys = this.all.map(({ thread, agentId, model }) => `${thread} ${agentId} ${model}`);
    for (const own of groupBy(steps, ({ lane }) => keys[lane]).values()) {
      const grown = own.filter(({ size, sizeBefore }) => sizeBefore > 0 && size > sizeBefore);
      const figures = {
        peak: own.reduce((most, { size, sizeBefore }) => Math.max(most, size, sizeBefore), 0),
        wasCompacted: own.some(({ compaction }) => compaction === "full"),
        growth: Math.round(sum(grown, ({ size, sizeBefore }) => size - sizeBefore) / (grown.length || 1)),
      };
      for (const lane of new Set(own.map((step) => step.lane))) Object.assign(this.all[lane] as Lane, figures);
    }
    return this.all;
  }
}

/** Prices change only from one day to the next. */
const dayOf = ({ endedAt }: Request): number => Math.floor((endedAt ?? 0) / DAY);

/** Most requests are like the one before. */
function isAlike(a: Request, b: Request): boolean {
  return a.model === b.model && a.fast === b.fast && a.usOnly === b.usOnly && dayOf(a) === dayOf(b);
}

function isSameThread(a: Request | null, b: Request | null): boolean {
  return a?.source === b?.source && a?.agentId === b?.agentId;
}

function threadOf(owner: Request | null): Lane["thread"] {
  if (!owner) return "none";
  return owner.source === HEADLESS_MAIN ? "headless" : isMain(owner.source) ? "main" : "subagent";
}

/** Plan also only reads, but its job is to think. A fork has the main thread's context and model. */
function isReader(type: string | null, agent: Agent | undefined): boolean {
  if (type === "Plan" || type === "fork") return false;
  return agent?.toolCalls ? agent.readingCalls >= agent.toolCalls : type === "Explore";
}
