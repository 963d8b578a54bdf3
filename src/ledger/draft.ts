import type { LogSegment } from "../facts/log.js";
import type { CostState, HeadlessResult } from "../facts/totals.js";
import type { ApiResponse } from "../facts/transcript.js";
import { compareText, earliest, getOrAdd, latest } from "../util/collections.js";
import { type Agent, type Entry, newSession, type Session } from "./ledger.js";

/** A response that was seen in one or more sessions, and the entry made of it. */
export interface Sighting {
  response: ApiResponse;
  owner: Draft;
  holders: Draft[];
  entry: Entry;
  advisors: Entry[];
}

/** A session while its facts are being joined. */
export class Draft {
  readonly session: Session;
  readonly agents = new Map<string, Agent>();
  readonly sightings: Sighting[] = [];
  readonly segments: LogSegment[] = [];
  /** The entries of each segment's requests, in the log's order. */
  readonly logged = new Map<LogSegment, Entry[]>();
  /** Entries whose usage is a guess from the length of a summary's notes. */
  readonly guessed = new Set<Entry>();
  costStates: CostState[] = [];
  results: HeadlessResult[] = [];
  /** The latest response that it copied from another session. */
  lastCopied: Sighting | null = null;
  /** An input that the user gave has it. */
  wanted = false;
  hasTranscript = false;
  /** A meta file shows a subagent of its own whose transcript was not read. */
  lacksAgentFile = false;
  /** Lines of its transcripts could not be read, and may have been responses. */
  isDamaged = false;
  hasEvents = false;
  hasToolIds = false;
  transcriptEnd: number | null = null;

  constructor(key: string) {
    this.session = newSession(key);
  }

  get entries(): Entry[] {
    return this.session.entries;
  }

  agent(id: string, from: number | null = null, to: number | null = from): Agent {
    const agent = getOrAdd(this.agents, id, () => ({
      id,
      type: null,
      start: null,
      end: null,
      requests: null,
      toolCalls: 0,
      readingCalls: 0,
    }));
    agent.start = earliest(agent.start, earliest(from, to));
    agent.end = latest(agent.end, latest(from, to));
    return agent;
  }

  agentsInOrder(): Agent[] {
    return [...this.agents.values()].sort((a, b) => (a.start ?? 0) - (b.start ?? 0) || compareText(a.id, b.id));
  }
}

export class Drafts {
  private readonly byKey = new Map<string, Draft>();

  get(key: string): Draft {
    return getOrAdd(this.byKey, key, () => new Draft(key));
  }

  find(key: string): Draft | undefined {
    return this.byKey.get(key);
  }

  all(): Draft[] {
    return [...this.byKey.values()];
  }
}
