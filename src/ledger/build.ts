import type { PriceTable } from "../claude/prices.js";
import type { Input } from "../facts/input.js";
import { type Warning, Warnings, warning } from "../facts/warnings.js";
import { dedupe } from "./dedupe/index.js";
import { familiesOf } from "./families.js";
import { join } from "./join/index.js";
import { compareSessions, type Ledger } from "./ledger.js";
import { reconcile } from "./reconcile/index.js";

export interface BuildOptions {
  prices: PriceTable;
  /** Attach tool results from events, for `context`. */
  detail?: boolean | undefined;
}

/** Turns the inputs' facts into one list of requests per session. Their order, and repeats, make no difference. */
export function buildLedger(inputs: readonly Input[], { prices, detail = false }: BuildOptions): Ledger {
  const joined = join(dedupe(inputs), prices, detail);
  const reconciled = familiesOf(joined).flatMap((family) => reconcile(family, prices));

  const warnings = new Warnings();
  for (const each of reconciled) for (const key of each.warnings) warnings.add(key);
  const sessions = reconciled.map(({ session }) => session).sort(compareSessions);
  const keys = new Set(sessions.map(({ key }) => key));
  const used = inputs.filter(
    ({ facts, discovered }) =>
      !discovered || (facts.kind === "transcript" && facts.parts.some((part) => keys.has(part.sessionId))),
  );
  return {
    sessions: sessions.filter((session) => session.entries.length > 0),
    prices,
    inputs: countByKind(used),
    warnings: [...used.flatMap(warningsOf), ...warnings.list()],
  };
}

function countByKind(inputs: Input[]): Ledger["inputs"] {
  const counts: Ledger["inputs"] = {};
  for (const kind of inputs.map(({ facts }) => facts.kind).sort())
    if (kind !== "agent-meta") counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}

function warningsOf({ name, facts, warnings }: Input): Warning[] {
  const hidesRequests = facts.kind === "debug-log" && !facts.segments.some((segment) => segment.showsRequests);
  return [...warnings, ...(hidesRequests ? [warning("request-lines-hidden")] : [])].map((each) => ({
    ...each,
    file: name,
  }));
}
