/** Which requests a transcript's running total covers, and which earlier total is subtracted from it. */
import { describe, expect, test } from "vitest";
import { debugLog, jsonl, SONNET, T0 } from "../support/builders.js";
import {
  endsTurn,
  inSession,
  launches,
  names,
  OF_AGENT,
  OPUS,
  outcomeOf,
  reply,
  resumes,
  sends,
  sentReply,
  total,
  totalByModel,
} from "./inputs.js";

describe("a fork", () => {
  const costsOf = async (parent, fork) =>
    Object.fromEntries((await outcomeOf({ a: inSession("A", ...parent), b: inSession("B", ...fork) })).sessions);
  const [first, second, third] = [reply(1, 3), reply(100, 0.5), reply(150, 0.25)];
  const parent = [first, total(3.5), second, total(4.25), third, total(4.5)];

  test.each([
    ["first", [first], 3.5],
    ["second", [first, second], 4.25],
    ["last", [first, second, third], 4.5],
  ])("of its parent's %s launch starts from that launch's total", async (_which, copies, opening) => {
    expect(await costsOf(parent, [...copies, reply(200, 1), total(opening + 1.25)])).toEqual({ A: 4.5, B: 1.25 });
  });

  test("of a parent that is still running starts from the last total that the parent had written", async () => {
    const running = [first, total(3.5), second, reply(300, 0.25), total(4.25)];
    const copies = [first, second].map((each) => ({ ...each, forkedFrom: {} }));
    expect(await costsOf(running, [...copies, reply(200, 2), reply(400, 1), total(3.5 + 3.25)])).toEqual({
      A: 4.25,
      B: 3.25,
    });
  });

  test("without a reply of its own costs what its total has grown by", async () => {
    expect(await costsOf([first, total(3.5)], [first, total(3.75)])).toEqual({ A: 3.5, B: 0.25 });
  });

  test("that did nothing costs nothing", async () => {
    expect(await costsOf([first, total(3.5)], [first, total(3.5)])).toEqual({ A: 3.5 });
  });

  test("keeps a total that has room for the copied replies, if its parent's total holds those", async () => {
    expect(await costsOf([first, total(3.5)], [first, reply(200, 1), total(3.5 + 5)])).toEqual({ A: 3.5, B: 5 });
  });

  test("whose total has another start time counts from zero", async () => {
    const own = total(5, { startTime: T0 + 199_000 });
    expect(await costsOf([first, total(3.5)], [first, reply(200, 1), own])).toEqual({ A: 3.5, B: 5 });
  });

  test("whose parent's total is lost has its first total set aside, and keeps the next", async () => {
    const b = inSession("B", first, reply(200, 1), total(4.5), reply(300, 1), total(4.5 + 5));
    expect(await outcomeOf({ a: inSession("A", first), b })).toMatchObject({
      costUsd: 3 + 1 + 5,
      costIsFloor: true,
      warnings: expect.arrayContaining(["inherited-total"]),
    });
  });

  test("whose parent was not read has an estimated total, and unseen spend only from its next launch on", async () => {
    const fork = [reply(1, 3, { forkedFrom: {} }), sentReply(199, 200, 1), total(4.5)];
    expect(await outcomeOf({ t: jsonl(fork) })).toMatchObject({
      ...{ costUsd: 4.5, basis: "estimated", hidden: { costUsd: null }, warnings: ["inherited-total"] },
    });
    expect((await outcomeOf({ t: jsonl(fork, reply(300, 1), total(5.75)) })).hidden.costUsd).toBe(0.25);
  });

  test("is not suspected for a subagent's copy", async () => {
    const t = jsonl(reply(1, 3, { forkedFrom: {}, ...OF_AGENT }), sentReply(199, 200, 1), total(4.5));
    expect(await outcomeOf({ t })).toMatchObject({ costUsd: 4.5, basis: "reported", warnings: [] });
  });
});

test("sessions whose totals have one start time go on from each other in order of time", async () => {
  const files = {
    a: inSession("A", reply(200, 1), total(6)),
    b: inSession("B", reply(100, 1), total(4.75)),
    c: inSession("C", reply(1, 3), total(3.5)),
  };
  expect(Object.fromEntries((await outcomeOf(files)).sessions)).toEqual({ C: 3.5, B: 1.25, A: 1.25 });
});

describe("a killed launch of $2 comes on top of the totals around it", () => {
  const transcript = (first, last) =>
    jsonl(reply(2, 3), total(3, first), reply(102, 2), reply(202, 1), total(4.5, last));
  const expected = { costUsd: 3 + 2 + 1.5, hidden: { costUsd: 0.5 } };

  test("where the totals say how long the last launch lasted", async () => {
    const t = transcript({ totalDuration: 150_000 }, { totalDuration: 160_000 });
    expect(await outcomeOf({ t })).toMatchObject({ ...expected, costIsFloor: true });
  });

  test("where a log says when it began", async () => {
    const log = debugLog(
      names(0),
      sends(1),
      launches(100),
      resumes(100),
      sends(101),
      launches(200),
      resumes(200),
      sends(201),
    );
    expect(await outcomeOf({ t: transcript(), log })).toMatchObject(expected);
  });
});

test("a launch that only the log has yet is not part of the transcript's last total", async () => {
  const log = debugLog(
    names(0),
    sends(1),
    endsTurn(3, 1, 1),
    launches(100),
    resumes(100),
    sends(101),
    endsTurn(103, 3.5, 2),
  );
  const t = jsonl(reply(2, 1), total(1.5, { totalAPIDuration: 1500 }));
  expect(await outcomeOf({ t, log })).toMatchObject({ costUsd: 3.5, costIsFloor: false, basis: "reported" });
});

test("a total in which a model's tokens fell is set aside", async () => {
  const t = jsonl(reply(1, 1), total(1), reply(100, 2), totalByModel({ [OPUS]: [8, 2_000_000] }));
  expect(await outcomeOf({ t })).toMatchObject({
    costUsd: 3,
    costIsFloor: true,
    warnings: expect.arrayContaining(["total-too-low"]),
  });
});

test("parts by model that do not add up to their total are ignored", async () => {
  const t = jsonl(reply(1, 1), totalByModel({ [SONNET]: [1, 500_000] }, { totalCostUSD: 3 }));
  expect(await outcomeOf({ t })).toMatchObject({ costUsd: 3, hidden: { costUsd: null } });
});

describe("two launches that are reconciled together, as a response still streamed at the first exit", () => {
  const transcript = (first, second) => [
    reply(1, 2),
    reply(2, 2, OF_AGENT),
    total(2, first),
    reply(600, 2),
    total(7, second),
  ];

  test("leave the third alone", async () => {
    expect(await outcomeOf({ t: jsonl(transcript(), reply(900, 1), total(8.5)) })).toMatchObject({
      ...{ requests: 4, costUsd: 8.5, hidden: { costUsd: 1.5 } },
    });
  });

  test("are an estimate if either total is a guess", async () => {
    const guess = { hasUnknownModelCost: true };
    for (const records of [transcript(guess, {}), transcript({}, guess)])
      expect(await outcomeOf({ t: jsonl(records) })).toMatchObject({ costUsd: 7, basis: "estimated" });
  });

  test("cost the last total, also if that is not split by model", async () => {
    expect((await outcomeOf({ t: jsonl(transcript({}, { modelUsage: {} })) })).costUsd).toBe(7);
  });
});
