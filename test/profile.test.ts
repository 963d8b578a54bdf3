import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readProfiles } from "../src/api/profiles.js";
import { recordsOf } from "../src/ledger/export-records.js";
import { Spool } from "../src/load/spool.js";
import { checkProfile } from "../src/profile/check.js";
import { packRows, unpackRows } from "../src/util/packed-rows.js";
import { assistant, T0 } from "./support/builders.js";
import { Chat, call, folderOf, ofKind, total, words } from "./support/chat.js";
import { environment, json, recording } from "./support/cli.js";
import { recordingsWith } from "./support/fixtures.js";

describe("checkProfile", () => {
  async function validProfile() {
    const chat = new Chat().start([call("t", "Bash")]).result("t", words(900));
    const folder = folderOf(chat.reply(900).user(words(300)).reply(300));
    return (await readProfiles([folder], "items", { env: environment() })).profiles.sessions[0].open();
  }
  const result = ({ items }) => items.find(({ kind }) => kind === "result");

  test.each([
    ["dollars that are no number", ({ requests }) => Object.assign(requests[0], { costUsd: Number.NaN })],
    ["have no basis", ({ requests }) => Object.assign(requests[0], { basis: null })],
    ["lies among no other request", ({ requests }) => Object.assign(requests[0], { among: [3] })],
    ["is no count", ({ requests }) => Object.assign(requests[0].parts, { replies: -1 })],
    ["do not add up to its prompt", ({ requests }) => requests[1].promptTokens++],
    ["does not go on from", ({ requests }) => Object.assign(requests[2], { previous: 0 })],
    ["does not go on from", ({ requests }) => Object.assign(requests[2], { previous: 7 })],
    ["no request holds item", (profile) => Object.assign(result(profile), { request: 7 })],
    ["no possible size", (profile) => Object.assign(result(profile), { replyTokens: 901 })],
    ["do not add up to its causes", (profile) => result(profile).tokens--],
    ["do not add up to its causes", (profile) => result(profile).tokens++],
  ])('finds the fault "%s" (%#)', async (fault, damage) => {
    const profile = await validProfile();
    checkProfile(profile);
    damage(profile);
    expect(() => checkProfile(profile)).toThrow(fault);
  });
});

test.each(recordingsWith("projects"))("a thing has one cost and one size on every screen: %s", async (name) => {
  const path = recording(name, "projects");
  const [cost, context] = await Promise.all([json(["analyze", path]), json(["context", path])]);
  const items = context.sessions.flatMap((session) => session.items);
  const cause = (wanted) => total(cost.totals.byCause.filter(({ cause }) => wanted.includes(cause)));
  expect(total(ofKind({ items }, "startup"))).toBeCloseTo(cause(["startup"]), 6);
  expect(total(items)).toBeCloseTo(cause(["startup", "replies", "incoming"]), 6);
  for (const field of ["costUsd", "addedTokens", "rereadTokens"])
    for (const view of [context.byTool, context.sessions.flatMap((session) => session.results)])
      expect(total(view, field)).toBeCloseTo(total(ofKind({ items }, "result"), field), 6);
  expect(context.scope.sessions).toBe(cost.scope.sessions);
  for (const { id, peakTokens } of context.sessions)
    expect(peakTokens).toBe(cost.sessions.find((session) => session.id === id).peakTokens);
});

test("property: rows come back from their columns", () => {
  const value = fc.constantFrom(null, 0, 1, "", "a", true, false, [1, 2]);
  const inner = fc.option(fc.record({ a: value, inner: fc.option(fc.record({ b: value }), { freq: 2 }) }), { freq: 2 });
  const row = fc.oneof(fc.record({ a: value, b: value, inner }), fc.record({ inner, b: value, a: value }));
  fc.assert(
    fc.property(fc.array(row), (rows) => {
      expect(unpackRows(JSON.parse(JSON.stringify(packRows(rows, ["inner"]))))).toEqual(rows);
    }),
  );
});

test("packed rows can have more fields than one mask has bits", () => {
  const rows = [1, 2, 2, 3].map((step) =>
    Object.fromEntries(Array.from({ length: 70 }, (_, field) => [`f${field}`, field % step])),
  );
  expect(unpackRows(packRows(rows))).toEqual(rows);
});

test("property: the spool gives each text back, and holds no more in memory than it has room for", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: "grapheme", maxLength: 300, size: "max" })), fc.nat(2000), (texts, room) => {
      const spool = new Spool(room);
      const places = texts.map((text) => spool.put(text));
      expect(places.toReversed().map((place) => spool.get(place))).toEqual(texts.toReversed());
      expect(Buffer.concat(places.filter(Buffer.isBuffer)).length).toBeLessThanOrEqual(room);
    }),
    { numRuns: 50 },
  );
});

test("property: an export has each request once and in order of time, though it opens one session at a time", async () => {
  const seconds = fc.uniqueArray(fc.nat(60), { minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(fc.array(seconds, { minLength: 1, maxLength: 6 }), async (sessions) => {
      const replies = sessions.map((own, id) =>
        own.map((second) => assistant(`${id}_${second}`, { input: 1 }, { sessionId: `s${id}`, second })),
      );
      const { profiles, period } = await readProfiles([folderOf(...replies)], "requests", { env: environment() });
      const records = [...recordsOf(profiles, { exportedAt: 0, period, keepAttributes: [] })];
      expect(records.map(({ time }) => (time - T0) / 1000)).toEqual(sessions.flat().sort((a, b) => a - b));
      expect(new Set(records.map(({ attributes }) => attributes.request_id)).size).toBe(records.length);
    }),
    { numRuns: 30 },
  );
});
