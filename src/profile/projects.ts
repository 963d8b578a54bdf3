/** Finds the project that `--project` means. */

import { projectOf } from "../claude/worktrees.js";
import { NO_KEY } from "../report/group-keys.js";
import { groupBy, maxBy } from "../util/collections.js";
import { UserError } from "../util/errors.js";
import type { Profiles } from "./profiles.js";
import { selectSessions } from "./select.js";

export interface ProjectName {
  typed: string;
  /** The same, as a whole path from the working folder. */
  folder: string;
  /** Every folder lies inside the home folder, so that one is never taken for the project around another. */
  home: string;
  /** `--redact`: an error must not list the names. */
  isHidden: boolean;
}

const MOST_LISTED = 15;

/** Windows takes either slash, and any case of letters. */
function spelling(path: string): string {
  const plain = projectOf(path.trim()).normalize();
  return (/^[a-z]:|\\/i.test(plain) ? plain.replaceAll("\\", "/").toLowerCase() : plain).replace(/(?<=.)\/+$/, "");
}

export function isSameProject(a: string | null, b: string | null): boolean {
  return a !== null && b !== null && spelling(a) === spelling(b);
}

export function selectProject(profiles: Profiles, { typed, folder, home, isHidden }: ProjectName): Profiles {
  if (typed.trim() === "") throw new UserError("--project is empty. Give a project's folder, such as . for this one.");
  const nameOf = ({ session }: Profiles["sessions"][number]): string => session.project ?? NO_KEY;
  const known = [...groupBy(profiles.sessions, nameOf)].sort(([, a], [, b]) => b.length - a.length);
  const names = known.map(([name]) => name);
  // A table cuts the start of a long path, and puts … there.
  const end = spelling(typed).replace(/^(?:…|\.\.\.)|^/, (cut) => (cut ? "" : "/"));
  const around = names.filter(
    (name) => spelling(folder).startsWith(`${spelling(name)}/`) && !isSameProject(name, home),
  );
  const isRelative = /^\.[./\\]*$/.test(typed);
  const found = [
    names.filter((name) => isSameProject(name, typed)),
    names.filter((name) => isSameProject(name, folder)),
    names.filter((name) => spelling(name).endsWith(/^[a-z]:/i.test(name) ? end.toLowerCase() : end)),
    isRelative ? [maxBy(around, ({ length }) => length) ?? []].flat() : [],
  ].find((some) => some.length > 0);
  if (found?.every((name) => isSameProject(name, found[0] as string)))
    return selectSessions(profiles, (each) => found.includes(nameOf(each)));
  const all = found ?? names;
  const listed = [...all.slice(0, MOST_LISTED), ...(all.length > MOST_LISTED ? ["and more: see --by project"] : [])];
  const problem = found
    ? `several projects end in ${typed}`
    : `no session in these inputs is of the project ${isRelative && !isHidden ? folder : typed}`;
  const fix =
    isHidden || all.length === 0 ? "List them with --by project" : `Give --project one of: ${listed.join(", ")}`;
  throw new UserError(`${problem}. ${fix}.`);
}
