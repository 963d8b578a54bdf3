import { expect, test } from "vitest";
import { assistant, costState, jsonl, logsRequest, requestAttributes } from "./support/builders.js";
import { json, reportOf, scratch } from "./support/cli.js";
import { post, receiver } from "./support/receiver.js";

const EFFORTS = ["high", "high", "high", "low", "low", undefined];
const events = () => logsRequest(EFFORTS.map((effort, index) => requestAttributes(index, { effort })));
/** A cent each, and half a cent that no transcript lists. */
const transcript = () =>
  jsonl(
    EFFORTS.map((effort, index) => assistant(`${index}`, { input: 4000, output: 200 }, { effort, second: index })),
    costState(0.065, { input: 26_500, output: 1200 }),
  );
const costs = ({ groups }) => Object.fromEntries(groups.map(({ key, costUsd }) => [key, costUsd]));

test("a request's own value groups it, and spreads neither to other requests nor to a remainder", async () => {
  for (const files of [{ t: transcript() }, { t: transcript(), e: jsonl(events()) }])
    expect(costs(await reportOf(files, "--by", "effort", "--redact"))).toEqual({
      high: 0.03,
      low: 0.02,
      "(unknown)": 0.015,
    });
});

test("it comes through the store, and through an export only if that is asked for", async () => {
  const folder = scratch({ e: jsonl(events()) });
  const [direct, asked, unasked] = await Promise.all([0, 1, 2].map(() => receiver({ grpcPort: null })));
  await post(direct, events());
  await json(["export", direct.store, "--endpoint", asked.url, "--keep-attribute", "effort"]);
  await json(["export", folder, "--endpoint", unasked.url]);
  for (const path of [folder, direct.store, asked.store])
    expect(costs(await json([path, "--by", "effort"]))).toEqual({ high: 0.03, low: 0.02, "(unknown)": 0.01 });
  expect(costs(await json([unasked.store, "--by", "effort"]))).toEqual({ "(unknown)": 0.06 });
});
