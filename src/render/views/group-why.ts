/** How `why` is asked for a group of `--by`. */

import { shortId } from "../../report/format.js";
import { isPlaceholderKey } from "../../report/group-keys.js";
import type { Group, Scope } from "../../report/report.js";
import type { Inputs } from "../../report/why-command.js";
import { DAY, HOUR } from "../../util/calendar.js";
import { maxBy } from "../../util/collections.js";

type Question = [target: string | null, flags?: Inputs["flags"]];

/** Times here are readings of the report's clock, as if in UTC. */
const later = (wall: string, ms: number): string => new Date(Date.parse(wall) + ms).toISOString();
const wallOf = (stamp: string): number => Date.parse(`${stamp.slice(0, 16)}Z`);

/** For the costliest group. */
export function questionAbout(by: string, groups: Group[], scope: Scope): Question {
  const named = groups.filter(({ key, costUsd }) => costUsd && !isPlaceholderKey(key));
  const group = maxBy(named, ({ costUsd }) => costUsd ?? 0);
  if (!group) return [null];
  const { key, window } = group;
  if (window) return period(window.start, window.end, scope);
  switch (by) {
    case "session":
      return [shortId(key)];
    case "day":
    case "tool":
      return [key];
    case "skill":
      return [`skill:${key}`];
    case "project":
      return [null, { project: key }];
    case "hour":
      return period(key.replace(" ", "T"), later(`${key.replace(" ", "T")}Z`, HOUR).slice(0, 16), scope);
    case "week":
      return period(`${key}T00:00`, later(key, 7 * DAY).slice(0, 16), scope);
    case "month":
      return period(`${key}-01T00:00`, `${later(key, 31 * DAY).slice(0, 7)}-01T00:00`, scope);
    default:
      return [null];
  }
}

/** Where the report's own period is narrower, its flag stays. */
function period(since: string, until: string, scope: Scope): Question {
  const startsEarlier = scope.since !== null && wallOf(since) <= wallOf(scope.since);
  const endsLater = scope.until !== null && wallOf(until) > wallOf(scope.until);
  const lastDay = until.endsWith("T00:00") ? later(`${until}Z`, -DAY).slice(0, 10) : until;
  return [
    null,
    { ...(!startsEarlier && { since: since.replace(/T00:00$/, "") }), ...(!endsLater && { until: lastDay }) },
  ];
}
