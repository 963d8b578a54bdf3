/** Samples in pprof's format: a gzipped message of github.com/google/pprof/proto/profile.proto. */

import { gzipSync } from "node:zlib";
import protobuf from "protobufjs/light.js";
import { framesOf, type Sample } from "../analysis/samples/sample.js";
import { type Frame, labelOf } from "../report/frames.js";
import { getOrAdd, wholeParts } from "../util/collections.js";
import { inert } from "./safe-text.js";

const one = (id: number, type = "int64"): protobuf.IField => ({ id, type });
const many = (id: number, type = "int64"): protobuf.IField => ({ id, type, rule: "repeated" });

const PROFILE = protobuf.Root.fromJSON({
  nested: {
    Profile: {
      fields: {
        sampleType: many(1, "ValueType"),
        sample: many(2, "Sample"),
        mapping: many(3, "Mapping"),
        location: many(4, "Location"),
        function: many(5, "Function"),
        stringTable: many(6, "string"),
        comment: many(13),
        defaultSampleType: one(14),
      },
    },
    ValueType: { fields: { type: one(1), unit: one(2) } },
    Sample: { fields: { locationId: many(1), value: many(2) } },
    Mapping: { fields: { id: one(1), filename: one(5), hasFunctions: one(7, "bool") } },
    Location: { fields: { id: one(1), mappingId: one(2), line: many(4, "Line") } },
    Line: { fields: { functionId: one(1) } },
    Function: { fields: { id: one(1), name: one(2) } },
  },
}).lookupType("Profile");

/** `comments` say what the numbers cannot. They are asked for once all sessions are read. */
export function renderPprof(sessions: Iterable<{ samples: Sample[] }>, comments: () => string[]): Uint8Array {
  const [strings, functions] = [new Map([["", 0]]), new Map<string, number>()];
  const text = (content: string): number => getOrAdd(strings, inert(content), () => strings.size);
  const idOf = (frame: Frame): number => getOrAdd(functions, nameOf(frame), () => functions.size + 1);
  const [microdollars, tokens] = [wholeParts(), wholeParts()];
  // Protobuf messages merge where they follow each other.
  const parts: Uint8Array[] = [];
  for (const { samples } of sessions) {
    const sample = samples.map((each) => ({
      locationId: framesOf(each).map(idOf).reverse(),
      value: [tokens(each.tokens), microdollars(each.usd * 1e6)],
    }));
    parts.push(PROFILE.encode({ sample }).finish());
  }
  const tables = {
    // Viewers that know no default show the last.
    sampleType: [
      { type: text("tokens"), unit: text("count") },
      { type: text("cost"), unit: text("microdollars") },
    ],
    defaultSampleType: text("cost"),
    comment: comments().map(text),
    // Without it, pprof looks for a program to take the names from.
    mapping: [{ id: 1, filename: text("ccunseen"), hasFunctions: true }],
    location: [...functions.values()].map((id) => ({ id, mappingId: 1, line: [{ functionId: id }] })),
    function: [...functions].map(([name, id]) => ({ id, name: text(name) })),
  };
  return gzipSync(Buffer.concat([PROFILE.encode({ ...tables, stringTable: [...strings.keys()] }).finish(), ...parts]));
}

/** Two exports are compared by these names, so paths stay whole. */
function nameOf(frame: Frame): string {
  return frame.kind === "cause" || frame.kind === "session" ? labelOf(frame) : frame.name;
}
