/** Small things in the inputs that decide whether a figure is exact, an estimate, a floor or unknown. */
import { describe, expect, test } from "vitest";
import { assistant, debugLog, jsonl, OTHER_SESSION, SESSION } from "../support/builders.js";
import {
  dispatches,
  endsTurn,
  event,
  events,
  finishes,
  inSession,
  launches,
  MAIN,
  OF_AGENT,
  outcomeOf,
  reply,
  sends,
  sentReply,
  total,
} from "./inputs.js";

test.each([
  ["a job's own log line", "2026-12-01T10:00:00Z [INFO] step done\n", "priced"],
  ["a damaged line, which may have been a reply", '{"type":"assistant","mess}\n', "estimated"],
])("unseen spend beside %s", async (_case, line, basis) => {
  const { hidden } = await outcomeOf({ t: jsonl(reply(1, 1)) + line + jsonl(total(3)) });
  expect(hidden).toMatchObject({ costUsd: 2, basis });
});

test("a subagent's reply that was cut short is no floor if it has the client's own dollars", async () => {
  const cut = (more) => jsonl(reply(1, 1), reply(2, 2, { ...OF_AGENT, stop: null, ...more }));
  expect((await outcomeOf({ t: cut({}) })).warnings).toContain("unfinished-usage");
  expect((await outcomeOf({ t: cut({ costUSD: 2 }) })).warnings).not.toContain("unfinished-usage");
});

test("an event without a cost is priced, and is not taken for the client's own figure", async () => {
  const free = { cost_usd: undefined, input_tokens: 0 };
  expect(await outcomeOf({ e: events(event(1, 1, MAIN, { cost_usd: undefined })) })).toMatchObject({
    costUsd: 1,
    basis: "priced",
  });
  expect((await outcomeOf({ e: events(event(1, 1), event(2, 0, MAIN, free)) })).basis).toBe("priced");
});

describe("the summaries that a subagent's times imply have no cost", () => {
  const working = (second, tokens, more) =>
    assistant(`${second}`, tokens, {
      ...{ second, ...OF_AGENT, version: "2.1.312", stop: "tool_use", ...more },
      content: [{ type: "tool_use", id: `t${second}`, name: "Read", input: {} }],
    });
  const inferredOf = async (first, second, more = {}) => {
    const steps = [working(0, first, more), working(10, second, more), working(45, { input: 9000 }, more)];
    return (await outcomeOf({ t: jsonl(reply(50, 1), steps) })).inferredSummaries;
  };

  test.each([
    ["if the earlier prompt's size is unknown", {}, { input: 8000 }, {}],
    ["if the later one's is", { input: 7000 }, {}, {}],
    ["if the model has no price", { input: 7000 }, { input: 8000 }, { model: "house-model" }],
  ])("%s", async (_case, first, second, more) => {
    expect((await inferredOf({ input: 7000 }, { input: 8000 })).costUsd).toBeGreaterThan(0);
    expect(await inferredOf(first, second, more)).toMatchObject({ sent: 1, costUsd: null });
  });
});

describe("in a log that two clients wrote at once", () => {
  const first = [sends(101), endsTurn(103, 1, 2), sends(120), endsTurn(123, 3, 5, 2)];
  const second = [launches(110), sends(111), endsTurn(113, 0.5, 1), sends(130), endsTurn(133, 0.75, 2, 2)];
  const log = (...more) =>
    debugLog(
      ...[[90, "LSP server manager shut down"], launches(100), ...first, ...second, ...more].sort(([a], [b]) => a - b),
    );
  const transcript = jsonl(sentReply(101, 102, 1), sentReply(120, 122, 2));
  const suggestion = [sends(121, "prompt_suggestion"), dispatches(121), finishes(122, "prompt_suggestion", 0.5)];

  test("the total after a `/compact` can be of the session with a transcript, and is not counted again", async () => {
    const compacts = [sends(140, "compact"), finishes(142, "compact", 1), endsTurn(143, 4, 7, 3)];
    const { sessions } = await outcomeOf({ log: log(...compacts), t: transcript + jsonl(total(4)) });
    expect(Object.fromEntries(sessions)).toEqual({ [SESSION]: 4, null: 0.75 });
  });

  test("a side request that one session's events lack is the other's", async () => {
    const own = events(event(102, 1, MAIN, { duration_ms: 1000 }), event(122, 2, MAIN, { duration_ms: 2000 }));
    const { sessions } = await outcomeOf({ log: log(...suggestion), own });
    expect(Object.fromEntries(sessions)).toEqual({ [SESSION]: 3, null: 0.75 });
  });

  test("two sessions with transcripts keep their exact totals, and there is no warning", async () => {
    const other = inSession(OTHER_SESSION, sentReply(111, 112, 0.5), sentReply(130, 132, 0.25));
    expect(await outcomeOf({ log: log(), t: transcript, other })).toMatchObject({ costUsd: 3.75, warnings: [] });
  });
});
