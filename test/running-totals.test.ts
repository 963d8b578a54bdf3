import { expect, test } from "vitest";
import {
  AGENT,
  assistant,
  costState,
  debugLog,
  engineLine,
  jsonl,
  logsRequest,
  requestAttributes,
  requestLine,
  usage,
} from "./support/builders.js";
import { reportOf } from "./support/cli.js";

// A million input tokens cost $2.
const MILLION = 1_000_000;
const MAIN = requestLine("repl_main_thread");
const ofAgent = { isSidechain: true, agentId: AGENT };

test.each([
  ["includes", 3],
  ["leaves out", 2],
])("an advisor is paid for once where the event's cost %s it", async (_case, cost_usd) => {
  const iterations = [{ type: "advisor_message", model: "claude-opus-5-5", ...usage({ input: 250_000 }) }];
  const { groups } = await reportOf(
    {
      transcript: jsonl(assistant("1", { input: MILLION, iterations })),
      events: jsonl(logsRequest([requestAttributes(1, { input_tokens: MILLION, output_tokens: 0, cost_usd })])),
    },
    ...["--by", "model"],
  );
  expect(groups).toMatchObject([
    { key: "claude-sonnet-5-5", costUsd: 2, costIsFloor: false },
    { key: "claude-opus-5-5", costUsd: 1, costIsFloor: false },
  ]);
});

test("a subagent's response that still streamed at the log's last total comes on top of that total", async () => {
  const { totals, warnings } = await reportOf({
    log: debugLog(
      [1, MAIN],
      [2, `Cleared all session hooks for session ${AGENT}`],
      [3, requestLine("agent:builtin:Explore")],
      [5, engineLine(2, { input: MILLION })],
    ),
    transcript: jsonl(
      assistant("m", { input: MILLION }, { second: 2 }),
      assistant("a", { input: MILLION / 2 }, { second: 4, ...ofAgent }),
    ),
  });
  expect(totals).toMatchObject({ requests: 2, costUsd: 2 + 1 });
  expect(warnings).toEqual([]);
});

test("a response that only the next launch's total holds is reconciled with both launches together", async () => {
  const { totals, warnings } = await reportOf({
    transcript: jsonl(
      assistant("m", { input: MILLION }),
      assistant("a", { input: MILLION }, { second: 1, ...ofAgent }),
      costState(2, { input: MILLION }),
      assistant("n", { input: MILLION }, { second: 600 }),
      costState(7, { input: 3.5 * MILLION }),
    ),
  });
  expect(totals).toMatchObject({ costUsd: 7, basis: "reported", costIsFloor: false, hidden: { costUsd: 1 } });
  expect(warnings).toEqual([]);
});

test.each([0.05, 0.1, 0.025])(
  "an unknown model's round price shows that a cache read costs %d of input",
  async (read) => {
    const model = "claude-opus-9";
    const { totals } = await reportOf({
      transcript: jsonl(
        assistant("m", { input: MILLION }, { model }),
        costState(3 + 3 * read, { input: MILLION, read: MILLION }, { model }),
      ),
    });
    expect(totals.hidden.costUsd).toBeCloseTo(3 * read, 8);
  },
);

test.each([
  ["a whole", "", "priced"],
  ["a still growing", '{"type":"user"', "priced"],
  ["a damaged", '{"type":"assistant","mess\n', "estimated"],
])("the unseen spend of %s transcript", async (_case, tail, basis) => {
  const transcript = jsonl(assistant("m", { input: MILLION }), costState(3, { input: 1.5 * MILLION })) + tail;
  expect((await reportOf({ transcript })).totals.hidden).toMatchObject({ costUsd: 1, basis });
});
