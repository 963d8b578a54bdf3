/** Which requests a debug log's running total covers, and whose the rest of it is. */
import { describe, expect, test } from "vitest";
import { costState, debugLog, jsonl, OTHER_SESSION, SESSION } from "../support/builders.js";
import { reportOf, rowOf } from "../support/cli.js";
import {
  dispatches,
  EXPLORE,
  endsTurn,
  event,
  events,
  finishes,
  inSession,
  logTail,
  MAIN,
  names,
  OPUS,
  outcomeOf,
  reply,
  resumes,
  SUGGESTION,
  sends,
  total,
  worth,
} from "./inputs.js";

const waited = (seconds) => ({ totalAPIDuration: seconds * 1000 });

test.each([
  ["ended before", [dispatches(5), sends(5, SUGGESTION), finishes(10, SUGGESTION, 0.5), endsTurn(10, 2, 1)], 2],
  [
    "was sent before and ended after",
    [dispatches(5), sends(5, SUGGESTION), endsTurn(10, 2, 1), finishes(11, SUGGESTION, 0.5)],
    2.5,
  ],
  [
    "was sent in the same millisecond, but after",
    [endsTurn(10, 2, 1), dispatches(10), sends(10, SUGGESTION), finishes(10.001, SUGGESTION, 0.5)],
    2.5,
  ],
])("a total of $2, and a request of $0.50 that %s it", async (_case, lines, costUsd) => {
  expect((await outcomeOf({ log: debugLog(sends(1), ...lines) })).costUsd).toBe(costUsd);
});

test("a log without times is reconciled by the order of its lines", async () => {
  const lines = [sends(1), endsTurn(2, 2, 1), dispatches(3), sends(3, SUGGESTION), finishes(4, SUGGESTION, 0.5)];
  const { sources } = await outcomeOf({ log: debugLog(...lines).replace(/^\S+ /gm, "") });
  expect(sources).toEqual({ [MAIN]: 2, [SUGGESTION]: 0.5 });
});

describe("a resumed launch that was killed", () => {
  const resumed = (usd, apiSeconds, tokens) =>
    debugLog(resumes(100), sends(101), endsTurn(103, usd, apiSeconds, 1, tokens));

  test("starts from the transcript's total, with its tokens", async () => {
    const t = jsonl(reply(2, 1), costState(2, { input: 500_000, output: 100_000 }, waited(60)), reply(102, 1));
    expect(await outcomeOf({ t, log: resumed(4, 61, { input: 1_000_000, output: 200_000 }) })).toMatchObject({
      ...{ costUsd: 4, basis: "reported", tokens: { input: 1_000_000, output: 200_000 }, hidden: { costUsd: 2 } },
    });
  });

  test("starts from the total whose API time fits, which need not be the last", async () => {
    const t = jsonl(reply(2, 1), total(1, waited(60)), reply(50, 1), total(2, waited(90)), reply(102, 3));
    expect((await outcomeOf({ t, log: resumed(4.5, 61) })).costUsd).toBe(2 + 3.5);
  });

  test("has no total for its first turn, if the transcript has earlier replies and no total", async () => {
    expect(await outcomeOf({ t: jsonl(reply(2, 1), reply(102, 1)), log: resumed(2.5, 1) })).toMatchObject({
      ...{ costUsd: 2, costIsFloor: true, warnings: expect.arrayContaining(["carried-total"]) },
    });
  });

  test("counts whole, as an estimate, if nothing shows an earlier launch", async () => {
    expect(await outcomeOf({ log: resumed(2.5, 1) })).toMatchObject({
      ...{ costUsd: 2.5, basis: "estimated", costIsFloor: false, warnings: ["carried-total"] },
    });
  });

  test("is exact if its events add up to the total", async () => {
    const basisWith = async (usd) =>
      (await outcomeOf({ log: resumed(usd, 1), e: events(event(102, 2.00004)) })).warnings;
    expect([await basisWith(2.0001), await basisWith(2.5)]).toEqual([[], ["carried-total"]]);
  });
});

test("a killed fork starts from its parent's total", async () => {
  const files = {
    a: inSession(OTHER_SESSION, reply(2, 3), total(3.5, waited(60))),
    b: jsonl(reply(2, 3), reply(102, 1)),
    log: debugLog(names(100), sends(101), endsTurn(103, 4.75, 61)),
  };
  expect(await outcomeOf(files)).toMatchObject({
    sessions: [
      [OTHER_SESSION, 3.5],
      [SESSION, 1.25],
    ],
    basis: "reported",
  });
});

describe("a launch that started from a total outside the inputs", () => {
  test("costs what it added after its first turn, as a floor", async () => {
    const log = debugLog(names(0), sends(1), endsTurn(3, 10, 600), sends(11), endsTurn(13, 11.5, 601, 2));
    expect(await outcomeOf({ log })).toMatchObject({
      requests: 2,
      costUsd: 1.5,
      costIsFloor: true,
      sources: { [MAIN]: 1.5 },
    });
    // The transcript has the first turn.
    expect((await outcomeOf({ log, t: jsonl(reply(2, 1), reply(12, 1)) })).costUsd).toBe(1 + 1.5);
  });

  test("is a floor too if its first turn made no request", async () => {
    const log = debugLog(endsTurn(3, 10, 600), sends(11), endsTurn(13, 11.5, 601, 2));
    expect(await outcomeOf({ log })).toMatchObject({ costUsd: 1.5, costIsFloor: true });
  });
});

describe("a log that starts in the middle of a launch", () => {
  const log = logTail(names(100), sends(101), endsTurn(103, 5, 60, 7), sends(111), endsTurn(113, 6.5, 61, 8));

  test("counts whole, as an estimate, and gives no request the dollars of those that it lacks", async () => {
    expect(await outcomeOf({ log })).toMatchObject({
      ...{
        costUsd: 6.5,
        basis: "estimated",
        sources: { [MAIN]: null, unattributed: 6.5 },
        warnings: ["log-starts-late"],
      },
    });
  });

  test("counts from its first total if an earlier session can be its parent", async () => {
    const parent = inSession(OTHER_SESSION, reply(2, 3), total(3));
    expect(await outcomeOf({ log, parent })).toMatchObject({ costUsd: 3 + 1.5, costIsFloor: true });
  });

  test("goes on from the latest total of its session", async () => {
    const t = jsonl(reply(2, 1), total(1), reply(50, 2), total(3), reply(90, 0.5), reply(102, 1), reply(112, 1));
    expect(await outcomeOf({ log, t })).toMatchObject({
      costUsd: 6.5,
      costIsFloor: false,
      hidden: { costUsd: 1, basis: "estimated" },
    });
  });

  test("adds nothing if all it has is a total of a launch that the transcript closed", async () => {
    const t = jsonl(reply(2, 1), reply(102, 1), total(2.5));
    expect(await outcomeOf({ t, log: logTail(names(103), endsTurn(103, 2.25, 60, 2)) })).toMatchObject({
      costUsd: 2.5,
      basis: "reported",
    });
  });

  test("leaves a side request after the last reply in the transcript's total, if its own total is no higher", async () => {
    const tail = logTail(names(5), sends(5, "compact"), endsTurn(9, 1.5, 60, 2));
    const t = jsonl(reply(2, 1), total(1.49996));
    expect(await outcomeOf({ t, log: tail })).toMatchObject({
      costUsd: 1.49996,
      basis: "reported",
      costIsFloor: false,
    });
  });

  test("adds a later launch, which shows by its higher total", async () => {
    const t = jsonl(reply(2, 1), total(1.5));
    expect(await outcomeOf({ t, log })).toMatchObject({
      costUsd: 6.5,
      basis: "estimated",
      warnings: expect.arrayContaining(["log-starts-late"]),
    });
  });
});

test("a log without request lines adds nothing to the transcript's total", async () => {
  const files = { t: jsonl(reply(2, 1), total(1.5)), log: debugLog(names(0), endsTurn(3, 1.25, 1)) };
  expect((await outcomeOf(files)).costUsd).toBe(1.5);
});

test("a transcript that lacks its first launch has an estimated total beside a log, which may count that launch too", async () => {
  const t = jsonl(reply(102, 1, { uuid: "b", parentUuid: "lost" }), total(3));
  const log = debugLog(resumes(100), sends(101));
  expect(await outcomeOf({ t, log })).toMatchObject({
    basis: "estimated",
    warnings: expect.arrayContaining(["inherited-total"]),
  });
  expect((await outcomeOf({ t })).basis).toBe("reported");
});

test("of subagents' responses that a total has no room for, the last to end come on top of it", async () => {
  const log = debugLog(names(0), sends(1), sends(3, EXPLORE), sends(3, EXPLORE), sends(3, EXPLORE), endsTurn(9, 2, 1));
  const ofAgent = (second, usd, agentId) => reply(second, usd, { isSidechain: true, agentId });
  const t = jsonl(reply(2, 1), ofAgent(4, 1, "a1"), ofAgent(5, 2, "a2"), ofAgent(6, 4, "a3"));
  expect(await outcomeOf({ log, t })).toMatchObject({ costUsd: 2 + 2 + 4, warnings: [] });
});

describe("the rest of a total", () => {
  const sourcesOf = async (t, ...lines) =>
    (await outcomeOf({ t: jsonl(t), log: debugLog(names(0), sends(1), ...lines) })).sources;
  const compaction = sends(5, "compact");

  test("is not the only uncosted request's, if a reply lies outside the log", async () => {
    expect(await sourcesOf([reply(2, 1), reply(900, 1), total(2.5)], compaction)).toEqual({
      [MAIN]: 2,
      compact: null,
      unattributed: 0.5,
    });
  });

  test("nor if a reply lacks its output count", async () => {
    expect(await sourcesOf([reply(2, 1, { stop: null }), total(1.5)], compaction)).toEqual({
      [MAIN]: 1,
      compact: null,
      unattributed: 0.5,
    });
  });

  test("has no model if it is that of requests to two", async () => {
    const log = debugLog(dispatches(1), sends(1), dispatches(2, OPUS), sends(2), endsTurn(9, 3, 1));
    const { groups } = await reportOf({ log }, "--by", "model");
    expect(groups.filter(({ costUsd }) => costUsd !== null)).toMatchObject([{ key: "(unknown)", costUsd: 3 }]);
  });

  test("gives its tokens to a single request", async () => {
    const files = { t: jsonl(reply(2, 1), total(1.5)), log: debugLog(names(0), sends(1), compaction) };
    expect(rowOf(await outcomeOf(files), "compact")).toMatchObject({ requests: 1, costUsd: 0.5, tokens: worth(0.5) });
  });
});
