/** What summaries cost where no input gives their dollars, and when their share can be told. */
import { describe, expect, test } from "vitest";
import { AGENT, costState, debugLog, jsonl, SESSION, SONNET } from "../support/builders.js";
import { rowOf } from "../support/cli.js";
import {
  dispatches,
  event,
  events,
  finishes,
  inSession,
  MAIN,
  names,
  OF_AGENT,
  OPUS,
  outcomeOf,
  reply,
  sends,
  total,
  totalByModel,
} from "./inputs.js";

const SUMMARY = "agent_summary";
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const timer = (second, agent = AGENT) => [second, `[AgentSummary] Timer fired for agent ${agent}`];
/** A summary that re-reads the conversation. Without `usd`, it was cut short and has no usage line. */
const forked = (second, usd, model = SONNET) => [
  ...[
    timer(second),
    [second, "[AgentSummary] Forking for summary, 3 messages"],
    dispatches(second, model),
    sends(second, SUMMARY),
  ],
  ...(usd
    ? [finishes(second + 1, SUMMARY, usd), [second + 1, `[AgentSummary] Summary result for ${AGENT}: done`]]
    : []),
];
/** An agent's first has `characters` / 4 + 342 tokens of input, and 13 of output. */
const fromNotes = (second, characters, agent = AGENT, model = SONNET) => [
  timer(second, agent),
  [second, `[AgentSummary] Asking ${model} for summary from ${characters} characters of notes`],
  sends(second, SUMMARY),
];

describe("the share, beside replies of $3", () => {
  const shareWith = async (lines, t = jsonl(reply(2, 3))) => {
    const { summaryShare, summaryShareBasis } = await outcomeOf({ t, log: debugLog(names(0), sends(1), ...lines) });
    return [summaryShare, summaryShareBasis];
  };
  const unpriced = (second) => forked(second, 1, "house-model");

  test.each([
    ["a summary of $1", forked(10, 1), [0.25, "priced"]],
    ["another that was cut short", [...forked(10, 1), ...forked(40)], [0.25, "estimated"]],
    ["a side request of unknown cost", [...forked(10, 1), sends(40, "compact")], [0.25, "estimated"]],
    ["a request of unknown source", [...forked(10, 1), [40, "[API REQUEST] /v1/messages"]], [null, null]],
    [
      "one summary in 10 without a price",
      [...times(9, (n) => forked(10 + 2 * n, 1)), ...unpriced(40)],
      [0.75, "estimated"],
    ],
    ["one in 9", [...times(8, (n) => forked(10 + 2 * n, 1)), ...unpriced(40)], [null, null]],
  ])("with %s", async (_case, lines, expected) => {
    expect(await shareWith(lines)).toEqual(expected);
  });

  test("is an estimate if a total covers a summary that was cut short", async () => {
    const lines = [...forked(10, 1), ...forked(40), sends(50, "compact")];
    expect(await shareWith(lines, jsonl(reply(2, 3), total(5)))).toEqual([0.2, "estimated"]);
  });

  test("is unknown if a step's dollars are in one remainder with those of requests that the log lacks", async () => {
    const t = jsonl(reply(2, 3), reply(900, 1), total(6), reply(2000, 1));
    expect(await shareWith([...forked(10, 1), sends(40)], t)).toEqual([null, null]);
    // Of the part that the log shows.
    expect(await shareWith([...forked(10, 1), sends(40, "compact")], t)).toEqual([0.25, expect.any(String)]);
  });
});

test("summaries alone are the whole cost in events, and an unknown part of it in a log", async () => {
  expect((await outcomeOf({ e: events(event(1, 1, SUMMARY)) })).summaryShare).toBe(1);
  expect((await outcomeOf({ log: debugLog(...forked(10, 1)) })).summaryShare).toBeNull();
});

test("one event without a source makes the share unknown", async () => {
  const e = events(event(1, 1), event(2, 1, SUMMARY), event(3, 1, MAIN, { query_source: undefined }));
  expect(await outcomeOf({ e })).toMatchObject({
    summaryShare: null,
    warnings: expect.arrayContaining(["sources-unknown"]),
  });
});

describe("summaries from notes, estimated at 1,000 and 3,000 tokens of input,", () => {
  const usdOf = (input, output) => (input * 2 + output * 10) / 1e6;
  const summariesWith = async (input, output, ...lines) => {
    const log = debugLog(names(0), sends(1), ...fromNotes(10, 2632), ...fromNotes(20, 10_632, "a2"), ...lines);
    const t = jsonl(reply(2, 1), costState(1 + usdOf(input, output), { input: 500_000 + input, output }));
    return rowOf(await outcomeOf({ t, log }), SUMMARY);
  };
  const spend = (input, output) => ({ costUsd: expect.closeTo(usdOf(input, output), 9), tokens: { input, output } });
  const another = sends(30, "compact");

  test("take all that the total has left, if no other request can have spent it", async () => {
    expect(await summariesWith(8000, 40)).toMatchObject(spend(8000, 40));
  });

  test("keep their estimate if another can", async () => {
    expect(await summariesWith(8000, 40, another)).toMatchObject(spend(4000, 26));
  });

  test("never take more than is left", async () => {
    expect(await summariesWith(2000, 10, another)).toMatchObject(spend(2000, 10));
  });
});

describe("two inferred summaries", () => {
  const content = [{ type: "tool_use", name: "Bash", input: {} }];
  // An agent that works for 80 s, at $0.02 a step.
  const agent = (version, from = 0) =>
    times(5, (n) => reply(from + 1 + n * 20, 0.02, { ...OF_AGENT, content, version }));
  const title = { type: "ai-title", sessionId: SESSION, aiTitle: "Title" };
  const TITLE_TOKENS = 850;
  const totalWith = (listedUsd, { input = 0, write = 0 }) =>
    costState(listedUsd + (input * 2 + write * 2.5) / 1e6, { input: listedUsd * 500_000 + input, write });
  const inferredOf = async (files) => {
    const { sent, costUsd } = (await outcomeOf(files)).inferredSummaries;
    return [sent, costUsd];
  };

  // From notes, they need 2 × 460 tokens of input. A quarter of that is 230, for $0.00046.
  test.each([
    ["a quarter of their tokens", [], 230, [2, 0.00046]],
    ["less", [], 229, [0, 0]],
    ["a quarter beside the title's", [title], TITLE_TOKENS + 230, [2, 0.00046]],
    ["less beside the title's", [title], TITLE_TOKENS + 229, [0, 0]],
  ])("in a total that has room for %s", async (_case, more, input, expected) => {
    expect(await inferredOf({ t: jsonl(reply(0, 1), agent("2.1.358"), more, totalWith(1.1, { input })) })).toEqual(
      expected,
    );
  });

  test("leave no room for a title in a later launch, or in a fork", async () => {
    const [first, later] = [
      [reply(0, 1), total(1)],
      [reply(100, 1), ...agent("2.1.358", 100), title, totalWith(2.1, { input: 230 })],
    ];
    expect(await inferredOf({ t: jsonl(first, later) })).toEqual([2, 0.00046]);
    expect(await inferredOf({ a: inSession("A", first), b: inSession("B", first[0], later) })).toEqual([2, 0.00046]);
  });

  // Each reads 10,000 tokens from the cache and pays for 150 as input. A quarter of both is 5,075.
  test.each([
    [5075, 2],
    [5074, 0],
  ])("that re-read the conversation, with %d tokens written to a cold cache, count as %d", async (write, sent) => {
    const t = jsonl(reply(0, 1), agent("2.1.312"), title, totalWith(1.1, { input: TITLE_TOKENS, write }));
    expect((await inferredOf({ t }))[0]).toBe(sent);
  });

  test("are bounded by the dollars alone, in a total without tokens", async () => {
    const t = jsonl(reply(0, 1), agent("2.1.358"), title, total(1.1001, { modelUsage: {} }));
    expect(await inferredOf({ t })).toEqual([2, 0.0001]);
  });

  test("leave room for the title at the cheapest model that can have made it", async () => {
    const parts = { [SONNET]: [1.1 + 0.0017, 550_000 + TITLE_TOKENS], [OPUS]: [0.002, 500] };
    expect(await inferredOf({ t: jsonl(reply(0, 1), agent("2.1.358"), title, totalByModel(parts)) })).toEqual([
      2, 0.002,
    ]);
  });
});
