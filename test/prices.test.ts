import { join } from "node:path";
import { expect, test } from "vitest";
import { costOf, PriceTable } from "../src/claude/prices.js";
import { assistant, jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { cli, reportOf, scratch } from "./support/cli.js";

function price(model, { input = 0, hour = 0, write = hour, read = 0, output = 0, day = "2026-12-01", ...more }) {
  const rates = new PriceTable().ratesFor({
    model,
    endedAt: Date.parse(day),
    promptTokens: input + write + read,
    fast: false,
    usOnly: false,
    ...more,
  });
  return rates && costOf({ input, output, cacheRead: read, cacheWrite: write, cacheWrite1h: hour }, rates);
}

test.each([
  ["claude-haiku-5-5", { input: 1000, read: 99_000, output: 500 }, 0.00134],
  ["claude-haiku-5-5", { input: 1001, read: 99_000, output: 500 }, 0.0067005],
  ["claude-opus-5-5", { input: 10, write: 2000, read: 150_000, output: 400 }, 0.04804],
  ["claude-opus-5-5", { input: 10, write: 2000, read: 150_000, output: 400, fast: true, usOnly: true }, 0.105688],
  ["claude-fable-5-2", { input: 10, hour: 2000, read: 150_000, output: 400 }, 0.07808],
  ["claude-sonnet-5-5", { read: 1e6, day: "2026-10-06" }, 0.2],
  ["claude-sonnet-5-5", { read: 1e6, day: "2026-10-07" }, 0.1],
  ["claude-opus-4-6", { input: 1e6, day: "2026-03-01" }, 10],
  ["claude-opus-4-6", { input: 1e6, day: "2026-03-14" }, 5],
  ["claude-opus-4-6", { input: 1e5, day: "2026-05-01", fast: true }, 3],
  ["claude-opus-4-6", { input: 1e5, day: "2026-07-01", fast: true }, 0.5],
])("%s with %j costs $%d", (model, request, usd) => {
  expect(price(model, request)).toBeCloseTo(usd, 10);
});

test.each([
  ["claude-sonnet-4-5-20250929", 3],
  ["claude-sonnet-4-5@20250929", 3],
  ["global.anthropic.claude-sonnet-4-5-20250929-v1:0", 3],
  ["eu.anthropic.claude-sonnet-4-5-20250929-v1:0", 3.3],
  ["us.anthropic.claude-sonnet-4-20250514-v1:0", 3],
  ["arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-4-6-v1", 5.5],
  ["claude-3-5-haiku-20241022", 0.8],
  ["claude-opus-4-0", 15],
  ["claude-opus-5", 5],
  ["claude-opus-5-6[1m]", 4],
  ["claude-fable-5-2-fast", 16],
  ["claude-3-5-sonnet-20241022", 3],
  ["anthropic.claude-3-5-sonnet-20240620-v1:0", 3],
])("%s costs $%d for a million input tokens", (model, usd) => {
  expect(price(model, { input: 1e6 })).toBeCloseTo(usd, 10);
});

test.each(["opus", "claude-opus-5-9", "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/x1"])(
  "%s has no price",
  (model) => {
    expect(price(model, { input: 1 })).toBeNull();
  },
);

const RATES = { input: 7, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };
const pricesFile = (content) =>
  join(scratch({ "prices.json": typeof content === "string" ? content : JSON.stringify(content) }), "prices.json");

test("--prices overrides the table and names opaque ids, but never outranks the client's dollars", async () => {
  const arn = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/x1";
  const prices = pricesFile({ models: { "claude-sonnet-5-5": RATES }, aliases: { [arn]: "claude-opus-5-5" } });
  const transcript = jsonl(assistant("a", { input: 1e6 }), assistant("b", { input: 1e6 }, { model: arn }));
  expect((await reportOf({ transcript }, "--prices", prices)).totals.costUsd).toBe(7 + 4);
  expect(
    (await reportOf({ events: jsonl(logsRequest([requestAttributes(1)])) }, "--prices", prices)).totals.costUsd,
  ).toBe(0.01);
});

test.each([
  ["{", "not valid JSON"],
  [[], "the file must be a JSON object"],
  [{ models: { m: { ...RATES, input: undefined, imput: 1 } } }, 'models.m has the unknown key "imput". Use input, '],
  [{ models: { m: { ...RATES, input: undefined } } }, "models.m.input is missing"],
  [{ models: { m: { ...RATES, earlier: { ...RATES, until: "2026-13-01" } } } }, "until must be a day"],
  [{ aliases: { m: 1 } }, "aliases.m must be a model id"],
  [{ modles: {} }, 'unknown key "modles"'],
  [{ models: { m: { ...RATES, output: -1 } } }, "models.m.output"],
  [{ models: { m: { ...RATES, fast: { factor: 2, until: "soon" } } } }, "models.m.fast.until"],
])("a faulty price file %j is refused", async (content, cause) => {
  const { status, stderr } = await cli(["estimate", "--prices", pricesFile(content)]);
  expect(status).toBe(2);
  expect(stderr).toContain("prices.json: ");
  expect(stderr).toContain(cause);
});
