// Paths, words, dates and amounts as people type them.
import { expect, test } from "vitest";
import { Calendar, DAY } from "../src/util/calendar.js";
import { assistant, jsonl } from "./support/builders.js";
import { cli, json, scratch } from "./support/cli.js";

const home = () => scratch({ "logs (old) [2]/a.jsonl": jsonl(assistant("a", { input: 1e6 })) });
function typed(args) {
  const HOME = home();
  return cli(args, { env: { HOME }, cwd: HOME });
}

test.each([
  [["logs (old) [2]/*.jsonl"]],
  [["logs (old) [2]/**/*.{jsonl,log}"]],
  [["*/a.jsonl", "--since", "2026/12/01"]],
  [["~/logs (old) [2]/a.jsonl", "--until", "2026/12/1"]],
  [["~/logs*"]],
  [["* (old)*/[a-c].jsonl"]],
  [["~"]],
])("%j finds the request", async (args) => {
  const { stdout, stderr } = await typed([...args, "--by", "Day", "--format", "JSON"]);
  expect(JSON.parse(stdout || "{}").groups, stderr).toMatchObject([{ key: "2026-12-01", costUsd: 2 }]);
});

test("today and yesterday are whole days of the time zone", async () => {
  const { scope } = await json([home(), "--since", "Yesterday", "--until", "today", "--timezone", "UTC"]);
  expect(Date.parse(scope.until) - Date.parse(scope.since)).toBe(2 * DAY);
  expect(scope.since).toContain(`${new Calendar("UTC").day(Date.now() - DAY)}T00:00`);
});

test.each([
  [["ci", ".", "--max-context", "150.000"], /ambiguous.*write 150000/],
  [["ci", ".", "--max-cost", "5,50"], /ambiguous.*write 5\.50/],
  [[".", "--since", "01/12/2026"], /ambiguous: the day or the month/],
  [[".", "--since", "6M"], /ambiguous.*6mo/],
  [[".", "--since", "2026-12-01T10:00+25:99"], /no valid offset/],
  [[".", "--by", "day", "--by", "model"], /--by/],
])("%j is refused with its cause", async (args, cause) => {
  const { status, stderr } = await typed(args);
  expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
  expect(stderr).not.toContain("bug");
});
