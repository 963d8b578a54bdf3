import { assistant, entry } from "./builders.js";

/** A reply with its place in the tree. Its line's id is its message's. */
export function reply(id, parent, tokens, { miss, ...more } = {}) {
  const record = assistant(id, tokens, { uuid: id, parentUuid: parent, ...more });
  if (miss) record.message.diagnostics = { cache_miss_reason: { type: miss } };
  return record;
}

export const userLine = (uuid, parentUuid, second = 0) =>
  entry("user", second, { uuid, parentUuid, message: { role: "user", content: "go on" } });

export const boundary = (uuid, logicalParentUuid, second, trigger = "manual", more = {}) =>
  entry("system", second, {
    uuid,
    logicalParentUuid,
    subtype: "compact_boundary",
    compactMetadata: { trigger },
    ...more,
  });

export const forAnHour = (write) => ({ write, cache_creation: { ephemeral_1h_input_tokens: write } });

/** Requests of these sizes, each of which reads what the one before had. */
export function growing(sizes, { name = "r", from = 0, apart = 1, hour = false, ...more } = {}) {
  return sizes.map((size, index) => {
    const read = sizes[index - 1] ?? 0;
    const tokens = { read, ...(hour ? forAnHour(size - read) : { write: size - read }) };
    return reply(`${name}${index}`, index === 0 ? null : `${name}${index - 1}`, tokens, {
      second: from + index * apart,
      ...more,
    });
  });
}
