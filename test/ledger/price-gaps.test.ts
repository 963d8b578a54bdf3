/** Whether what a total has beyond the listed replies is unseen spend, or a difference in prices. */
import { describe, expect, test } from "vitest";
import { assistant, costState, debugLog, jsonl, SONNET } from "../support/builders.js";
import {
  dispatches,
  endsTurn,
  event,
  events,
  MAIN,
  names,
  OPUS,
  outcomeOf,
  reply,
  sends,
  total,
  totalByModel,
  worth,
} from "./inputs.js";

const MILLION = 1_000_000;
const GAP = { hidden: { basis: "estimated" }, warnings: ["price-gap"] };
const unseen = (costUsd) => ({ hidden: { costUsd, basis: "priced" }, warnings: [] });

describe.each([
  ["fast mode", { speed: "fast" }, 8],
  ["US-only inference", { inference_geo: "us" }, 4.4],
])("a million unseen tokens of Opus, which cost $4, or more with %s", (_name, mode, premiumUsd) => {
  const outcomeWith = (listedMode, listedUsd, unseenUsd) =>
    outcomeOf({
      t: jsonl(
        assistant("a", { input: MILLION }, { model: OPUS }),
        assistant("b", { input: MILLION, ...listedMode }, { model: OPUS, second: 1 }),
        totalByModel({ [OPUS]: [4 + listedUsd + unseenUsd, 3 * MILLION] }),
      ),
    });

  test.each([4, premiumUsd])("may have cost $%d if a listed reply used it", async (usd) => {
    expect(await outcomeWith(mode, premiumUsd, usd)).toMatchObject(unseen(usd));
  });

  test("may not have cost more if none did", async () => {
    expect(await outcomeWith({}, 4, premiumUsd)).toMatchObject(GAP);
  });
});

test.each([
  [0.1, unseen(0.1)],
  [0.2, unseen(0.2)],
  [0.05, GAP],
  [0.3, GAP],
])(
  "unseen cache reads at $%d, in a launch during which their price fell from $0.20 to $0.10",
  async (usd, expected) => {
    const beforeTheChange = -60 * 86_400;
    const t = jsonl(reply(beforeTheChange, 1), reply(0, 1), costState(2 + usd, { input: MILLION, read: MILLION }));
    expect(await outcomeOf({ t })).toMatchObject(expected);
  },
);

test.each([
  [0.1, { hidden: { costUsd: 0.1 }, warnings: [] }],
  [0.2, GAP],
])("a launch with 10 web searches at a cent each, and $%d beyond its tokens", async (usd, expected) => {
  const searches = (count) => ({ webSearchRequests: count });
  const first = [reply(1, 1), totalByModel({ [SONNET]: [1.3, MILLION / 2, searches(30)] })];
  const t = jsonl(first, reply(100, 1), totalByModel({ [SONNET]: [2.3 + usd, MILLION, searches(40)] }));
  const { hidden, warnings } = await outcomeOf({ t });
  expect({ hidden: { ...hidden, costUsd: Number((hidden.costUsd - 0.3).toFixed(6)) }, warnings }).toMatchObject(
    expected,
  );
});

test("each model's tokens are held against its own price", async () => {
  // Sonnet's extra tokens at Opus's price.
  const t = jsonl(
    reply(1, 2),
    reply(2, 2, { model: OPUS }),
    totalByModel({ [SONNET]: [6, 2 * MILLION], [OPUS]: [4, MILLION] }),
  );
  expect(await outcomeOf({ t })).toMatchObject({ costUsd: 10, hidden: { costUsd: 3 }, warnings: ["price-gap"] });
});

test("one launch at other prices is enough for the warning", async () => {
  const t = jsonl(reply(1, 2), total(2), reply(100, 2), costState(3, worth(4)));
  expect(await outcomeOf({ t })).toMatchObject({ costUsd: 3, hidden: { costUsd: 0 }, warnings: ["price-gap"] });
});

test("if the total gives a reply's tokens to another model, the models are taken together", async () => {
  const parts = { [SONNET]: [1, MILLION / 2], "claude-sonnet-5": [2, MILLION] };
  expect(await outcomeOf({ t: jsonl(reply(1, 2), totalByModel(parts)) })).toMatchObject({ costUsd: 3, ...unseen(1) });
});

describe("at 0.987 of our prices", () => {
  const usd = (listUsd) => expect.closeTo(listUsd * 0.987, 7);

  test("an event keeps its dollars, and the rest is shared out by tokens", async () => {
    const files = {
      e: events(event(1, 2, MAIN, { cost_usd: 2 * 0.987 })),
      t: jsonl(reply(1, 2), reply(2, 2), costState(5 * 0.987, worth(5))),
    };
    expect((await outcomeOf(files)).sources).toEqual({ [MAIN]: usd(4), unattributed: usd(1) });
  });

  test("a fast reply still weighs twice as much", async () => {
    const fast = assistant("a", { input: MILLION, speed: "fast" }, { model: OPUS });
    const t = jsonl(fast, totalByModel({ [OPUS]: [(8 + 4) * 0.987, 2 * MILLION] }));
    expect((await outcomeOf({ t })).sources).toEqual({ [MAIN]: usd(8), unattributed: usd(4) });
  });

  test("a cache read weighs what it did at the time", async () => {
    const t = jsonl(reply(-60 * 86_400, 2), costState(2.2 * 0.987, { input: MILLION, read: MILLION }));
    expect((await outcomeOf({ t })).sources).toEqual({ [MAIN]: usd(2), unattributed: usd(0.2) });
  });

  test("a reply of a model without a price gets its part too", async () => {
    const replies = [reply(1, 2), reply(2, 2, { model: "house-model" })];
    const t = jsonl(replies, costState(5 * 0.987, worth(5)));
    expect((await outcomeOf({ t })).sources).toEqual({ [MAIN]: usd(4), unattributed: usd(1) });
  });
});

test("the client's dollars for the only model go to a request whose model the log does not name", async () => {
  const files = { log: debugLog(names(0), sends(1), sends(5, "compact")), t: jsonl(reply(2, 2), total(3)) };
  expect((await outcomeOf(files)).sources).toEqual({ [MAIN]: 2, compact: 1 });
});

describe("against a log's total, which has no parts by model", () => {
  test("unseen tokens are priced at the model of the request that lacks them", async () => {
    const outcomeWith = (usd) =>
      outcomeOf({
        log: debugLog(
          names(0),
          sends(1),
          dispatches(3, OPUS),
          sends(3, "compact"),
          endsTurn(9, 2 + usd, 1, 1, worth(4)),
        ),
        t: jsonl(reply(2, 2)),
      });
    expect(await outcomeWith(4)).toMatchObject({ sources: { compact: 4 }, hidden: { costUsd: 4 } });
    expect(await outcomeWith(2)).toMatchObject({
      sources: { compact: null, unattributed: 2 },
      hidden: { costUsd: null },
    });
  });

  test("replies that cost more at our prices are scaled down, and one without a price stays unknown", async () => {
    const files = {
      log: debugLog(names(0), sends(1), sends(3, "agent:custom"), endsTurn(9, 1.5, 1, 1, worth(3))),
      t: jsonl(reply(2, 2), reply(4, 1, { model: "house-model", isSidechain: true })),
    };
    expect((await outcomeOf(files)).sources).toEqual({ [MAIN]: 1.5, "agent:custom": null });
  });
});

test("a model that the client counted as free adds no row if the replies have all its tokens", async () => {
  const model = "local-model";
  const t = jsonl(reply(1, 2), reply(2, 2, { model }), totalByModel({ [SONNET]: [2, MILLION], [model]: [0, MILLION] }));
  expect((await outcomeOf({ t })).sources).toEqual({ [MAIN]: 2 });
});

test("a model's dollars count even if the total has no tokens for it", async () => {
  const t = jsonl(reply(1, 2), totalByModel({ [SONNET]: [2, MILLION], [OPUS]: [0.5, 0] }));
  expect((await outcomeOf({ t })).costUsd).toBe(2.5);
});

test("a model that only an earlier launch used leaves the next launch's unseen spend known", async () => {
  const opus = { [OPUS]: [4, MILLION] };
  const t = jsonl(
    reply(1, 2, { model: OPUS }),
    totalByModel(opus),
    reply(100, 2),
    totalByModel({ ...opus, [SONNET]: [3, 1.5 * MILLION] }),
  );
  expect(await outcomeOf({ t })).toMatchObject({ costUsd: 7, ...unseen(1) });
});

test("behind a gateway that renames the model, a total at half our prices halves the reply and the rest", async () => {
  const files = { t: jsonl(reply(1, 3.0002), totalByModel({ "my-gateway-model": [2.0001, worth(4.0002).input] })) };
  const { costUsd, sources } = await outcomeOf(files);
  expect(costUsd).toBe(2.0001);
  expect(sources[MAIN]).toBeCloseTo(3.0002 / 2, 6);
});

test("a reply without a price takes its share of a total by its tokens", async () => {
  const [model, tokens] = ["house-model", 300_007];
  const files = { t: jsonl(assistant("a", { input: tokens }, { model }), totalByModel({ [model]: [8, 4 * tokens] })) };
  expect(await outcomeOf(files)).toMatchObject({ costUsd: 8, sources: { [MAIN]: 2, unattributed: 6 } });
});
