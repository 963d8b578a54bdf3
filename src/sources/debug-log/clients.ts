/** Follows the clients that write to one log, to notice when several do so at once, as with a shell alias. */

import { canFollow, type EngineTotal } from "../../facts/log.js";

interface Client {
  /** The place of its first segment. */
  segment: number;
  last: EngineTotal | null;
  /** A request has been sent since its launch. */
  hasSent: boolean;
}

/** Killed clients leave no last line, and would pile up. */
const MOST_KEPT = 16;

export class Clients {
  /** A line can be that of a client whose launch came before all that was read. */
  looksBack = false;
  /** Those that may still run, by launch. An exit does not say whose it is, so they stay until all have exited. */
  private clients: Client[] = [];
  /** One for each launch that no exit has answered. */
  private readonly unanswered: Client[] = [];
  private awaitingSetup = 0;
  /** The place of the latest segment with a line that two clients could have written. */
  private ambiguousAt = -1;
  private sharedSince: number | null = null;

  private get newest(): Client {
    return this.clients.at(-1) ?? this.add(0);
  }

  /** Whether a launch has had its first line, and not yet this second one. */
  awaitsSetup(): boolean {
    this.looksBack ||= this.awaitingSetup === 0;
    return this.awaitingSetup > 0 && this.awaitingSetup-- > 0;
  }

  launch(line: "first line" | "setup", segment: number): void {
    if (line === "first line") this.awaitingSetup++;
    if (this.unanswered.length === 0) this.clients = [];
    this.add(segment);
  }

  exit(): void {
    const client = this.unanswered.pop();
    this.looksBack ||= !client;
    // Without engine lines, nothing would show that the earlier one wrote.
    if (client && (this.ambiguousAt > client.segment || !this.clients.some(({ last }) => last))) this.heardFrom(client);
  }

  /** A client that has sent nothing yet has no subagents, so a request of one is an earlier client's. */
  request(isOfAgent: boolean, agentsAt: number): void {
    this.looksBack ||= isOfAgent && !this.newest.hasSent;
    if (isOfAgent && !this.newest.hasSent) this.agentAtWork(agentsAt);
    else for (const client of this.clients) client.hasSent = true;
  }

  /** A subagent goes on that was at work in this earlier segment. */
  agentAtWork(segment: number): void {
    const client = this.clients.findLast((each) => each.segment <= segment);
    if (client) this.heardFrom(client);
  }

  /** Each client counts its own turns, and its total falls only with a change of session. True if it has just fallen so. */
  total(line: EngineTotal, mayHaveReset: boolean): boolean {
    const { newest, clients } = this;
    const next = clients.filter(({ last, hasSent }) => line.turn === (last?.turn ?? 0) + 1 && (last || hasSent));
    const fitting = next.filter(({ last }) => mayHaveReset || !last || canFollow(last, line));
    // A turn can end without a request, but then it costs nothing.
    const client = (line.costUsd > 0 && (fitting.at(-1) ?? next.at(-1))) || newest;
    const hasFallen = client.last !== null && !canFollow(client.last, line);
    this.looksBack ||= line.costUsd > 0 && !fitting.includes(newest);
    if (fitting.length > 1) this.ambiguousAt = newest.segment;
    client.last = line;
    this.heardFrom(client);
    return hasFallen || clients.length === 1;
  }

  /** The place of the first segment of the earliest client that may still run. */
  get runningSince(): number {
    return this.clients[0]?.segment ?? 0;
  }

  /** If an earlier client has written since the newest one's launch: the place of that one's first segment. */
  takeSharedSince(): number | null {
    const since = this.sharedSince;
    this.sharedSince = null;
    return since;
  }

  private add(segment: number): Client {
    const client = { segment, last: null, hasSent: false };
    for (const list of [this.clients, this.unanswered]) if (list.push(client) > MOST_KEPT) list.shift();
    return client;
  }

  private heardFrom(client: Client): void {
    if (client !== this.newest) this.sharedSince = Math.min(this.sharedSince ?? client.segment, client.segment);
  }
}
