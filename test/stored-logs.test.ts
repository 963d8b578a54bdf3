/** Events as Loki, Elasticsearch and OpenSearch give them back. */
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonl, requestAttributes } from "./support/builders.js";
import { cli, codes, expectSpend, recording, reportOf, scratch } from "./support/cli.js";
import { expectedOf } from "./support/fixtures.js";

const NAME = "2.1.358-three-agents";
const RESOURCE = { "service.name": "claude-code", "service.version": "2.1.358", team: "payments" };
const recorded = () =>
  readFileSync(recording(NAME, "otlp", "logs.jsonl"), "utf8")
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).resourceLogs[0].scopeLogs[0].logRecords)
    .map(({ attributes }) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]])));

const bodyOf = (event) => `claude_code.${event["event.name"]}`;
const renamed = (event, rename, convert = (value) => value) =>
  Object.fromEntries(Object.entries(event).map(([key, value]) => [rename(key), convert(value)]));
const labelsOf = (event) => renamed({ ...RESOURCE, ...event }, (key) => key.replaceAll(".", "_"), String);
const nanosOf = (event) => `${Date.parse(event["event.timestamp"])}000000`;
const loki = (result) => JSON.stringify({ status: "success", data: { resultType: "streams", result } });
const elastic = (event) => ({ attributes: event, body: { text: bodyOf(event) }, resource: { attributes: RESOURCE } });
const page = (events, found = events.length) => ({
  _shards: { failed: 0 },
  hits: { total: { value: found, relation: "eq" }, hits: events.map((event) => ({ _source: elastic(event) })) },
});
function nested(event) {
  const root = {};
  for (const [key, value] of Object.entries(event)) {
    const [first, second] = key.split(".");
    root[first] = second ? { ...root[first], [second]: value } : value;
  }
  return root;
}

const SHAPES = {
  Loki: (events) =>
    loki(events.map((event) => ({ stream: labelsOf(event), values: [[nanosOf(event), bodyOf(event)]] }))),
  "Loki with metadata apart": (events) =>
    loki([
      {
        stream: {},
        values: events.map((event) => [nanosOf(event), bodyOf(event), { structuredMetadata: labelsOf(event) }]),
      },
    ]),
  logcli: (events) =>
    jsonl(
      events.map((event) => ({ labels: labelsOf(event), line: bodyOf(event), timestamp: event["event.timestamp"] })),
    ),
  Elasticsearch: (events) => JSON.stringify(page(events), null, 2),
  "Elasticsearch in pages": (events) =>
    jsonl(page(events.slice(0, 9), events.length), page(events.slice(9), events.length)),
  "a dump of nested documents": (events) => jsonl(events.map((event) => ({ _source: elastic({ ...nested(event) }) }))),
  OpenSearch: (events) =>
    jsonl(events.map((event) => ({ attributes: event, body: bodyOf(event), resource: RESOURCE }))),
  "Data Prepper": (events) =>
    jsonl(
      events.map((event) => ({
        body: bodyOf(event),
        ...renamed({ ...RESOURCE, ...event }, (key) => `log.attributes.${key.replaceAll(".", "@")}`),
      })),
    ),
};

test.each(Object.keys(SHAPES))("%s gives the recording's figures", async (shape) => {
  const { totals, sessions, groups, warnings } = await reportOf(
    { answer: SHAPES[shape](recorded()) },
    "--by",
    "team",
    "--keep-attribute",
    "team",
  );
  expectSpend(totals, expectedOf(NAME));
  expect(sessions.map(({ id }) => id)).toEqual(Object.keys(expectedOf(NAME).bySession));
  expect([groups.map(({ key }) => key), warnings]).toEqual([["payments"], []]);
});

test("property: any two shapes, in any order and beside the events themselves, count each request once", async () => {
  const [shape, events] = [fc.constantFrom(...Object.values(SHAPES)), recorded()];
  await fc.assert(
    fc.asyncProperty(
      shape,
      shape,
      fc.shuffledSubarray(events, { minLength: events.length }),
      async (a, b, shuffled) => {
        const own = readFileSync(recording(NAME, "otlp", "logs.jsonl"));
        expectSpend((await reportOf({ a: a(shuffled), b: b(events), own })).totals, expectedOf(NAME));
      },
    ),
    { numRuns: 8 },
  );
});

test("an answer that stops at a limit gives a warning, and passes no gate", async () => {
  const events = (count) => Array.from({ length: count }, (_, sequence) => requestAttributes(sequence));
  const timedOut = JSON.stringify({ timed_out: true, ...page(events(3)) });
  for (const answer of [
    SHAPES.Loki(events(100)),
    SHAPES.logcli(events(30)),
    JSON.stringify(page(events(10), 11)),
    timedOut,
  ]) {
    expect(codes((await reportOf({ answer })).warnings)).toEqual(["partial-answer"]);
    expect((await cli(["ci", scratch({ answer }), "--max-cost", "5"])).status).toBe(2);
  }
});
