import fc from "fast-check";
import { expect, test } from "vitest";
import { buildReport } from "../../src/analysis/cost/report.js";
import { PriceTable } from "../../src/claude/prices.js";
import { buildProfiles } from "../../src/ledger/build.js";
import { selectPeriod } from "../../src/profile/select.js";
import { GROUP_KEYS } from "../../src/report/group-keys.js";
import { Calendar } from "../../src/util/calendar.js";
import {
  assistant,
  at,
  costState,
  engineLine,
  jsonl,
  logsRequest,
  requestAttributes,
  requestLine,
  SONNET,
  T0,
} from "../support/builders.js";
import { readChunks } from "../support/read.js";

const HOURS_APART = 5 * 3600;
const ALL_TIME = { since: null, until: null };
const sum = (items, amount) => items.reduce((total, item) => total + (amount(item) ?? 0), 0);
const costOf = ({ input, output, read, write }) => (input * 2 + output * 10 + read * 0.1 + write * 2.5) / 1e6;

const request = fc.record({
  source: fc.constantFrom("repl_main_thread", "repl_main_thread", "generate_session_title", "prompt_suggestion"),
  input: fc.integer({ min: 1, max: 5000 }),
  output: fc.integer({ min: 1, max: 5000 }),
  read: fc.nat(90_000),
  write: fc.nat(9000),
});
const sessions = fc.array(fc.array(request, { minLength: 1, maxLength: 8 }), { minLength: 1, maxLength: 3 });

/** What each of the three inputs would hold of a session that made these requests. */
function filesOf(given, number) {
  const sessionId = `0000000${number}-0000-4000-8000-000000000000`;
  const requests = given.map((each, index) => ({
    ...each,
    source: index === 0 ? "repl_main_thread" : each.source,
    id: `${number}_${index}`,
    second: number + index * HOURS_APART,
  }));
  const total = Object.fromEntries(
    ["input", "output", "read", "write"].map((kind) => [kind, sum(requests, (each) => each[kind])]),
  );
  const listed = requests.filter(({ source }) => source === "repl_main_thread");
  const transcript = jsonl(
    listed.map(({ id, second, source: _source, ...tokens }) =>
      assistant(id, tokens, {
        sessionId,
        second: second + 0.4,
        content: [{ type: "tool_use", id: `toolu_${id}`, name: "Read" }],
      }),
    ),
    costState(sum(requests, costOf), total, { sessionId, startTime: T0 + number }),
  );
  const events = requests.flatMap((each, index) => [
    requestAttributes(index, {
      ...{
        "session.id": sessionId,
        "event.timestamp": at(each.second + 0.5),
        request_id: `req_${each.id}`,
        query_source: each.source,
        cost_usd: costOf(each),
      },
      ...{
        input_tokens: each.input,
        output_tokens: each.output,
        cache_read_tokens: each.read,
        cache_creation_tokens: each.write,
      },
    }),
    {
      "session.id": sessionId,
      "event.name": "tool_result",
      "event.timestamp": at(each.second + 0.6),
      tool_use_id: `toolu_${each.id}`,
    },
  ]);
  const lines = [
    [number, "MDM settings load completed in 0ms"],
    ...requests.flatMap(({ second, source }) => [
      [second, `[API:timing] dispatching to firstParty model=${SONNET}`],
      [second, requestLine(source)],
    ]),
    [
      requests.at(-1).second + 1,
      `[Stall] tool_dispatch_start tool=Read toolUseId=toolu_${number}_0 permissionDecisionMs=1`,
    ],
    [requests.at(-1).second + 1, engineLine(sum(requests, costOf), total)],
  ];
  return {
    requests,
    listed,
    files: [
      transcript,
      jsonl(logsRequest(events)),
      lines.map(([second, text]) => `${at(second)} [DEBUG] ${text}\n`).join(""),
    ],
  };
}

async function profilesOf(texts) {
  const readings = await Promise.all(texts.map((text) => readChunks([Buffer.from(text)])));
  return buildProfiles(
    readings.map(({ facts }) => ({ name: "input", facts, warnings: [], discovered: false })),
    { prices: new PriceTable(), detail: true },
  );
}

const reportOn = (profiles, by) => buildReport(profiles, { calendar: new Calendar("UTC"), period: ALL_TIME, by });
const kinds = fc.subarray([0, 1, 2], { minLength: 1 });
const chosen = (made, wanted) => made.flatMap(({ files }) => wanted.map((kind) => files[kind]));

test("any mix of inputs gives the true total, and its rows add up to it", async () => {
  await fc.assert(
    fc.asyncProperty(sessions, kinds, async (given, wanted) => {
      const made = given.map(filesOf);
      const all = made.flatMap(({ requests }) => requests);
      const { totals, sessions: rows } = reportOn(await profilesOf(chosen(made, wanted)));
      const isTranscriptsOnly = wanted.join() === "0";
      expect(rows).toHaveLength(made.length);
      expect(totals.costUsd).toBeCloseTo(sum(all, costOf), wanted.join() === "2" ? 3 : 8);
      expect(totals.requests).toBe(isTranscriptsOnly ? sum(made, ({ listed }) => listed.length) : all.length);
      expect(sum(totals.bySource, (row) => row.costUsd)).toBeCloseTo(totals.costUsd, 8);
      expect(sum(rows, (row) => row.costUsd)).toBeCloseTo(totals.costUsd, 8);
      if (wanted.includes(0))
        expect(totals.hidden.costUsd).toBeCloseTo(
          sum(all, costOf) -
            sum(
              made.flatMap(({ listed }) => listed),
              costOf,
            ),
          8,
        );
      else expect(totals.hidden.costUsd).toBeNull();
    }),
    { numRuns: 200 },
  );
});

test("order and repeats make no difference", async () => {
  await fc.assert(
    fc.asyncProperty(sessions, kinds, fc.array(fc.nat(), { maxLength: 6 }), async (given, wanted, picks) => {
      const texts = chosen(given.map(filesOf), wanted);
      const shuffled = [...picks.map((pick) => texts[pick % texts.length]), ...texts.toReversed()];
      const [first, second] = [reportOn(await profilesOf(texts)), reportOn(await profilesOf(shuffled))];
      expect([second.totals, second.sessions]).toEqual([first.totals, first.sessions]);
    }),
  );
});

test("groups, and the two sides of any moment, add up to the total", async () => {
  const keys = fc.constantFrom(...GROUP_KEYS);
  await fc.assert(
    fc.asyncProperty(sessions, kinds, keys, fc.nat(8 * HOURS_APART), async (given, wanted, by, second) => {
      const profiles = await profilesOf(chosen(given.map(filesOf), wanted));
      const { totals, groups } = reportOn(profiles, by);
      const moment = T0 + second * 1000;
      const sides = [
        { since: null, until: moment },
        { since: moment, until: null },
      ].map((period) => reportOn(selectPeriod(profiles, period)).totals);
      for (const parts of [groups, sides]) {
        expect(sum(parts, (part) => part.costUsd)).toBeCloseTo(totals.costUsd, 8);
        // A request carries several tools' results.
        if (parts !== groups || by !== "tool") expect(sum(parts, (part) => part.requests)).toBe(totals.requests);
      }
    }),
    { numRuns: 200 },
  );
});
