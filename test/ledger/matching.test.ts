/** Which replies, events and log lines are of one request, so that it counts once. */
import { describe, expect, test } from "vitest";
import { assistant, at, debugLog, jsonl, OTHER_SESSION } from "../support/builders.js";
import {
  dispatches,
  EXPLORE,
  event,
  events,
  finishes,
  launches,
  logTail,
  MAIN,
  names,
  OF_AGENT,
  OPUS,
  outcomeOf,
  reply,
  resumes,
  sends,
  sentReply,
  total,
} from "./inputs.js";

describe("replies without a request id, among events with the same tokens,", () => {
  const anonymous = (second) => reply(second, 1, { requestId: undefined });
  // The dollars show which events were left over.
  const costing = (second, cost_usd, more = {}) => event(second, 1, "compact", { cost_usd, ...more });
  const unseenOf = async (replies, ...all) =>
    (await outcomeOf({ t: jsonl(replies), e: events(...all) })).hidden.costUsd;
  const all = [costing(10, 1), costing(20, 2), costing(30, 4), costing(40, 8), costing(50, 16)];

  test.each([
    [[21], 31 - 2],
    [[29], 31 - 4],
    [[29, 30, 31], 31 - 4 - 2 - 8],
    [[28, 29, 31, 32], 31 - 4 - 2 - 8 - 16],
  ])("at seconds %j each take the nearest that is free", async (seconds, unseenUsd) => {
    expect(await unseenOf(seconds.map(anonymous), ...all)).toBe(unseenUsd);
  });

  test("pass over a nearer one with another output count", async () => {
    expect(await unseenOf([anonymous(10)], costing(10, 1, { output_tokens: 7 }), costing(20, 2))).toBe(1);
  });
});

test("of events that share a reply's request id, the one with its tokens is the reply's", async () => {
  const e = events(event(1, 1, MAIN, { request_id: "relay" }), event(9, 2, "compact", { request_id: "relay" }));
  const outcome = await outcomeOf({ t: jsonl(reply(9, 1, { requestId: "relay" })), e });
  expect(outcome).toMatchObject({ requests: 2, hidden: { costUsd: 2 } });
});

test("an event outranks a transcript on the session and the source", async () => {
  const e = events(event(1, 1, "sdk", { "session.id": OTHER_SESSION }));
  expect(await outcomeOf({ t: jsonl(reply(1, 1)), e })).toMatchObject({
    sessions: [[OTHER_SESSION, 1]],
    sources: { sdk: 1 },
  });
});

describe("a line of the log at second 100", () => {
  const requestsWith = async (other, log = debugLog(names(0), sends(100))) =>
    (await outcomeOf({ other, log })).requests;

  test.each([
    ["a reply that ended just before, by another clock", [reply(99.96, 1)], 1],
    ["a reply that ended earlier", [reply(99.9, 1)], 2],
    ["a reply that took ten minutes", [reply(700, 1)], 1],
    ["a later reply", [reply(701, 1)], 2],
    ["a reply that was sent 5 s later", sentReply(105, 110, 1), 1],
    ["a reply that was sent later still", sentReply(106, 110, 1), 2],
    ["a subagent's reply", [reply(101, 1, OF_AGENT)], 2],
  ])("and %s", async (_case, records, requests) => {
    expect(await requestsWith(jsonl(records))).toBe(requests);
  });

  test("is not of a reply that had ended, also if the log began before that", async () => {
    expect(await requestsWith(jsonl(reply(50, 1)), debugLog(names(0), sends(1, "compact"), sends(100)))).toBe(3);
  });

  test("is not of a reply that was sent before the log's lost start", async () => {
    const t = jsonl(sentReply(90, 110, 1));
    expect([await requestsWith(t), await requestsWith(t, logTail(names(100), sends(100)))]).toEqual([1, 2]);
  });

  test("does not take the reply of the next launch, if its own launch was killed", async () => {
    const log = debugLog(names(0), sends(100), launches(200), resumes(200), sends(201));
    const t = jsonl(reply(202, 1), total(1.5));
    // The killed launch's request is not what the total has left over.
    expect(await outcomeOf({ t, log })).toMatchObject({ requests: 2, costUsd: 1.5 });
  });

  test.each([
    ["within half a second", [sends(100, "side_query")], 101, 1],
    ["a second later", [sends(100, "side_query"), sends(105)], 101.5, 3],
    ["of another model", [dispatches(100, OPUS), sends(100, "side_query")], 100.5, 2],
    ["where the line is a step of the conversation", [sends(100)], 100.5, 2],
  ])("and an event with another word for a side request, %s", async (_case, lines, endedAt, requests) => {
    const e = events(event(1, 1, "auto_mode", { "event.timestamp": at(endedAt) }));
    expect(await requestsWith(e, debugLog(names(0), ...lines))).toBe(requests);
  });
});

test("events without a source take the nearest line each, up to 5 s away", async () => {
  const unsourced = (second, usd) => event(second, usd, MAIN, { query_source: undefined });
  const log = debugLog(names(0), sends(10, "compact"), sends(14, "away_summary"));
  const { sources } = await outcomeOf({ log, e: events(unsourced(13, 1), unsourced(15, 2)) });
  expect(sources).toEqual({ away_summary: 1, compact: 2 });
});

describe("of two subagents' lines, a reply takes", () => {
  const PLAN = "agent:builtin:Plan";
  const sourcesOf = async (records, ...lines) =>
    (await outcomeOf({ t: jsonl(records), log: debugLog(names(0), ...lines) })).sources;

  test("the nearer", async () => {
    expect(await sourcesOf([reply(30, 1, OF_AGENT)], sends(10, EXPLORE), sends(20, PLAN))).toEqual({
      [PLAN]: 1,
      [EXPLORE]: null,
    });
  });

  test("the one of its own source", async () => {
    const records = [reply(30, 1, { ...OF_AGENT, attributionAgent: "Explore" })];
    expect(await sourcesOf(records, sends(10, EXPLORE), sends(20, PLAN))).toEqual({ [EXPLORE]: 1, [PLAN]: null });
  });

  test("the one of its own model", async () => {
    const lines = [dispatches(10), sends(10, EXPLORE), dispatches(20, OPUS), sends(20, PLAN)];
    expect(await sourcesOf([reply(30, 1, OF_AGENT)], ...lines)).toEqual({ [EXPLORE]: 1, [PLAN]: null });
  });

  test("the one whose first try was nearer to its sending", async () => {
    const lines = [sends(10, EXPLORE), [11, "API error (attempt 1/10)"], sends(12, PLAN), sends(20, EXPLORE)];
    expect(await sourcesOf(sentReply(10, 30, 1, OF_AGENT), ...lines)).toEqual({ [EXPLORE]: 1, [PLAN]: null });
  });
});

test("the log's usage does not replace an event's", async () => {
  const log = debugLog(names(0), dispatches(1), sends(1, "compact"), finishes(2, "compact", 5));
  const e = events(event(2, 1, "compact", { cost_usd: undefined }));
  expect(await outcomeOf({ log, e })).toMatchObject({ requests: 1, costUsd: 1 });
});

test("an event that has no tokens and costs $0 was free", async () => {
  const e = events(event(1, 1), event(2, 0, "compact", { model: "house-model" }));
  expect(await outcomeOf({ e })).toMatchObject({ sources: { compact: 0 }, costIsFloor: false, basis: "reported" });
});

test("web searches add a cent each, except to a reply without a price", async () => {
  const searching = (model) =>
    jsonl(assistant("a", { input: 250_000, server_tool_use: { web_search_requests: 3 } }, { model }));
  expect((await outcomeOf({ t: searching(OPUS) })).costUsd).toBe(1.03);
  expect((await outcomeOf({ t: searching("house-model") })).costUsd).toBeNull();
});
