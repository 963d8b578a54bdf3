import type { PriceTable } from "../claude/prices.js";
import type { Input } from "../facts/input.js";
import { closed, type Profiles } from "../profile/profiles.js";
import type { SessionWarning } from "../profile/warnings.js";
import { dedupe } from "./dedupe/index.js";
import { familiesOf } from "./families.js";
import { join } from "./join/index.js";
import { compareSessions } from "./ledger.js";
import { profileOf } from "./profiles.js";
import { reconcile } from "./reconcile/index.js";
import { warningsOfInputs } from "./warnings.js";

export interface BuildOptions {
  prices: PriceTable;
  /** Give each profile its items. Transcripts must have been read with their detail. */
  detail?: boolean | undefined;
}

/** Turns the inputs' facts into one profile for each session. Their order, and repeats, make no difference. */
export function buildProfiles(inputs: readonly Input[], { prices, detail = false }: BuildOptions): Profiles {
  const distinct = dedupe(inputs);
  const joined = join(distinct, prices, detail);
  const reconciled = familiesOf(joined).flatMap((family) => reconcile(family, prices));

  const ofSessions = reconciled.flatMap(({ session, warnings }) =>
    warnings.map((key): SessionWarning => ({ key, sessionKeys: [session.key] })),
  );
  const sessions = reconciled.map(({ session }) => session).sort(compareSessions);
  const keys = new Set(sessions.map(({ key }) => key));
  const used = inputs.filter(
    ({ facts, discovered }) =>
      !discovered || (facts.kind === "transcript" && facts.parts.some((part) => keys.has(part.sessionId))),
  );
  return {
    sessions: sessions
      .filter((session) => session.requests.length > 0)
      .map((session) => closed(profileOf(session, detail))),
    // A session that was only discovered lends no notices.
    limitHits: distinct.limitHits.filter(({ sessionId: id }) => keys.has(id ?? "") || !distinct.sessions.has(id ?? "")),
    prices,
    inputs: countByKind(used),
    warnings: [...warningsOfInputs(used, joined), ...ofSessions],
  };
}

function countByKind(inputs: Input[]): Profiles["inputs"] {
  const counts: Profiles["inputs"] = {};
  const kinds = inputs.flatMap(({ facts: { kind }, fromHistory, slice }) =>
    kind === "agent-meta" || slice === "later" ? [] : fromHistory ? ("history" as const) : kind,
  );
  for (const kind of kinds.sort()) counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}
