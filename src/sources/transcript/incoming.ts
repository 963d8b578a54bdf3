/** Decides which request was the first to hold each line. */

import { detailOf, type SeenItem } from "../../facts/detail.js";
import type { ApiResponse } from "../../facts/transcript.js";
import { getOrAdd, groupBy } from "../../util/collections.js";
import type { ConversationTree, Place } from "./tree.js";

/** A line that put something into a context. */
export interface SentLine {
  uuid: string | null;
  items: SeenItem[];
  /**
   * Parallel results, and what hangs on them, lie beside the way from one response to the next. So a result belongs to
   * the response that called for it, a boundary to its own id, and a prompt to nothing. Other lines follow their parent.
   */
  owner: ApiResponse | string | null | undefined;
  /** Of a boundary: the lines that outlive the compaction. */
  preserved?: string[];
}

export class IncomingLines {
  private readonly all: SentLine[] = [];
  private readonly byId = new Map<string, SentLine>();
  /** What a reply added is its own response's, so these count only where a compaction preserves them. */
  private readonly replies = new Map<string, SentLine>();
  /** By thread, since its latest response or boundary. */
  private readonly latest = new Map<string, SentLine[]>();
  private readonly byOrder = new Map<ApiResponse, SentLine[]>();
  private readonly carried = new Set<SentLine>();
  private byOwner: Map<SentLine["owner"], SentLine[]> | null = null;

  constructor(private readonly tree: ConversationTree) {}

  add(line: SentLine, thread: string): void {
    this.all.push(line);
    if (line.uuid !== null) this.byId.set(line.uuid, line);
    if (line.preserved) this.latest.delete(thread);
    getOrAdd(this.latest, thread, () => []).push(line);
  }

  addReply(response: ApiResponse, line: SentLine, thread: string): void {
    if (line.uuid !== null) this.replies.set(line.uuid, line);
    if (this.byOrder.has(response)) return;
    this.byOrder.set(response, this.latest.get(thread) ?? []);
    this.latest.delete(thread);
  }

  /** Once the file is read. */
  before(response: ApiResponse, { previous, way, boundaryId }: Place): SeenItem[] {
    this.byOwner ??= this.groupByOwner();
    const lines = new Set(this.byOwner.get(response.compaction ? (boundaryId ?? undefined) : (previous ?? undefined)));
    for (const uuid of this.byId.get(boundaryId ?? "")?.preserved ?? []) {
      const line = this.byId.get(uuid) ?? this.replies.get(uuid);
      if (line) lines.add(line);
    }
    for (const line of way?.map((uuid) => this.byId.get(uuid)).reverse() ?? this.byOrder.get(response) ?? [])
      if (line && (typeof line.owner !== "string" || line.owner === boundaryId)) lines.add(line);
    const items: SeenItem[] = [];
    for (const line of lines) {
      if (this.carried.has(line))
        for (const [index, item] of line.items.entries()) item.sharedId ??= `${line.uuid} ${index}`;
      this.carried.add(line);
      for (const item of line.items) items.push(item);
    }
    return items;
  }

  /** After `before` of every response. */
  keepLeftOvers(): void {
    for (const line of this.all) {
      const { owner, items } = line;
      if (!owner || typeof owner === "string" || this.carried.has(line)) continue;
      for (const item of items) detailOf(owner).leftOver.push(item);
    }
  }

  private groupByOwner(): Map<SentLine["owner"], SentLine[]> {
    for (const line of this.all) {
      if (line.owner !== undefined) continue;
      const parent = line.uuid && this.tree.ancestorOf(line.uuid, (uuid) => this.byId.has(uuid));
      line.owner = this.byId.get(parent ?? "")?.owner ?? null;
    }
    return groupBy(this.all, ({ owner }) => owner);
  }
}
