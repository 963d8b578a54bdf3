import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { ambiguous, explain } from "../analysis/why/explain.js";
import { courseOf } from "../analysis/why/session.js";
import { parseTarget, type Typed } from "../analysis/why/targets.js";
import type { Session } from "../profile/profile.js";
import type { ClosedProfile, Profiles } from "../profile/profiles.js";
import { selectSessions } from "../profile/select.js";
import { thinned } from "../report/curve.js";
import { shortId } from "../report/format.js";
import { frameOf } from "../report/frames.js";
import type { Scope } from "../report/report.js";
import type { WhyReport, WhySession } from "../report/why.js";
import { EVERYTHING, type Inputs, whyCommand } from "../report/why-command.js";
import { withHome } from "../sources/locations.js";
import { Calendar, DAY, WEEKDAYS } from "../util/calendar.js";
import { UserError } from "../util/errors.js";
import type { WhyOptions } from "./options.js";
import { overlapOf } from "./periods.js";
import { inputsOf, type ProfileOptions, type Read, readProfiles } from "./profiles.js";

type Options = WhyOptions & Pick<ProfileOptions, "text">;

/** More would not show in a terminal, and would crowd an agent's context. */
const CURVE_POINTS = 72;
const SESSIONS_LISTED = 10;

/** With the text `prompts`, a session's costliest prompts get their first words. */
export async function runWhy(word: string, paths: string[], given: Options): Promise<WhyReport> {
  const { cwd = process.cwd(), env = process.env, all = false } = given;
  const typed = parseTarget(word, (name) => resolve(cwd, withHome(name, env)));
  if (typed.name === "")
    throw new UserError(`the target is empty. Give a session, a day, a tool, a file, a skill or ${EVERYTHING}.`);
  const day = typed.kind === "day" ? dayOf(typed.name, given) : null;
  const options = { ...given, ...day?.bounds, text: given.withText ? ("all" as const) : given.text };
  const read = await readFor(typed, paths, options).catch((error: unknown) => {
    if (!(error instanceof UserError) || paths.length > 0 || !existsSync(typed.path ?? "")) throw error;
    throw new UserError(
      `${word} was taken as the target. To read it, put the target ${EVERYTHING} before it. Else: ${error.message}`,
    );
  });
  const isEverything = !typed.kind && typed.name.toLowerCase() === EVERYTHING;
  const inputs = inputsOf(paths, options);
  const isRedacted = options.redact ?? false;
  const { sessions } = read.profiles;
  const only = sessions.length === 1 ? sessions[0] : undefined;
  const session = day ? undefined : isEverything ? only : sessionNamed(typed, read.profiles, inputs);
  if (!session) {
    const target = day ? frameOf("day", day.name) : isEverything ? null : typed;
    return { ...explain(read.profiles, { ...read, target, all, inputs, isRedacted }), session: null };
  }
  const { key } = session.session;
  const profiles = selectSessions(read.profiles, (each) => each === session);
  const report = explain(profiles, {
    ...read,
    target: frameOf("session", key),
    all,
    isRedacted,
    inputs: inputs && { ...inputs, flags: { ...inputs.flags, session: shortId(key) } },
  });
  return { ...report, session: await sessionOf(session, report.scope, read, options) };
}

/** Where the target looks like a session's id, the other sessions stay closed. If none has that id, it is a name after all. */
async function readFor({ kind, name }: Typed, paths: string[], options: Options): ReturnType<typeof readProfiles> {
  const { since, until, redact, cwd = process.cwd() } = options;
  const isId = (kind ?? "session") === "session" && /^[\da-f]{8}[\da-f-]*$/.test(name);
  const canReadAgain = paths
    .map((path) => resolve(cwd, path))
    .every((path) => existsSync(path) && statSync(path).isDirectory());
  if (isId && canReadAgain && !since && !until && !redact) {
    const opens = ({ key }: Session): boolean => key.startsWith(name);
    const read = await readProfiles(paths, "items", { ...options, opens });
    if (read.profiles.sessions.some(({ session }) => opens(session))) return read;
  }
  return readProfiles(paths, "items", options);
}

/** A weekday is the latest one. `--since` and `--until` can leave only a part of the day. */
function dayOf(text: string, options: Options): { name: string; bounds: Pick<Options, "since" | "until"> } {
  const [calendar, now] = [new Calendar(options.timezone), Date.now()];
  const weekday = WEEKDAYS.findIndex((each) => each.toLowerCase() === text.toLowerCase());
  const today = new Date(calendar.day(now));
  const name =
    weekday < 0
      ? calendar.day(calendar.bound("why", text, now))
      : new Date(today.getTime() - ((today.getUTCDay() + 7 - weekday) % 7) * DAY).toISOString().slice(0, 10);
  const whole = calendar.period(name, name, now);
  const { since, until } = overlapOf(whole, calendar.period(options.since, options.until, now));
  if ((since as number) >= (until as number))
    throw new UserError(`${name} lies outside --since and --until. Leave those out.`);
  const stamp = (time: number | null, own: number | null): string =>
    time === own ? name : calendar.stamp(time as number);
  return { name, bounds: { since: stamp(since, whole.since), until: stamp(until, whole.until) } };
}

/** By its id, the start of that, or its title. */
function sessionNamed({ kind, name }: Typed, { sessions }: Profiles, inputs: Inputs | null): ClosedProfile | undefined {
  if (kind !== null && kind !== "session") return undefined;
  const lower = name.toLowerCase();
  // `cat` and `add` can start an id too, but are more likely names.
  const isIdStart = kind === "session" || /^(?=.*\d)[\da-f-]+$|^[\da-f]{8}/.test(lower);
  const found =
    [
      sessions.filter(({ session }) => session.key === name),
      sessions.filter(({ session }) => isIdStart && session.key.toLowerCase().startsWith(lower)),
      sessions.filter(({ session }) => (kind || name.includes(" ")) && session.title?.toLowerCase() === lower),
    ].find((some) => some.length > 0) ?? [];
  if (found.length <= 1) return found[0];
  const candidates = found.slice(0, SESSIONS_LISTED).map(({ session: { key, title } }) => {
    const id = sessions.filter(({ session }) => session.key.startsWith(shortId(key))).length > 1 ? key : shortId(key);
    return `${inputs ? whyCommand(inputs, id) : id}${title === null ? "" : `  # ${title}`}`;
  });
  throw ambiguous(name, candidates, found.length);
}

async function sessionOf(
  closed: ClosedProfile,
  { from: start, to: end }: Scope,
  { calendar, transcripts }: Read & { calendar: Calendar },
  { text, all }: Options,
): Promise<WhySession> {
  const { id, title, project, version } = closed.session;
  const { context, prompts, lines } = courseOf(closed.open(), calendar);
  if (text === "prompts") {
    const { promptWordsIn } = await import("../sources/transcript/prompt-words.js");
    const words = await promptWordsIn(transcripts.get(id) ?? [], new Set(lines.filter((line) => line !== null)));
    for (const [place, prompt] of prompts.entries()) prompt.text = words.get(lines[place] ?? "") ?? prompt.text;
  }
  return {
    ...{ id, title, project, clientVersion: version, start, end },
    context: context && (all ? context : thinned(context, CURVE_POINTS).curve),
    prompts,
  };
}
