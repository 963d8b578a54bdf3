import fc from "fast-check";
import { expect, test } from "vitest";
import { buildReport } from "../src/analysis/cost/report.js";
import { PriceTable } from "../src/claude/prices.js";
import { buildProfiles } from "../src/ledger/build.js";
import { dedupe } from "../src/ledger/dedupe/index.js";
import { familiesOf } from "../src/ledger/families.js";
import { join } from "../src/ledger/join/index.js";
import { profileOf } from "../src/ledger/profiles.js";
import { reconcile } from "../src/ledger/reconcile/index.js";
import { closed } from "../src/profile/profiles.js";
import { Redactor } from "../src/profile/redact.js";
import { selectPeriod } from "../src/profile/select.js";
import { factsOf } from "../src/sources/file-facts.js";
import { Calendar } from "../src/util/calendar.js";
import {
  assistant,
  at,
  costState,
  jsonl,
  logsRequest,
  requestAttributes,
  SONNET,
  T0,
  usage,
} from "./support/builders.js";
import { expectedOf, recordedFiles, recordingsWith } from "./support/fixtures.js";

const prices = new PriceTable();
const sum = (items, amount) => items.reduce((total, item) => total + (amount(item) ?? 0), 0);
const reportOn = (profiles) =>
  buildReport(profiles, { calendar: new Calendar("UTC"), period: { since: null, until: null }, by: "day" });
const idsByFamily = (inputs) =>
  familiesOf(join(dedupe(inputs), prices, false))
    .map((family) => family.map(({ session }) => session.id).sort())
    .sort();

async function inputsOf(files, detail = false) {
  const read = await Promise.all(
    files.map(([name, text]) => factsOf([Buffer.from(text)], name, { detail, keepAttributes: [] })),
  );
  return read.flatMap(({ facts, warnings }, index) =>
    facts ? { name: files[index][0], facts, warnings, discovered: false } : [],
  );
}

/** Each session after the first is a fork of an earlier one, and each makes one listed and one unseen request. */
const family = fc.record({
  kinds: fc.subarray(["transcripts", "events", "results"], { minLength: 1 }),
  sessions: fc.array(fc.record({ parent: fc.nat(), listed: fc.integer({ min: 1, max: 99 }), unseen: fc.nat(99) }), {
    minLength: 1,
    maxLength: 4,
  }),
});

function filesOf({ kinds, sessions: given }, number) {
  const sessions = [];
  for (const [index, { parent, listed, unseen }] of given.entries()) {
    const base = sessions[parent % index];
    const [id, second] = [`s${number}-${index}`, index * 100 + number];
    // The last digits make each total unlike any other.
    const own = { input: listed * 10_000 + number * 16 + 2 ** index + 1000 * (index === 0), output: 0 };
    const spent = own.input + unseen * 10_000;
    const history = [...(base?.history ?? []), [id, own, { second }]];
    sessions.push({ id, second, own, spent, history, total: (base?.total ?? 0) + spent });
  }
  const usd = (input) => (input * 2) / 1e6;
  const byModel = (input) => ({ [SONNET]: { inputTokens: input, costUSD: usd(input) } });
  const texts = {
    transcripts: ({ id: sessionId, history, total }) =>
      jsonl(
        history.map(([id, tokens, more]) => assistant(id, tokens, { ...more, sessionId })),
        costState(usd(total), { input: total }, { sessionId, startTime: T0 + number }),
      ),
    events: ({ id, second, own, spent }) => {
      const event = (sequence, input_tokens, more) =>
        requestAttributes(sequence, {
          "session.id": id,
          "event.timestamp": at(second),
          input_tokens,
          output_tokens: 0,
          cost_usd: usd(input_tokens),
          ...more,
        });
      const title = { request_id: `title_${id}`, query_source: "generate_session_title" };
      return jsonl(logsRequest([event(1, own.input, { request_id: `req_${id}` }), event(2, spent - own.input, title)]));
    },
    results: ({ id, second, own, spent, total }) =>
      jsonl({
        ...{ type: "result", session_id: id, timestamp: at(second + 1), total_cost_usd: usd(total) },
        ...{ usage: usage(own), modelUsage: byModel(total), model_usage_since_last_result: byModel(spent) },
      }),
  };
  return {
    files: sessions.flatMap((session) => kinds.map((kind) => [session.id, texts[kind](session)])),
    costs: sessions.map(({ id, spent }) => [id, usd(spent)]),
    // Events do not show that a session is a fork, and need not: they hold no running total.
    families: kinds.join() === "events" ? sessions.map(({ id }) => [id]) : [sessions.map(({ id }) => id)],
  };
}

test("property: the report of all families is the merge of their own reports, and a fork pays only for itself", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(family, { minLength: 2, maxLength: 4 }), async (given) => {
      const made = given.map(filesOf);
      const inputs = await Promise.all(made.map(({ files }) => inputsOf(files)));
      const whole = reportOn(buildProfiles(inputs.flat(), { prices }));
      const parts = inputs.map((own) => reportOn(buildProfiles(own, { prices })));
      expect(idsByFamily(inputs.flat())).toEqual(made.flatMap(({ families }) => families).sort());

      const byId = (reports) =>
        Object.fromEntries(reports.flatMap(({ sessions }) => sessions.map((each) => [each.id, each])));
      expect(byId([whole])).toEqual(byId(parts));
      for (const figure of [
        (each) => each.costUsd,
        (each) => each.requests,
        (each) => each.hidden.costUsd,
        (each) => each.tokens.input,
      ])
        expect(figure(whole.totals) ?? 0).toBeCloseTo(
          sum(parts, ({ totals }) => figure(totals)),
          8,
        );
      for (const [id, costUsd] of made.flatMap(({ costs }) => costs))
        expect(byId([whole])[id].costUsd).toBeCloseTo(costUsd, 8);
    }),
    { numRuns: 150 },
  );
});

test.each([
  ["2.1.358-clear-and-resume", "projects", [1, 2]],
  ["2.1.358-clear-and-resume", "claude-debug", [1, 2]],
  ["2.1.358-clear-and-resume", "otlp", [1, 1, 1]],
  ["2.1.358-headless-chain", "stream-json", [1, 2]],
])("in %s, %s ties a fork to its parent and to no other session", async (name, kind, sizes) => {
  const inputs = await inputsOf(recordedFiles(name).filter(([path]) => path.startsWith(kind)));
  expect(
    idsByFamily(inputs)
      .map((ids) => ids.length)
      .sort(),
  ).toEqual(sizes);
});

function frozen(value) {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  for (const item of value instanceof Map ? value.values() : Object.values(value)) if (item !== value) frozen(item);
  return Object.freeze(value);
}

test.each(recordingsWith("claude-debug", "projects"))("%s: no stage changes what it is given", async (name) => {
  for (const left of ["otlp", "none"]) {
    const inputs = frozen(
      await inputsOf(
        recordedFiles(name).filter(([path]) => !path.startsWith(left)),
        true,
      ),
    );
    const families = familiesOf(frozen(join(frozen(dedupe(inputs)), prices, true)));
    const reconciled = frozen(families.flatMap((each) => reconcile(each, prices)));
    const sessions = reconciled.map(({ session }) => closed(frozen(profileOf(session, true))));
    const profiles = new Redactor().profiles(
      selectPeriod({ sessions, limitHits: [], prices, inputs: {}, warnings: [] }, { since: 0, until: null }),
    );
    expect(reportOn(profiles).totals.requests).toBe(expectedOf(name).requests);
  }
});
