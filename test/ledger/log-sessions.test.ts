/** Which session a debug log belongs to, when it does not say. */
import { describe, expect, test } from "vitest";
import { debugLog, jsonl, OTHER_SESSION, SESSION } from "../support/builders.js";
import {
  calls,
  costsOf,
  dispatches,
  endsTurn,
  event,
  events,
  finishes,
  inSession,
  launches,
  logTail,
  OPUS,
  outcomeOf,
  reply,
  runs,
  SUGGESTION,
  sends,
  sentReply,
  total,
} from "./inputs.js";

/** Only the log has this request, so its $0.50 show which session the log was given to. */
const marker = (second) => [dispatches(second), sends(second, SUGGESTION), finishes(second + 1, SUGGESTION, 0.5)];

describe("by a snapshot, which a fork copies,", () => {
  const snapshot = { type: "file-history-snapshot", messageId: OTHER_SESSION };
  const log = debugLog([100, `FileHistory: Added snapshot for ${OTHER_SESSION}`], ...marker(100));

  test.each([
    ["the first to reply from then on", [1, 120], [2, 110], { A: 2, B: 2.5 }],
    ["the same, the other way round", [1, 110], [2, 120], { A: 2.5, B: 2 }],
    ["one that replies within a minute of the log's end", [1], [161], { A: 1, B: 1.5 }],
    ["none that replies later", [1], [162], { A: 1, B: 1, null: 0.5 }],
  ])("it is %s", async (_case, ofA, ofB, expected) => {
    const file = (id, seconds) =>
      inSession(
        id,
        snapshot,
        seconds.map((second) => reply(second, 1)),
      );
    expect(await costsOf({ log, a: file("A", ofA), b: file("B", ofB) })).toEqual(expected);
  });
});

test.each([
  ["dollars and API time", 1.00004, 1250, { [SESSION]: 1.00004 }],
  ["dollars, and no API time", 1, undefined, { [SESSION]: 1 }],
  ["dollars, and another API time", 1, 1251, { [SESSION]: 1, null: 1 }],
  ["API time, and other dollars", 1.00008, 1000, { [SESSION]: 1.00008, null: 1 }],
])(
  "by its last total of $1 and 1 s, beside a result with the same %s",
  async (_case, total_cost_usd, duration_api_ms, expected) => {
    const r = jsonl({ type: "result", session_id: SESSION, total_cost_usd, duration_api_ms });
    expect(await costsOf({ r, log: debugLog(sends(1, "sdk"), endsTurn(3, 1, 1)) })).toEqual(expected);
  },
);

describe("by the times of its requests", () => {
  const log = (...lines) => debugLog(dispatches(10), sends(10), ...lines, dispatches(20), sends(20), ...marker(30));
  const isJoined = async (other, ...lines) => !("null" in (await costsOf({ other, log: log(...lines) })));
  const sentAt = (...seconds) => jsonl(seconds.map((second) => sentReply(second, second + 1, 1)));

  test.each([
    ["were sent at the same moments", sentAt(10.25, 19.75), true],
    ["were sent a little later", sentAt(10.3, 20.3), false],
    ["were sent a little earlier", sentAt(9.7, 19.7), false],
    ["include one in between that the log lacks", sentAt(10, 15, 20), false],
    ["go on before and after the log", sentAt(1, 5, 10, 20, 40, 50), true],
    ["ended within a minute", jsonl(reply(80, 1)), true],
    ["ended later", jsonl(reply(81, 1)), false],
    ["ended before", jsonl(reply(9.9, 1)), false],
    ["went to another model", jsonl(reply(11, 1, { model: OPUS })), false],
    ["are of another kind", events(event(10, 1, "compact", { duration_ms: 0 })), false],
    ["do not say their kind", events(event(10, 1, "compact", { duration_ms: 0, query_source: undefined })), true],
  ])("beside a session whose requests %s", async (_case, other, expected) => {
    expect(await isJoined(other)).toBe(expected);
  });

  test.each([
    ["meanwhile", [reply(11, 1, calls("other")), reply(21, 1)], false],
    ["before and after", [reply(5, 1, calls("other")), reply(11, 1), reply(21, 1), reply(40, 1, calls("last"))], true],
  ])("beside a session that called other tools %s", async (_case, records, expected) => {
    expect(await isJoined(jsonl(records), runs(12, "own"))).toBe(expected);
  });

  test("beside events of a session that ran another tool meanwhile", async () => {
    const during = (name) =>
      events(
        event(10, 1, "sdk", { duration_ms: 0 }),
        event(12, 0, "", { "event.name": name, tool_name: "Bash", tool_use_id: "other" }),
      );
    expect([
      await isJoined(during("tool_result"), runs(12, "own")),
      await isJoined(during("compaction"), runs(12, "own")),
    ]).toEqual([false, true]);
  });

  test("it is the session with the most of them", async () => {
    const [a, b] = [inSession("A", sentReply(10, 12, 1)), inSession("B", sentReply(10, 11, 1), sentReply(20, 21, 1))];
    expect(await costsOf({ a, b, log: log() })).toEqual({ A: 1, B: 2.5 });
  });
});

describe("a tail with nothing but a total of $5", () => {
  const log = logTail(endsTurn(100, 5, 60, 7));

  test("is of the session whose main thread replied last before it", async () => {
    const files = {
      log,
      a: inSession("A", reply(98, 1)),
      b: inSession("B", reply(99, 1)),
      c: inSession("C", reply(99.5, 1, { isSidechain: true })),
    };
    expect(await costsOf(files)).toEqual({ A: 1, B: 5, C: 1 });
  });

  test("is not of one that replied 3 s before it", async () => {
    expect((await costsOf({ log, a: inSession("A", reply(97, 1)) })).A).toBe(1);
  });
});

test("the usage in a scrap of a log is left out where another session's total may hold it", async () => {
  const [scrap, t] = [logTail(...marker(100)), jsonl(reply(1, 1), total(1.5))];
  expect((await outcomeOf({ scrap })).costUsd).toBe(0.5);
  expect(await outcomeOf({ scrap, t })).toMatchObject({ costUsd: 1.5, costIsFloor: true });
  expect((await outcomeOf({ log: debugLog(...marker(100)), t })).costUsd).toBe(2);
});

test("a log with the tool calls of two sessions is divided between them", async () => {
  const log = debugLog(sends(10), runs(12, "a"), sends(20), runs(22, "b"));
  const files = { log, a: inSession("A", reply(11, 1, calls("a"))), b: inSession("B", reply(21, 2, calls("b"))) };
  expect(await outcomeOf(files)).toMatchObject({
    requests: 2,
    sessions: [
      ["A", 1],
      ["B", 2],
    ],
  });
});

describe("two clients that write one log at the same time", () => {
  // The first has totals of $1 and $3, the second of $0.50 and $0.75.
  const first = [sends(101), endsTurn(103, 1, 2), sends(120), endsTurn(123, 3, 5, 2)];
  const second = [launches(110), sends(111), endsTurn(113, 0.5, 1), sends(130), endsTurn(133, 0.75, 2, 2)];
  const EXIT = "LSP server manager shut down";
  const shared = (...lines) => debugLog(...[[90, EXIT], launches(100), ...lines].sort(([a], [b]) => a - b));

  test("cost the sum of their last totals, as an estimate", async () => {
    expect(await outcomeOf({ log: shared(...first, ...second) })).toMatchObject({
      ...{ requests: 4, costUsd: 3.75, basis: "estimated", costIsFloor: false, warnings: ["shared-log"] },
    });
  });

  test("leave out an earlier launch's total that one of them can have started from", async () => {
    const earlier = [sends(1), endsTurn(3, 0.75, 2)];
    expect((await outcomeOf({ log: shared(...earlier, ...first, ...second) })).costUsd).toBe(0.75 + (3 - 0.75) + 0.75);
  });

  test("leave out the first turn of one whose API time shows that it started from an unknown total", async () => {
    const forked = [sends(101), endsTurn(103, 1, 600), sends(120), endsTurn(123, 3, 603, 2)];
    expect((await outcomeOf({ log: shared(...forked, ...second) })).costUsd).toBe(3 - 1 + 0.75);
  });

  test("count a request after the last total on top", async () => {
    expect((await outcomeOf({ log: shared(...first, ...second, ...marker(140)) })).costUsd).toBe(3.75 + 0.5);
  });

  describe("beside the first one's transcript", () => {
    const replies = [sentReply(101, 102, 1), sentReply(120, 122, 1.5)];

    test("leave the other's totals to a session without an id", async () => {
      expect(await costsOf({ log: shared(...first, ...second), t: jsonl(...replies, total(3)) })).toEqual({
        [SESSION]: 3,
        null: 0.75,
      });
    });

    test("give a side request to the nearest step's session, without dollars that may be the other's", async () => {
      const { sessions, warnings } = await outcomeOf({
        log: shared(...first, ...second, ...marker(121)),
        t: jsonl(...replies),
      });
      expect([sessions, warnings]).toEqual([
        [
          [SESSION, 2.5],
          [null, 0.75],
        ],
        expect.arrayContaining(["shared-log"]),
      ]);
    });
  });
});
