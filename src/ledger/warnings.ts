/** Warnings know their sessions, so that a report has only those about what was selected. */

import { UUID } from "../claude/uuid.js";
import { eventKey } from "../facts/events.js";
import type { Facts, Input } from "../facts/input.js";
import { type Warning, Warnings, warning } from "../facts/warnings.js";
import { compareText, groupBy, sum } from "../util/collections.js";
import type { JoinedSession } from "./join/joined.js";
import type { LedgerWarning } from "./ledger.js";

/** The client names a session's transcript, its folder and its debug log after it. */
const SESSION_IN_PATH = new RegExp(String.raw`(${UUID})(?:\.[^/\\]*$|[/\\]subagents[/\\])`);

/** For a file that gave no facts, or none that name a session. */
export function byFileName(about: Warning): LedgerWarning {
  const id = SESSION_IN_PATH.exec(about.file ?? "")?.[1];
  return { warning: about, sessionKeys: id === undefined ? [] : [id] };
}

export function warningsOfInputs(inputs: readonly Input[], joined: readonly JoinedSession[]): LedgerWarning[] {
  const segments = joined.flatMap(({ session, segments: own }) =>
    own.map(({ start }) => ({ start, key: session.key })),
  );
  const byStart = groupBy(segments, ({ start }) => start);
  const sessionsIn = ({ facts }: Input): string[] => {
    if ("parts" in facts) return facts.parts.map((part) => part.sessionId);
    if (facts.kind !== "debug-log") return [];
    return facts.segments.flatMap(({ start }) => byStart.get(start) ?? []).map(({ key }) => key);
  };
  const lacking = new Set<string | null>(joined.flatMap(({ lackingCounts }) => lackingCounts));
  return inputs.flatMap((input) => {
    const { name, facts, warnings, slice } = input;
    const hidesRequests =
      facts.kind === "debug-log" && !slice && !facts.segments.some((segment) => segment.showsRequests);
    const count = lacking.size === 0 ? 0 : recordIdsIn(facts).filter((id) => lacking.has(id)).length;
    const all = [...warnings];
    if (hidesRequests) all.push(warning("request-lines-hidden"));
    if (count > 0) all.push(warning("missing-counts", { count }));
    return all.map((each) => {
      const [about, sessionKeys] = [{ ...each, file: name }, slice ? [] : sessionsIn(input)];
      return sessionKeys.length > 0 ? { warning: about, sessionKeys } : byFileName(about);
    });
  });
}

function recordIdsIn(facts: Facts): (string | null)[] {
  if ("events" in facts)
    return facts.events.filter((event) => event.name === "api_request" && !event.usage).map(eventKey);
  return "parts" in facts ? facts.parts.flatMap(({ responses }) => responses.map(({ messageId }) => messageId)) : [];
}

/** The slices of one file get one warning of each kind. */
export function listWarnings(warnings: readonly LedgerWarning[]): Warning[] {
  const counted = new Warnings();
  for (const each of warnings) if ("key" in each) counted.add(each.key, each.count);
  const worded = warnings.flatMap((each) => ("warning" in each ? [each.warning] : []));
  // Families come in any order.
  worded.sort((a, b) => compareText(a.file ?? null, b.file ?? null));
  const alike = groupBy(worded, (each) => (each.file && each.count ? `${each.message} ${each.file}` : each));
  const added = [...alike.values()].map(([first, ...more]) =>
    more.length > 0 ? { ...first, count: sum([first, ...more], (each) => each?.count) } : first,
  );
  return [...(added as Warning[]), ...counted.list()];
}
