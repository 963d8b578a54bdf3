import type { PriceTable } from "../claude/prices.js";
import { isMain } from "../claude/query-source.js";
import type { Input } from "../facts/input.js";
import { type Warning, Warnings, warning } from "../facts/warnings.js";
import { compareText } from "../util/collections.js";
import { CostStates } from "./cost-states.js";
import { assignCoverage } from "./coverage.js";
import { type Draft, Drafts } from "./draft.js";
import { addEventDetail } from "./event-detail.js";
import { addAgentEvents, distinctEvents, joinRequestEvents } from "./events.js";
import { distinctResults, mainThreadEntries } from "./headless-totals.js";
import { byTime, type Entry, type Ledger, type Session } from "./ledger.js";
import { findCarries } from "./log-carry.js";
import { nameSegments } from "./log-names.js";
import { distinctSegments } from "./log-pieces.js";
import { joinLogSegments } from "./log-requests.js";
import { priceSession } from "./pricing.js";
import { agentMetas, fileSightings, sightResponses } from "./responses.js";
import { withoutSecondHand } from "./second-hand.js";
import { settleSession } from "./stretches.js";

export interface BuildOptions {
  prices: PriceTable;
  /** Attach tool results from events, for `context`. */
  detail?: boolean;
}

/** Joins the inputs' facts into one list of requests per session. Their order, and repeats, make no difference. */
export function buildLedger(inputs: Input[], { prices, detail }: BuildOptions): Ledger {
  const drafts = new Drafts();
  const metas = agentMetas(inputs);
  const sightings = sightResponses(inputs, metas, drafts);
  const events = distinctEvents(inputs);
  const segments = distinctSegments(inputs);
  const requests = events.filter((event) => event.name === "api_request");
  joinRequestEvents(withoutSecondHand(requests, sightings, segments, drafts), sightings, drafts);
  fileSightings(sightings, metas);
  addAgentEvents(events, drafts);

  for (const draft of drafts.all()) draft.results = distinctResults(draft.results);
  nameSegments(segments, inputs, events, drafts);
  const carries = findCarries(segments);
  for (const segment of segments) drafts.get(segment.sessionId as string).segments.push(segment);
  for (const draft of drafts.all()) {
    if (draft.segments.length > 0) joinLogSegments(draft);
    if (draft.entries.length === 0) draft.entries.push(...mainThreadEntries(draft));
    priceSession(draft, prices);
    draft.entries.sort(inOrder);
  }
  if (detail) addEventDetail(events, drafts);

  const warnings = new Warnings();
  const all = drafts
    .all()
    .sort(
      (a, b) =>
        byTime(a.entries[0] ?? { time: 0 }, b.entries[0] ?? { time: 0 }) || compareText(a.session.key, b.session.key),
    );
  const totals = {
    costStates: new CostStates(all),
    carries,
    results: all.flatMap((draft) => draft.results),
    drafts,
    prices,
    warnings,
  };
  const wanted = all.filter((draft) => draft.wanted);
  for (const draft of wanted) assignCoverage(draft, settleSession(draft, totals), warnings);
  const used = inputs.filter((input) => isUsed(input, drafts));
  return {
    sessions: wanted.filter((draft) => draft.entries.length > 0).map(finished),
    prices,
    inputs: countByKind(used),
    warnings: [...used.flatMap(warningsOf), ...warnings.list()],
  };
}

function inOrder(a: Entry, b: Entry): number {
  return (
    byTime(a, b) ||
    Number(a.among !== null) - Number(b.among !== null) ||
    (a.sequence ?? 0) - (b.sequence ?? 0) ||
    compareText(a.agentId, b.agentId)
  );
}

function finished(draft: Draft): Session {
  const { session, entries } = draft;
  entries.sort(inOrder);
  session.agents = draft.agentsInOrder();
  session.version = entries.findLast((entry) => entry.version !== null)?.version ?? session.version;
  session.branch = entries.findLast((entry) => entry.branch !== null)?.branch ?? null;
  const firstStep = entries.find((entry) => isMain(entry.source));
  session.continued =
    draft.lastCopied !== null ||
    firstStep?.detail?.startsLate === true ||
    (firstStep?.listed !== true && draft.segments[0]?.resumed === true);
  return session;
}

function isUsed({ facts, discovered }: Input, drafts: Drafts): boolean {
  return !discovered || (facts.kind === "transcript" && facts.parts.some((part) => drafts.get(part.sessionId).wanted));
}

function countByKind(inputs: Input[]): Ledger["inputs"] {
  const counts: Ledger["inputs"] = {};
  for (const kind of inputs.map(({ facts }) => facts.kind).sort())
    if (kind !== "agent-meta") counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}

function warningsOf({ name, facts, warnings }: Input): Warning[] {
  const hidesRequests = facts.kind === "debug-log" && !facts.segments.some((segment) => segment.showsRequests);
  const hidden = hidesRequests ? [warning("request-lines-hidden")] : [];
  return [...warnings, ...hidden].map((each) => ({ ...each, file: name }));
}
