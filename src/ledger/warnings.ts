/** Finds the sessions that each input's warnings are about. */

import { UUID } from "../claude/uuid.js";
import { eventKey } from "../facts/events.js";
import type { Facts, Input } from "../facts/input.js";
import { type Warning, warning } from "../facts/warnings.js";
import type { SessionWarning } from "../profile/warnings.js";
import { groupBy } from "../util/collections.js";
import type { JoinedSession } from "./join/joined.js";

/** The client names a session's transcript, its folder and its debug log after it. */
const SESSION_IN_PATH = new RegExp(String.raw`(${UUID})(?:\.[^/\\]*$|[/\\]subagents[/\\])`);

/** For a file that gave no facts, or none that name a session. */
export function byFileName(about: Warning): SessionWarning {
  const id = SESSION_IN_PATH.exec(about.file ?? "")?.[1];
  return { warning: about, sessionKeys: id === undefined ? [] : [id] };
}

export function warningsOfInputs(inputs: readonly Input[], joined: readonly JoinedSession[]): SessionWarning[] {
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
