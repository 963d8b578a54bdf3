/** `--session`, `--since` and `--until`, as functions from profiles to profiles. */

import { isWithin, type Period } from "../util/calendar.js";
import { UserError } from "../util/errors.js";
import type { Agent, Profile, Request, Session } from "./profile.js";
import { type ClosedProfile, changed, type Profiles } from "./profiles.js";
import { splitRemainder } from "./remainders.js";
import type { SessionWarning } from "./warnings.js";

export function selectPeriod(profiles: Profiles, period: Period): Profiles {
  if (period.since === null && period.until === null) return profiles;
  const dropped = new Set<string | undefined>();
  const undated: SessionWarning[] = [];
  const sessions = profiles.sessions.flatMap((each): ClosedProfile[] => {
    const { session, range } = each;
    if (range?.every((time) => isWithin(time, period))) return [each];
    const isOutside = range && (range[1] < (period.since ?? 0) || range[0] >= (period.until ?? range[0] + 1));
    const whole = isOutside ? null : each.open();
    const count = whole?.requests.filter(({ endedAt }) => endedAt === null).length;
    if (count) undated.push({ key: "undated-requests:period", sessionKeys: [session.key], count });
    const part = whole && partIn(period, whole);
    if (part?.requests.length) return [cutTo(period, each, part.session)];
    dropped.add(session.key);
    return [];
  });
  // What a file has lost may be of the period, so warnings about files stay.
  const warnings = profiles.warnings.filter((each) => "warning" in each || !dropped.has(each.sessionKeys[0]));
  const limitHits = profiles.limitHits.filter(({ time }) => isWithin(time, period));
  return { ...profiles, sessions, warnings: warnings.concat(undated), limitHits };
}

function cutTo(period: Period, whole: ClosedProfile, session: Session): ClosedProfile {
  const { open, isInside } = whole.uncut ?? { open: whole.open, isInside: () => true };
  return {
    ...changed(whole, session, (profile) => partIn(period, profile)),
    uncut: { open, isInside: (request) => isInside(request) && isWithin(request.endedAt, period) },
  };
}

function partIn(period: Period, { session, requests, ticks, items }: Profile): Profile {
  const isInside = ({ endedAt }: Request): boolean => isWithin(endedAt, period);
  const kept: Request[] = [];
  const newIndexes = new Map<number | null, number>();
  for (const [index, request] of requests.entries())
    for (const [inside, part] of splitRemainder(request, requests, isInside))
      if (inside) newIndexes.set(index, kept.push(part) - 1);
  return {
    session: {
      ...session,
      agents: session.agents.flatMap((agent) => agentIn(period, agent)),
      continued: session.continued || kept[0] !== requests[0],
    },
    requests: kept.map((request) => ({
      ...request,
      previous: newIndexes.get(request.previous) ?? null,
      among: request.among?.flatMap((index) => newIndexes.get(index) ?? []) ?? null,
    })),
    ticks: ticks?.filter(({ time }) => isWithin(time, period)) ?? null,
    items:
      items?.flatMap((item) => {
        const request = newIndexes.get(item.request);
        return request === undefined ? [] : { ...item, request };
      }) ?? null,
  };
}

function agentIn({ since, until }: Period, agent: Agent): Agent[] {
  const start = Math.max(agent.start ?? 0, since ?? 0);
  const end = Math.min(agent.end ?? 0, until ?? Number.POSITIVE_INFINITY);
  if (start > end) return [];
  return [start === agent.start && end === agent.end ? agent : { ...agent, start, end, requests: null }];
}

/** Every id starts with the empty one. */
export function refuseEmptySession(id: string | undefined): void {
  if (id === "") throw new UserError("--session is empty. Give a session's id, or the start of it.");
}

/** The key of the session with this id, or with the only id that starts so. */
function chooseSession(keys: readonly string[], id: string): string {
  refuseEmptySession(id);
  const [only, ...more] = keys.includes(id) ? [id] : keys.filter((key) => key.startsWith(id));
  if (only !== undefined && more.length === 0) return only;
  const problem =
    only === undefined ? "no session in these inputs has this id" : `${more.length + 1} sessions start so`;
  throw new UserError(`--session ${id}: ${problem}. List the ids with --by session.`);
}

/** `id` can be the start of one. */
export function selectSession(profiles: Profiles, id: string): Profiles {
  const key = chooseSession(
    profiles.sessions.map(({ session }) => session.key),
    id,
  );
  return selectSessions(profiles, ({ session }) => session.key === key);
}

export function selectSessions(profiles: Profiles, isWanted: (profile: ClosedProfile) => boolean): Profiles {
  const sessions = profiles.sessions.filter(isWanted);
  const keys = new Set(sessions.map(({ session }) => session.key));
  const ids = new Set(sessions.map(({ session }) => session.id));
  return {
    ...profiles,
    sessions,
    warnings: profiles.warnings.filter(
      ({ sessionKeys }) => !sessionKeys[0] || sessionKeys.some((key) => keys.has(key)),
    ),
    limitHits: profiles.limitHits.filter(({ sessionId }) => ids.has(sessionId)),
  };
}
