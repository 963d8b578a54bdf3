/** How `why` is asked for a group of `--by`. */

import { shortId } from "../../report/format.js";
import { isPlaceholderKey } from "../../report/group-keys.js";
import type { Group } from "../../report/report.js";
import type { Inputs } from "../../report/why-command.js";
import { DAY, HOUR } from "../../util/calendar.js";
import { maxBy } from "../../util/collections.js";

type Question = [target: string | null, flags?: Inputs["flags"]];

const later = (wall: string, ms: number): string => new Date(Date.parse(wall) + ms).toISOString();

/** For the costliest group. */
export function questionAbout(by: string, groups: Group[]): Question {
  const named = groups.filter(({ key, costUsd }) => costUsd && !isPlaceholderKey(key));
  const group = maxBy(named, ({ costUsd }) => costUsd ?? 0);
  if (!group) return [null];
  const { key, window } = group;
  if (window) return [null, { since: window.start, until: window.end }];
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
    case "hour": {
      const since = key.replace(" ", "T");
      return [null, { since, until: later(`${since}Z`, HOUR).slice(0, 16) }];
    }
    case "week":
      return [null, { since: key, until: later(key, 6 * DAY).slice(0, 10) }];
    case "month":
      return [null, { since: `${key}-01`, until: later(later(key, 31 * DAY).slice(0, 7), -DAY).slice(0, 10) }];
    default:
      return [null];
  }
}
