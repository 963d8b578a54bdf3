/** A transcript is a tree, since a rewind or a second terminal starts a branch. This finds what each response continues. */

import { mcpServerOf } from "../../claude/tool-names.js";
import type { ApiResponse, Compaction } from "../../facts/transcript.js";
import { asName, asObject, asTime, type Json } from "../../facts/values.js";

/** A longer way to the response before is taken for a loop. */
const MOST_LINES_BETWEEN = 1000;

interface Boundary {
  uuid: string | null;
  parent: string | null;
  kind: Compaction;
  time: number | null;
  /** Its thread's latest response, in the file's order. */
  before: ApiResponse | null;
}

/** What a response goes on from. */
interface Link {
  previous: ApiResponse | null;
  boundary: Boundary | null;
  /** The lines since that response or boundary, the latest first. Null where only the file's order is known. */
  way: string[] | null;
}

export type Place = Pick<Link, "previous" | "way"> & { boundaryId: string | null };

interface Line {
  uuid: string | null;
  parent: string | null;
  /** Null if that was not the line just before, and must be looked up. */
  parentLine: Line | null;
  /** The response that it is a part of, or that it follows whatever its parent is. */
  response: ApiResponse | null;
  boundary: Boundary | null;
}

export class ConversationTree {
  private readonly lines = new Map<string, Line>();
  /** `byOrder` serves where the lines have no ids, or one on the way is missing. */
  private readonly firstLines = new Map<ApiResponse, { line: Line | null; byOrder: Link }>();
  private readonly lastBoundaries = new Map<ApiResponse, Boundary>();
  private latest: Line | null = null;
  private missing: string | null = null;
  private readonly replayed = new Set<ApiResponse>();

  /** Whether its first line follows one that the file lacks. */
  get lacksStart(): boolean {
    return Boolean(this.lines.values().next().value?.parent);
  }

  /** How many lines follow one that the file lacks. */
  get orphans(): number {
    let count = 0;
    for (const { parent, parentLine, boundary } of this.lines.values())
      if (parent !== null && !parentLine && !boundary && !this.lines.has(parent)) count++;
    return count;
  }

  /** False for a line that was written before, as when history is replayed. */
  isNew({ uuid }: Json): boolean {
    return typeof uuid !== "string" || !this.has(uuid);
  }

  has(uuid: string): boolean {
    return this.lineOf(uuid) !== undefined;
  }

  responseAt(uuid: unknown): ApiResponse | null {
    return this.lineOf(uuid as string)?.response ?? null;
  }

  addReplay(response: ApiResponse): void {
    this.replayed.add(response);
  }

  /** A line that is neither a response nor a compaction. */
  addLine(uuid: string, parent: string | null): void {
    if (!this.has(uuid)) this.newLine(uuid, parent, null, null, true);
  }

  /** `before` is the latest response of the line's thread, in the file's order. */
  add(record: Json, response: ApiResponse | null, before: ApiResponse | null): void {
    const uuid = asName(record.uuid);
    const boundary = record.subtype === "compact_boundary" ? boundaryOf(record, before) : null;
    const own = response ?? (isLateNotice(record, before) ? before : null);
    const line = this.newLine(uuid, parentOf(record), own, boundary, uuid !== null && !this.has(uuid));
    if (boundary && before) this.lastBoundaries.set(before, boundary);
    if (!response || this.firstLines.has(response)) return;
    this.firstLines.set(response, {
      line: uuid !== null && record.parentUuid !== undefined ? line : null,
      byOrder: { previous: before, boundary: (before && this.lastBoundaries.get(before)) ?? null, way: null },
    });
  }

  /** Once the file is read, since a line can come before its parent. */
  link(responses: ApiResponse[], onPlaced?: (response: ApiResponse, place: Place) => void): void {
    const places = new Map(responses.map((response, place) => [response, place]));
    const postponed = new Map<ApiResponse | null, Boundary>();
    for (const response of responses) {
      const link = this.linkOf(response);
      if (!link) continue;
      const { previous, way } = link;
      const boundary = link.boundary ?? postponed.get(previous);
      response.previous = (previous && places.get(previous)) ?? null;
      // The last reply before a compaction can be written after its boundary.
      if (boundary && (response.firstBlockAt ?? Number.POSITIVE_INFINITY) < (boundary.time ?? 0))
        postponed.set(response, boundary);
      else response.compaction = boundary?.kind ?? null;
      if (previous?.tools && !response.labels.mcp) labelWithServer(response, previous);
      onPlaced?.(response, { previous, way, boundaryId: (response.compaction && boundary?.uuid) ?? null });
    }
  }

  /** The first of a line's ancestors that `has` takes, short of a response. */
  ancestorOf(uuid: string, has: (uuid: string) => boolean): string | null {
    let line = this.lines.get(uuid);
    for (let count = 0; line?.parent && !line.response && count < MOST_LINES_BETWEEN; count++) {
      if (has(line.parent)) return line.parent;
      line = this.lines.get(line.parent);
    }
    return null;
  }

  private linkOf(response: ApiResponse): Link | null {
    const first = this.firstLines.get(response);
    if (!first) return null;
    const { line, byOrder } = first;
    const link = line && this.climb(line);
    if (!link?.previous) return link ?? byOrder;
    const { previous, boundary } = link;
    // After a replay, a boundary can name a row that an earlier compaction had dropped.
    if (boundary?.before && this.replayed.has(previous)) return { ...link, previous: boundary.before };
    // The first reply after a compaction can name the boundary's parent as its own.
    const hasShrunk = (response.promptTokens ?? 0) < (previous.promptTokens ?? 0);
    return !boundary && hasShrunk && byOrder.boundary && byOrder.boundary.parent === line?.parent ? byOrder : link;
  }

  private climb(first: Line): Link | null {
    const way: string[] = [];
    let boundary: Boundary | null = null;
    let line: Line | undefined = first;
    for (let count = 0; line && count < MOST_LINES_BETWEEN; count++) {
      if (line.response && line.response !== first.response) return { previous: line.response, boundary, way };
      boundary ??= line.boundary;
      // Old boundaries name no parent at all.
      if (line.parent === null) return line.boundary ? null : { previous: null, boundary, way };
      if (!boundary) way.push(line.parent);
      line = line.parentLine ?? this.lines.get(line.parent);
    }
    return null;
  }

  /** Most lines follow the one before, and each is asked for several times before it is added. That saves looking them up. */
  private lineOf(uuid: string): Line | undefined {
    if (uuid === this.missing) return undefined;
    const line = uuid === this.latest?.uuid ? this.latest : this.lines.get(uuid);
    if (!line) this.missing = uuid;
    return line;
  }

  private newLine(
    uuid: string | null,
    parent: string | null,
    response: ApiResponse | null,
    boundary: Boundary | null,
    isNew: boolean,
  ): Line {
    const line = { uuid, parent, parentLine: parent === this.latest?.uuid ? this.latest : null, response, boundary };
    if (!isNew) return line;
    this.lines.set(uuid as string, line);
    this.latest = line;
    this.missing = null;
    return line;
  }
}

function parentOf(record: Json): string | null {
  return asName(record.parentUuid) ?? asName(record.logicalParentUuid);
}

function boundaryOf(record: Json, before: ApiResponse | null): Boundary {
  const kind = asObject(record.compactMetadata)?.trigger === "auto" ? "auto" : "other";
  return { uuid: asName(record.uuid), parent: parentOf(record), kind, time: asTime(record.timestamp), before };
}

/** A retry's notice can be written when the turn ends, with the parent of when it happened. It starts no branch. */
function isLateNotice(record: Json, before: ApiResponse | null): boolean {
  if (record.subtype !== "api_error") return false;
  return (asTime(record.timestamp) ?? Number.POSITIVE_INFINITY) < (before?.firstBlockAt ?? 0);
}

/** Newer clients name the server whose result a request was the first to read. Older ones show only the call. */
function labelWithServer(response: ApiResponse, { tools }: ApiResponse): void {
  const mcp = tools?.map(({ name }) => mcpServerOf(name)).findLast((server) => server !== null);
  if (mcp) response.labels = { ...response.labels, mcp };
}
