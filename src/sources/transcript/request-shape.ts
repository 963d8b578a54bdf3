/** Newer transcripts record a request's system prompt and tool definitions, as its shape. */

import { STARTUP_PARTS } from "../../claude/attachments.js";
import { mcpServerOf } from "../../claude/tool-names.js";
import { type SeenItem, seenItem } from "../../facts/detail.js";
import { asName, asObject, asObjects, type Json } from "../../facts/values.js";
import { jsonBytes } from "./content.js";

/** Sessions with the same tools and system prompt share a shape, which is 40 KB to parse. */
const shapesByHash = new Map<string, SeenItem[]>();
const MOST_SHAPES = 1000;

export function knownShape({ shapeHash }: Json): SeenItem[] | undefined {
  return shapesByHash.get(asName(shapeHash) ?? "");
}

export function shapeOf(record: Json): SeenItem[] {
  const shape = asObject(record.shape) ?? {};
  const byServer = new Map<string | null, number>();
  // A deferred tool is listed here, but only its name is in the prompt.
  for (const tool of asObjects(shape.tools).filter((each) => each.defer_loading !== true)) {
    const server = mcpServerOf(asName(tool.name) ?? "");
    byServer.set(server, (byServer.get(server) ?? 0) + jsonBytes(tool) + 1);
  }
  const parts = [
    ...[...byServer].map(([server, bytes]) =>
      seenItem("startup", server === null ? STARTUP_PARTS.tools : `${STARTUP_PARTS.server} ${server}`, bytes),
    ),
    seenItem("startup", STARTUP_PARTS.system, jsonBytes(shape.system)),
  ];
  const hash = asName(record.shapeHash);
  if (hash?.length === 64 && shapesByHash.size < MOST_SHAPES) shapesByHash.set(hash, parts);
  return parts;
}
