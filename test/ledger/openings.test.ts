/** Which earlier total a launch in a debug log started from. */
import { describe, expect, test } from "vitest";
import { AGENT, debugLog, OTHER_SESSION, SESSION } from "../support/builders.js";
import {
  dispatches,
  EXPLORE,
  endsTurn,
  finishes,
  launches,
  logTail,
  names,
  outcomeOf,
  resumes,
  SUGGESTION,
  sends,
} from "./inputs.js";

const ofLog = (...lines) => outcomeOf({ log: debugLog(...lines.flat()) });
/** A launch whose one request took 60 s. */
const parent = (second, usd, ...lines) => [
  launches(second),
  ...lines,
  sends(second + 1),
  endsTurn(second + 61, usd, 60),
];
/** A launch whose one request took up to 2.3 s: the client's clock starts up to 0.3 s before the request's line. */
const next = (second, usd, apiSeconds, ...lines) => [
  launches(second),
  ...lines,
  sends(second + 1),
  endsTurn(second + 3, usd, apiSeconds),
];

describe("after a launch of $1 and 60 s of API time, one with a total of $3", () => {
  const FORK = { costUsd: 3, basis: "reported", costIsFloor: false };
  const NEW = { costUsd: 1 + 3, basis: "reported", costIsFloor: false };
  const UNKNOWN = { costUsd: 1, costIsFloor: true };

  test.each([
    [2.3, NEW],
    [2.301, UNKNOWN],
    [59.999, UNKNOWN],
    [60, FORK],
    [62.3, FORK],
    [62.301, UNKNOWN],
  ])("and %d s", async (apiSeconds, expected) => {
    expect(await ofLog(parent(0, 1), next(100, 3, apiSeconds))).toMatchObject(expected);
  });

  test("waited for at least half the time to its first byte", async () => {
    const firstByte = [100, "[API:timing] first byte after 2000ms"];
    expect(await ofLog(parent(0, 1), next(100, 3, 61, firstByte))).toMatchObject(FORK);
    expect(await ofLog(parent(0, 1), next(100, 3, 60.5, firstByte))).toMatchObject(UNKNOWN);
  });

  test.each([
    ["a failed try", [sends(101), [102, "API error (attempt 1/10)"], sends(120)], 19],
    ["subagents at the same time", [sends(101), sends(102, EXPLORE), sends(103, EXPLORE)], 55],
    ["steps that may have overlapped", [sends(101), sends(102)], 39],
  ])("can have waited by itself for %s", async (_case, lines, apiSeconds) => {
    expect(await ofLog(parent(0, 1), [launches(100), ...lines, endsTurn(121, 3, apiSeconds)])).toMatchObject(NEW);
  });

  test("did not wait for a side request after it had ended", async () => {
    const lines = [
      launches(100),
      sends(101, SUGGESTION),
      finishes(102, SUGGESTION, 1),
      sends(200),
      endsTurn(201, 3, 62),
    ];
    expect((await ofLog(parent(0, 1), lines)).costUsd).toBe(3);
  });

  test("is no fork of it if that was still running", async () => {
    const files = { a: debugLog(...parent(50, 1)), b: debugLog(...next(100, 3, 62)).replace(/^.*\n.*\n/, "") };
    expect(await outcomeOf(files)).toMatchObject(UNKNOWN);
  });

  test("starts from zero after /clear, whatever its API time", async () => {
    const cleared = [[100, `Cleared all session hooks for session ${SESSION}`], sends(101), endsTurn(103, 3, 30, 2)];
    expect(await ofLog(parent(0, 1), cleared)).toMatchObject(NEW);
  });
});

test.each([
  ["dollars", 1, { input: 500_000, output: 100_000 }],
  ["input", 3, { input: 499_999, output: 200_000 }],
  ["output", 3, { input: 1_000_000, output: 99_999 }],
])("a launch with a lower count of %s than an earlier one is not its fork", async (_kind, usd, tokens) => {
  const first = [sends(1), endsTurn(61, 2, 60, 1, { input: 500_000, output: 100_000 })];
  const second = [launches(100), sends(101), endsTurn(103, usd, 62, 1, tokens)];
  expect(await ofLog(first, second)).toMatchObject({ costUsd: 2, costIsFloor: true });
});

describe("of two earlier totals that fit, $2 and $1,", () => {
  test("a fork takes the higher, as an estimate", async () => {
    expect(await ofLog(parent(0, 2), parent(100, 1), next(200, 5, 62))).toMatchObject({
      ...{ costUsd: 2 + 1 + 3, basis: "estimated", warnings: ["carried-total"] },
    });
  });

  test("a resume takes its own session's", async () => {
    expect(await ofLog(parent(0, 2), parent(100, 1, names(100)), next(200, 5, 62, resumes(200)))).toMatchObject({
      ...{
        sessions: [
          [null, 2],
          [SESSION, 5],
        ],
        basis: "reported",
      },
    });
  });

  test("a resume does not take another session's", async () => {
    const { sessions } = await ofLog(
      parent(0, 2, names(0, OTHER_SESSION)),
      parent(100, 1),
      next(200, 5, 62, resumes(200)),
    );
    expect(sessions).toEqual([
      [OTHER_SESSION, 2],
      [SESSION, 5],
    ]);
  });

  test("a resume does not take one that another session has resumed", async () => {
    const resumed = [...next(200, 6, 62, resumes(200, OTHER_SESSION)), ...next(300, 5, 62, resumes(300))];
    expect((await ofLog(parent(0, 2), parent(100, 1), resumed)).sessions).toEqual([
      [OTHER_SESSION, 6],
      [SESSION, 5],
    ]);
  });
});

describe("after a short launch of $1, one of $3 whose API time can be all its own", () => {
  test.each([
    ["is a new session", [], [], { costUsd: 4, basis: "reported" }],
    [
      "is a new session, if it has another id",
      [names(0, OTHER_SESSION)],
      [names(100)],
      { costUsd: 4, basis: "reported" },
    ],
    ["goes on from it, if it has the same id", [names(0)], [names(100)], { costUsd: 3, basis: "reported" }],
    ["probably goes on from it, if it is a resume", [], [resumes(100)], { costUsd: 3, basis: "estimated" }],
  ])("%s", async (_case, first, second, expected) => {
    expect(await ofLog(next(0, 1, 1, ...first), next(100, 3, 2, ...second))).toMatchObject(expected);
  });

  test.each([
    ["2.1.276", "sdk", 4],
    ["2.1.277", "sdk", 3],
    ["2.1.276", "repl_main_thread", 3],
  ])("and that resumes it, in %s with a request of %s, makes $%d", async (version, source, costUsd) => {
    const header = [100, `attribution header x: cc_version=${version}.abc; cc_entrypoint=cli;`];
    const resumed = [
      launches(100),
      header,
      resumes(100),
      sends(101, source),
      sends(102, "compact"),
      endsTurn(103, 3, 2),
    ];
    expect(await ofLog(next(0, 1, 1, names(0)), resumed)).toMatchObject({ costUsd, basis: "reported" });
  });
});

test("a fork is not charged for its parent's request that was under way at the last total", async () => {
  const late = [dispatches(60), sends(60, SUGGESTION), endsTurn(61, 1, 60), finishes(70, SUGGESTION, 0.5)];
  const { sessions } = await ofLog([sends(1)], late, next(100, 3, 60 + 10 + 2));
  expect(sessions.map(([, usd]) => usd)).toEqual([1.5, 1.5]);
});

describe("a log in two pieces with a gap, which ends its first at $1 and has totals of $3 and $4 in its second", () => {
  const agent = (second, id = AGENT) => [second, `[AgentSummary] Timer fired for agent ${id}`];
  const piecesWith = (turn, first, second, usd = 3) =>
    outcomeOf({
      a: debugLog(...first, sends(1), endsTurn(61, 1, 60)),
      b: logTail(
        ...second,
        sends(1001),
        endsTurn(1003, usd, 200, turn),
        sends(1011),
        endsTurn(1013, usd + 1, 202, turn + 1),
      ),
    });
  const ONE = { sessions: [[null, 4]], costIsFloor: false, basis: "estimated" };
  // The second may be a fork of the first, so it counts only from its own first total.
  const TWO = { costUsd: 1 + 1, costIsFloor: true };

  test.each([
    ["the next turn", 2, [], [], ONE],
    ["a later turn", 5, [], [], TWO],
    ["a later turn and the same subagent", 5, [agent(0, "a2"), agent(0)], [agent(1000), agent(1000, "a3")], ONE],
    ["a later turn and another subagent", 5, [agent(0)], [agent(1000, "a3")], TWO],
    ["the next turn of another session", 2, [names(0)], [names(1000, OTHER_SESSION)], TWO],
  ])("with %s", async (_case, turn, first, second, expected) => {
    expect(await piecesWith(turn, first, second)).toMatchObject(expected);
  });

  test("is of two launches if the total fell", async () => {
    expect((await piecesWith(2, [], [], 0.5)).sessions).toHaveLength(2);
  });
});

describe("a log that has lost its start, and begins in the first turn", () => {
  const tail = (apiSeconds) => logTail(sends(1001), endsTurn(1003, 3, apiSeconds));

  test("is whole if its requests can explain its API time", async () => {
    expect(await outcomeOf({ log: tail(2) })).toMatchObject({ costUsd: 3, basis: "reported", warnings: [] });
    expect(await outcomeOf({ log: tail(30) })).toMatchObject({
      costUsd: 3,
      basis: "estimated",
      warnings: ["log-starts-late"],
    });
  });

  test("may be the rest of a log that stops in its first turn", async () => {
    expect((await outcomeOf({ a: debugLog(sends(1)), b: tail(2) })).warnings).toContain("log-starts-late");
    expect((await outcomeOf({ a: debugLog(...parent(0, 1)), b: tail(2) })).warnings).toEqual([]);
  });
});
