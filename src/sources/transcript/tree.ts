/** A transcript is a tree, since a rewind or a second terminal starts a branch. This finds what each response continues. */

import { mcpServerOf } from "../../claude/tool-names.js";
import type { ApiResponse, Compaction } from "../../facts/transcript.js";
import { asName, asObject, asTime, type Json } from "../../facts/values.js";

/** A longer way to the response before is taken for a loop. */
const MOST_LINES_BETWEEN = 1000;

interface Boundary {
  kind: Compaction;
  time: number | null;
}

/** What a response goes on from. */
interface Link {
  previous: ApiResponse | null;
  boundary: Boundary | null;
}

interface Line {
  parent: string | null;
  response: ApiResponse | null;
  boundary: Boundary | null;
}

export class ConversationTree {
  private readonly lines = new Map<string, Line>();
  /** `byOrder` serves where the lines have no ids, or one on the way is missing. */
  private readonly firstLines = new Map<ApiResponse, { line: Line | null; byOrder: Link }>();
  private readonly lastBoundaries = new Map<ApiResponse, Boundary>();

  /** False for a line that was written before, as when history is replayed. */
  isNew({ uuid }: Json): boolean {
    return typeof uuid !== "string" || !this.lines.has(uuid);
  }

  /** A line that is neither a response nor a compaction. */
  addLine(uuid: string, parent: string | null): void {
    if (!this.lines.has(uuid)) this.lines.set(uuid, { parent, response: null, boundary: null });
  }

  /** `before` is the latest response of the line's thread, in the file's order. */
  add(record: Json, response: ApiResponse | null, before: ApiResponse | null): void {
    const boundary = record.subtype === "compact_boundary" ? boundaryOf(record) : null;
    const line = { parent: asName(record.parentUuid) ?? asName(record.logicalParentUuid), response, boundary };
    const uuid = asName(record.uuid);
    if (uuid !== null && !this.lines.has(uuid)) this.lines.set(uuid, line);
    if (boundary && before) this.lastBoundaries.set(before, boundary);
    if (!response || this.firstLines.has(response)) return;
    const byOrder = { previous: before, boundary: (before && this.lastBoundaries.get(before)) ?? null };
    this.firstLines.set(response, { line: uuid !== null && "parentUuid" in record ? line : null, byOrder });
  }

  /** Once the file is read, since a line can come before its parent. */
  link(responses: ApiResponse[]): void {
    const places = new Map(responses.map((response, place) => [response, place]));
    const postponed = new Map<ApiResponse | null, Boundary>();
    for (const response of responses) {
      const first = this.firstLines.get(response);
      if (!first) continue;
      const { previous, boundary } = (first.line && this.climb(first.line)) ?? first.byOrder;
      const between = boundary ?? postponed.get(previous);
      response.previous = (previous && places.get(previous)) ?? null;
      // The last reply before a compaction can be written after its boundary.
      if (between && (response.firstBlockAt ?? Number.POSITIVE_INFINITY) < (between.time ?? 0))
        postponed.set(response, between);
      else response.compaction = between?.kind ?? null;
      if (previous?.tools && !response.labels.mcp) labelWithServer(response, previous);
    }
  }

  private climb(first: Line): Link | null {
    let boundary: Boundary | null = null;
    let line: Line | undefined = first;
    for (let count = 0; line && count < MOST_LINES_BETWEEN; count++) {
      if (line.response && line.response !== first.response) return { previous: line.response, boundary };
      boundary ??= line.boundary;
      // Old boundaries name no parent at all.
      if (line.parent === null) return line.boundary ? null : { previous: null, boundary };
      line = this.lines.get(line.parent);
    }
    return null;
  }
}

function boundaryOf(record: Json): Boundary {
  return {
    kind: asObject(record.compactMetadata)?.trigger === "auto" ? "auto" : "other",
    time: asTime(record.timestamp),
  };
}

/** Newer clients name the server whose result a request was the first to read. Older ones show only the call. */
function labelWithServer(response: ApiResponse, { tools }: ApiResponse): void {
  const mcp = tools?.map(({ name }) => mcpServerOf(name)).findLast((server) => server !== null);
  if (mcp) response.labels = { ...response.labels, mcp };
}
