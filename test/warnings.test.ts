import { expect, test } from "vitest";
import {
  AGENT,
  assistant,
  costState,
  debugLog,
  engineLine,
  jsonl,
  logsRequest,
  OTHER_SESSION,
  requestAttributes,
  requestLine,
} from "./support/builders.js";
import { codes, json, scratch } from "./support/cli.js";
import { bash, conversation } from "./support/conversation.js";

const MAIN = requestLine("repl_main_thread");
const events = (...changes) => jsonl(logsRequest(changes.map((more, index) => requestAttributes(index, more))));
const reply = (more = {}) => assistant("a", { input: 1e6 }, more);
const total = (more = {}) => costState(2, { input: 1e6 }, more);
const turn = (number) => debugLog([1, MAIN], [2, engineLine(0.1).replace("turn 1", `turn ${number}`)]);
const withoutLaunch = (log) => log.replace(/^.*MDM.*\n/, "");
const summaryLines = (...timer) => debugLog([1, MAIN], ...timer, [30, requestLine("agent_summary")]);
const shrinking = conversation([bash("ls", 100)]);

// Each code, a command, files that earn the warning, and nearly the same files that do not.
test.each([
  ["guessed-price", ["analyze"], [jsonl(reply(), total({ hasUnknownModelCost: true }))], [jsonl(reply(), total())]],
  ["log-starts-late", ["analyze"], [withoutLaunch(turn(5))], [withoutLaunch(turn(1))]],
  ["sources-unknown", ["analyze"], [events({ query_source: undefined })], [events({})]],
  [
    "summary-lines-hidden",
    ["analyze"],
    [summaryLines()],
    [summaryLines([30, `[AgentSummary] Timer fired for agent ${AGENT}`])],
  ],
  [
    "partial-coverage",
    ["analyze"],
    [jsonl(reply(), total()), events({ "session.id": OTHER_SESSION })],
    [jsonl(reply(), total())],
  ],
  [
    "undated-requests",
    ["analyze", "--since", "2026-01-01"],
    [jsonl(reply({ timestamp: undefined }))],
    [jsonl(reply())],
  ],
  ["undated-requests", ["export", "--dry-run"], [jsonl(reply({ timestamp: undefined }))], [jsonl(reply())]],
  [
    "unnamed-session",
    ["export", "--dry-run"],
    [turn(1)],
    [debugLog([1, MAIN], [2, "[Stall] tool_dispatch_start tool=Read toolUseId=toolu_1 permissionDecisionMs=1"])],
  ],
  ["no-request-sizes", ["context"], [turn(1)], [events({})]],
  ["needs-transcripts", ["context"], [events({})], [jsonl(reply())]],
  [
    "agents-not-told-apart",
    ["context"],
    [events({}, { query_source: "agent:custom" })],
    [events({}, { query_source: "agent:custom", agent_id: AGENT })],
  ],
  [
    "unmeasured-results",
    ["context"],
    [jsonl(shrinking.slice(0, -1), assistant("last", { read: 9000 }, { second: 9 }))],
    [jsonl(shrinking)],
  ],
])("%s, from %j", async (code, args, earning, clean) => {
  const warningsOf = async (files) => codes((await json([...args, scratch({ ...files })])).warnings);
  expect(await warningsOf(earning)).toContain(code);
  expect(await warningsOf(clean)).not.toContain(code);
});
