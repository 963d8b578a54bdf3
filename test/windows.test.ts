import fc from "fast-check";
import { expect, test } from "vitest";
import { assistant, at, jsonl, logsRequest, OTHER_SESSION, requestAttributes, SESSION } from "./support/builders.js";
import { total } from "./support/chat.js";
import { cli, reportOf, scratch } from "./support/cli.js";

const HOUR = 3600;
/** $2, that many seconds after 10:00 UTC on Tuesday 2026-12-01. */
const reply = (second, more) => assistant(`m${second}`, { input: 1e6 }, { second, ...more });
const notice = (second, text, more) =>
  assistant(
    `n${second}`,
    {},
    {
      second,
      model: "<synthetic>",
      content: [{ type: "text", text }],
      error: "rate_limit",
      isApiErrorMessage: true,
      ...more,
    },
  );
const windowsOf = async (records, ...args) =>
  (await reportOf({ "t.jsonl": jsonl(records) }, "--by", "window", ...args)).groups.map(({ window, costUsd }) => [
    `${window.isInferred ? "~" : ""}${window.start.slice(11, 16)} ${window.end.slice(11, 16)}`,
    costUsd,
    ...window.limitsHit,
  ]);

test.each([
  ["You've hit your limit · resets 1:20pm (Europe/Paris)", {}, "five-hour", "2026-12-01T12:20"],
  ["You've hit your session limit · resets 12am (Pacific/Auckland)", {}, "five-hour", "2026-12-01T11:00"],
  ["5-hour limit reached ∙ resets 5am", {}, "five-hour", null],
  ["You've hit your limit · resets 9am (UTC)", {}, "other", "2026-12-02T09:00"],
  ["You've hit your weekly limit · resets 12pm (UTC)", {}, "weekly", "2026-12-01T12:00"],
  [
    "You've hit your weekly limit · resets Dec 4, 7pm (America/Argentina/Buenos_Aires)",
    {},
    "weekly",
    "2026-12-04T22:00",
  ],
  ["You've hit your Opus limit · resets Jan 2 at 3:30pm (Asia/Calcutta)", {}, "weekly", "2027-01-02T10:00"],
  ["You've hit your weekly limit · resets Mon 12:00am (UTC)", {}, "weekly", "2026-12-07T00:00"],
  ["You've hit your monthly spend limit · raise it", {}, "spend", null],
  ["You've hit your limit · resets 1pm (Mars/Olympus)", {}, "other", null],
  ["Claude AI usage limit reached|1796130000", { error: undefined }, "five-hour", "2026-12-01T13:00"],
  ["Any wording", { quotaLimits: { resetsAt: 1796130000, rateLimitType: "seven_day" } }, "weekly", "2026-12-01T13:00"],
])("the notice %s", async (text, more, kind, reset) => {
  const { limitHits, totals } = await reportOf({ "t.jsonl": jsonl(reply(0), notice(60, text, more)) });
  expect(limitHits).toEqual([{ time: at(60), sessionId: SESSION, kind, resetsAt: reset && `${reset}:00.000Z` }]);
  expect(totals.requests).toBe(1);
});

test("a refusal counts once in a copy, a fork and events, also without a request, and other errors do not", async () => {
  const hit = notice(60, "You've hit your limit · resets 1pm (UTC)");
  const error = (second, status) => requestAttributes(second, { "event.name": "api_error", status_code: status });
  const files = {
    "a.jsonl": jsonl(reply(0), hit, notice(70, "Overloaded", { error: "server_error" })),
    "copy.jsonl": jsonl(reply(0), hit),
    "fork.jsonl": jsonl([reply(0), hit, reply(900)].map((each) => ({ ...each, sessionId: OTHER_SESSION }))),
    "refused.jsonl": jsonl(notice(80, "Try later", { sessionId: "s3" })),
    "events.json": JSON.stringify(logsRequest([error(61, 429), error(200, 429), error(300, 529)])),
  };
  const hitsOf = async (...args) =>
    (await reportOf(files, ...args)).limitHits.map(({ time, sessionId }) => [time, sessionId]);
  expect(await hitsOf()).toEqual([
    [at(60), SESSION],
    [at(80), "s3"],
    [at(200), SESSION],
  ]);
  expect(await hitsOf("--session", SESSION, "--until", at(100))).toEqual([[at(60), SESSION]]);
});

test("a notice gives its window's bounds, and the others are inferred around it", async () => {
  const records = [
    reply(0.25 * HOUR),
    reply(5.1 * HOUR),
    reply(9 * HOUR),
    reply(13 * HOUR, { sessionId: OTHER_SESSION }),
    notice(13.5 * HOUR, "You've hit your limit · resets 2:30am (UTC)"),
    reply(16.6 * HOUR),
    notice(17 * HOUR, "You've hit your weekly limit · resets 3:10am (UTC)"),
  ];
  const windows = [
    ["~10:10 15:10", 4],
    ["~16:30 21:30", 2],
    ["21:30 02:30", 2, "five-hour"],
    ["~02:30 07:30", 2, "weekly"],
  ];
  expect(await windowsOf(records)).toEqual(windows);
  expect(await windowsOf(records, "--since", at(HOUR), "--until", at(10 * HOUR))).toEqual([
    ["~10:10 15:10", 2],
    windows[1],
  ]);
  expect(await windowsOf(records, "--session", OTHER_SESSION)).toEqual([windows[2]]);

  const folder = scratch({ "t.jsonl": jsonl(records) });
  const { stdout } = await cli([folder, "--by", "window"]);
  expect(stdout).toMatch(/^ 2026-12-01 21:30–02:30 .* start-up context 100% +5-hour/m);
  expect(stdout).toContain("Bounds are inferred");
  expect((await cli([folder, "--by", "window", "-f", "csv"])).stdout).toContain(",false,startup,five-hour\n");
  expect((await cli([folder])).stdout).toContain("Limits refused 2 requests");
});

test("windows never overlap or exceed five hours, and each request lies in its own", async () => {
  const seconds = fc.uniqueArray(fc.integer({ min: 0, max: 48 * HOUR }), { minLength: 1, maxLength: 30 });
  const hits = fc.array(fc.tuple(fc.integer({ min: 0, max: 48 * HOUR }), fc.integer({ min: 1, max: 5 * HOUR })), {
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(seconds, hits, async (times, refusals) => {
      const notices = refusals.map(([second, wait]) =>
        notice(second, "", { quotaLimits: { resetsAt: Date.parse(at(second + wait)) / 1000 } }),
      );
      const { groups } = await reportOf(
        {
          "t.jsonl": jsonl(
            times.map((second) => reply(second)),
            notices,
          ),
        },
        "--by",
        "window",
      );
      expect(total(groups)).toBe(times.length * 2);
      for (const [place, { window, requests }] of groups.entries()) {
        expect(times.filter((second) => window.start <= at(second) && at(second) < window.end)).toHaveLength(requests);
        expect(Date.parse(window.end) - Date.parse(window.start)).toBeLessThanOrEqual(5 * HOUR * 1000);
        expect(window.start >= (groups[place - 1]?.window.end ?? "")).toBe(true);
      }
    }),
  );
});
