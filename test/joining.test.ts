import { expect, test } from "vitest";
import {
  AGENT,
  assistant,
  at,
  debugLog,
  entry,
  jsonl,
  logsRequest,
  OTHER_SESSION,
  requestAttributes,
  requestLine,
  SESSION,
  SONNET,
} from "./support/builders.js";
import { codes, json, reportOf, rowOf, scratch } from "./support/cli.js";
import { bash, conversation } from "./support/conversation.js";

const events = (...attributes) => jsonl(logsRequest(attributes));
/** Of the events that `requestAttributes` makes. */
const TOKENS = { input: 4000, output: 200 };
const NAMES_SESSION = `Persisted tool result to /p/${SESSION}/tool-results/a`;
const MAIN = requestLine("repl_main_thread");

test("events of one moment are told apart by their session, their number and their request", async () => {
  const same = { "event.timestamp": at(1), request_id: "same" };
  const all = [
    requestAttributes(1, same),
    requestAttributes(2, same),
    requestAttributes(1, { ...same, "session.id": OTHER_SESSION }),
    requestAttributes(1, { ...same, request_id: "other" }),
  ];
  expect((await reportOf({ a: events(...all), b: events(...all.toReversed()) })).totals.requests).toBe(4);
});

test("of two copies of an event, the one with the kept attribute counts", async () => {
  const files = {
    a: events(requestAttributes(1)),
    b: events(requestAttributes(1, { team: "x" })),
    c: events(requestAttributes(1)),
  };
  expect((await reportOf(files, "--keep-attribute", "team", "--by", "team")).groups).toMatchObject([
    { key: "x", requests: 1 },
  ]);
});

test("the request id joins an event to a response whose counts were lost", async () => {
  const { totals } = await reportOf({ t: jsonl(assistant("1", {})), e: events(requestAttributes(1)) });
  expect(totals).toMatchObject({ requests: 1, costUsd: 0.01, hidden: { requests: 0 } });
  expect((await reportOf({ t: jsonl(assistant("1", {})) })).totals.costUsd).toBeNull();
});

test("where requests share an id, the tokens and then the session decide", async () => {
  const shared = { request_id: "req_1" };
  const { sessions } = await reportOf({
    t: jsonl(assistant("1", TOKENS, { second: 1 })),
    e: events(
      requestAttributes(1, { ...shared, input_tokens: 5, query_source: "compact" }),
      requestAttributes(2, { ...shared, "session.id": OTHER_SESSION }),
      requestAttributes(3, shared),
    ),
  });
  expect(sessions[0].bySource).toMatchObject([
    { source: "compact", unseen: true },
    { source: "repl_main_thread", unseen: false },
  ]);
});

test("equal tokens join only where the request ids do not differ, and by the model where there is a choice", async () => {
  const hiddenOf = async (more, ...all) =>
    (await reportOf({ t: jsonl(assistant("x", TOKENS, more)), e: events(...all) })).totals.hidden;
  expect((await hiddenOf({}, requestAttributes(1))).requests).toBeNull();
  const other = requestAttributes(0, { model: "claude-opus-5-5", cost_usd: 0.02, query_source: "compact" });
  expect(await hiddenOf({ requestId: undefined }, other, requestAttributes(1))).toMatchObject({
    requests: 1,
    costUsd: 0.02,
  });
  expect(await hiddenOf({ requestId: undefined }, other)).toMatchObject({ requests: 0 });
});

test("an event without a session goes with its agent, else with a neighbour of the last 15 minutes", async () => {
  const unnamed = (second, more) => requestAttributes(second, { "session.id": undefined, ...more });
  const { sessions } = await reportOf({
    a: jsonl(assistant("1", TOKENS, { second: 1, isSidechain: true, agentId: AGENT })),
    b: jsonl(assistant("50", TOKENS, { second: 50, sessionId: OTHER_SESSION })),
    e: events(
      ...[unnamed(1, { agent_id: AGENT }), unnamed(50)],
      ...[unnamed(49, { agent_id: AGENT, query_source: "agent_summary" }), unnamed(2), unnamed(51), unnamed(2000)],
    ),
  });
  expect(sessions.map(({ id, requests }) => [id, requests])).toEqual([
    [SESSION, 3],
    [OTHER_SESSION, 2],
    [null, 1],
  ]);
});

test("an event without a cost is priced with the transcript's cache lifetime; without either it is an estimate", async () => {
  const e = events(
    requestAttributes(1, { input_tokens: 0, output_tokens: 0, cache_creation_tokens: 1e6, cost_usd: undefined }),
  );
  const t = jsonl(assistant("1", { write: 1e6, cache_creation: { ephemeral_1h_input_tokens: 1e6 } }));
  expect((await reportOf({ e, t })).totals).toMatchObject({ costUsd: 4, basis: "priced" });
  expect((await reportOf({ e })).totals).toMatchObject({ costUsd: 2.5, basis: "estimated" });
});

test("an event's fast mode is priced, and is an estimate where the table has no such price", async () => {
  const totalsOn = async (model) =>
    (await reportOf({ e: events(requestAttributes(1, { model, speed: "fast", cost_usd: 0 })) })).totals;
  expect(await totalsOn("claude-opus-5-5")).toMatchObject({ costUsd: 0.04, basis: "priced" });
  expect(await totalsOn(SONNET)).toMatchObject({ costUsd: 0.01, basis: "estimated" });
});

test("a main-thread event that no transcript has is a warning", async () => {
  const { warnings } = await reportOf({
    t: jsonl(assistant("1", TOKENS)),
    e: events(requestAttributes(1), requestAttributes(2)),
  });
  expect(codes(warnings)).toEqual(["transcripts-missing"]);
});

test("a subagent that events show, beside one with a transcript, is not unseen spend", async () => {
  const { totals } = await reportOf({
    t: jsonl(assistant("1", TOKENS), assistant("2", TOKENS, { isSidechain: true, agentId: AGENT })),
    e: events(
      requestAttributes(1),
      requestAttributes(2),
      requestAttributes(3, { agent_id: "other", query_source: "agent:custom" }),
    ),
  });
  expect(totals.hidden.costUsd).toBeNull();
});

test("events without a source take it from the log, each from a line of its own", async () => {
  const unsourced = (sequence) => requestAttributes(sequence, { query_source: undefined });
  const { totals } = await reportOf({
    log: debugLog(
      [0, NAMES_SESSION],
      [0.5, MAIN],
      [1.5, requestLine("compact")],
      [60, requestLine("prompt_suggestion")],
    ),
    e: events(unsourced(1), unsourced(2), unsourced(3)),
  });
  expect(Object.fromEntries(totals.bySource.map(({ source, costUsd }) => [source, costUsd]))).toEqual({
    ...{ repl_main_thread: 0.01, compact: 0.01, unknown: 0.01, prompt_suggestion: null },
  });
});

test("a log takes only the requests of its own time", async () => {
  const log = debugLog([100, NAMES_SESSION], [100, MAIN], [200, MAIN]);
  const { totals } = await reportOf({
    log,
    e: events(requestAttributes(1), requestAttributes(101), requestAttributes(900)),
  });
  expect(rowOf(totals, "repl_main_thread")).toMatchObject({ requests: 4, costUsd: 0.03 });
});

test("a log is not given to a session of another version at the same moments", async () => {
  const sessionsWith = async (version) =>
    (await reportOf({ log: debugLog([1, MAIN]), t: jsonl(assistant("a", TOKENS, { second: 2, version })) })).scope
      .sessions;
  expect([await sessionsWith("2.1.358"), await sessionsWith("2.1.312")]).toEqual([1, 2]);
});

test("logs without times stay separate sessions", async () => {
  const undated = (...lines) => debugLog(...lines).replace(/^\S+ /gm, "");
  expect((await reportOf({ a: undated([1, MAIN]), b: undated([1, MAIN], [2, MAIN]) })).scope.sessions).toBe(2);
});

test("an earlier copy of a transcript takes nothing from the fuller one", async () => {
  const records = conversation([{ ...bash("ls", 6000) }, { ...bash("pwd", 100), compactTo: 3000 }]);
  for (const length of [1, 3]) {
    const early = records.slice(0, length).map((record, index) =>
      index === length - 1
        ? {
            ...record,
            message: { ...record.message, content: [], usage: { ...record.message.usage, output_tokens: 1 } },
          }
        : record,
    );
    for (const files of [
      [early, records],
      [records, early],
    ]) {
      const [session] = (await json(["context", scratch({ ...files.map((each) => jsonl(each)) })])).sessions;
      expect(session).toMatchObject({
        results: [{ target: "ls", addedTokens: 6000 }],
        compactions: [{ afterRequest: 2 }],
      });
    }
  }
});

test("of two sessions with one response, it is that of the one which recorded sending it, or has no mark of a copy", async () => {
  const sent = {
    type: "api-request",
    sessionId: OTHER_SESSION,
    id: "r",
    timestamp: at(0),
    querySource: "repl_main_thread",
  };
  const goesOn = entry("system", 900, { sessionId: OTHER_SESSION });
  for (const [original, copy] of [
    [[sent, assistant("a", TOKENS, { sessionId: OTHER_SESSION, requestRef: "r" })], assistant("a", TOKENS)],
    [[assistant("a", TOKENS, { sessionId: OTHER_SESSION })], assistant("a", TOKENS, { forkedFrom: {} })],
  ])
    expect((await reportOf({ a: jsonl(copy), b: jsonl(original, goesOn) })).sessions).toMatchObject([
      { id: OTHER_SESSION },
    ]);
});

test("a session has the version and the branch of its last request, and groups go by each request's", async () => {
  const files = {
    t: jsonl(assistant("1", TOKENS, { version: "2.1.312", gitBranch: "old" }), assistant("2", TOKENS, { second: 2 })),
    e: events(requestAttributes(1), requestAttributes(2), requestAttributes(3, { query_source: "compact" })),
  };
  const byBranch = await reportOf(files, "--by", "branch");
  expect(byBranch.sessions).toMatchObject([{ clientVersion: "2.1.358", branch: "main" }]);
  expect(byBranch.groups).toMatchObject([
    { key: "main", requests: 2 },
    { key: "old", requests: 1 },
  ]);
  expect((await reportOf(files, "--by", "version")).groups).toMatchObject([
    { key: "2.1.358" },
    { key: "2.1.312", requests: 1 },
  ]);
});
