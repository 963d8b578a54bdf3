/**
 * One log can come as several files: copies, a head and a tail, or rotated parts. Those that overlap or follow each
 * other without a gap are read again as one. After a gap, a part stays a log that starts in the middle of a session.
 */

import type { Input } from "../../facts/input.js";
import type { LogText } from "../../facts/log.js";
import { Warnings } from "../../facts/warnings.js";
import { differ, firstPlaceWhere, maxBy } from "../../util/collections.js";
import { sessionInName } from "./builder.js";
import { EXIT, GRAMMAR, LAUNCH, SETUP } from "./grammar.js";
import { bytesOf, type KeptLine, launchTimesIn, linesOf, startsWithLaunch } from "./kept-lines.js";
import { DebugLogReader } from "./reader.js";

/** Too short for a client to end and another to start. */
const NO_GAP_MS = 500;
/** Shorter than the time between two summaries. */
const SHORT_GAP_MS = 20_000;
const TURN = /^\[engine\] turn (\d+) end/;
const AGENT_ID = /\ba[0-9a-f]{16}\b/;
/** A tail has these where the whole log has stopped looking for them. */
const OPTIONAL = GRAMMAR.filter((row) => row.onlyEarly).map((row) => row.starts);

type Line = KeptLine & { key: string; isOptional: boolean };

/** What the lines of one launch show. */
interface LaunchSeen {
  hasStart: boolean;
  hasExit: boolean;
  lastTurn: string | undefined;
  agents: Set<string>;
}

/** What the lines before its first launch show. */
interface Opening {
  hasLines: boolean;
  firstTurn: string | undefined;
  agents: string[];
}

class Log {
  readonly inputs: Input[];
  readonly firstAt: number;
  lastAt: number;
  readonly startsWithLaunch: boolean;
  /** Whether its lines differ from those of its first file. */
  changed: boolean;
  /** The first of its files' paths that names a session, and that session. */
  path: string;
  session: string | null;
  private cached: Line[] | null = null;
  private keys: Set<string> | null = null;
  private opened: Opening | null = null;
  private launchTimes: Set<number> | null = null;
  private launch = newLaunch(false);
  /** How many of its lines `launch` has seen. */
  private seen = 0;

  constructor(
    input: Input,
    private readonly text: LogText,
  ) {
    this.inputs = [input];
    this.firstAt = text.firstAt ?? 0;
    this.lastAt = text.lastAt ?? 0;
    this.startsWithLaunch = startsWithLaunch(text);
    this.changed = text.goesBack;
    this.path = [input.path ?? input.name].find(sessionInName) ?? "";
    this.session = sessionInName(this.path);
  }

  has({ key }: Line): boolean {
    this.keys ??= new Set(this.lines.map((line) => line.key));
    return this.keys.has(key);
  }

  /** Whether `holds` is true of a line of that time, which a whole log would have too. */
  some(from: number, to: number, holds: (line: Line) => boolean = () => true): boolean {
    const { lines } = this;
    for (let place = firstPlaceWhere(lines, ({ time }) => time >= from); place < lines.length; place++) {
      const line = lines[place] as Line;
      if (line.time > to) break;
      if (!line.isOptional && holds(line)) return true;
    }
    return false;
  }

  mayHaveLaunchAt(time: number): boolean {
    this.launchTimes ??= new Set(launchTimesIn(this.text));
    return this.inputs.length > 1 || this.launchTimes.has(time);
  }

  /** Each once, by time. */
  get lines(): Line[] {
    this.cached ??= distinct(withKeys(linesOf(this.text)));
    return this.cached;
  }

  /** Asked only before another part is added. */
  get opening(): Opening {
    if (this.opened) return this.opened;
    const launchAt = this.lines.findIndex(isLaunch);
    const messages = this.lines.slice(0, launchAt < 0 ? undefined : launchAt).map(({ message }) => message);
    this.opened = {
      hasLines: messages.length > 0,
      firstTurn: messages.flatMap((message) => TURN.exec(message)?.[1] ?? [])[0],
      agents: messages.flatMap((message) => AGENT_ID.exec(message)?.[0] ?? []),
    };
    return this.opened;
  }

  get lastLaunch(): LaunchSeen {
    for (; this.seen < this.lines.length; this.seen++) {
      const line = this.lines[this.seen] as Line;
      if (isLaunch(line)) this.launch = newLaunch(true);
      this.launch.hasExit ||= line.message.startsWith(EXIT);
      this.launch.lastTurn = TURN.exec(line.message)?.[1] ?? this.launch.lastTurn;
      const agent = AGENT_ID.exec(line.message)?.[0];
      if (agent) this.launch.agents.add(agent);
    }
    return this.launch;
  }

  add(later: Log): void {
    const { lines } = this;
    const fresh = later.lines.filter((line) => !this.has(line));
    // Only the lines after the first new one can move.
    const from = firstPlaceWhere(lines, ({ time }) => time > (fresh[0]?.time ?? Number.POSITIVE_INFINITY));
    for (const line of lines.splice(from).concat(fresh).sort(byTime)) lines.push(line);
    for (const { key } of fresh) this.keys?.add(key);
    this.seen = Math.min(this.seen, from);
    this.changed ||= fresh.length > 0 || later.path !== this.path;
    this.path ||= later.path;
    this.session ??= later.session;
    this.lastAt = Math.max(this.lastAt, later.lastAt);
    for (const input of later.inputs) this.inputs.push(input);
  }
}

function newLaunch(hasStart: boolean): LaunchSeen {
  return { hasStart, hasExit: false, lastTurn: undefined, agents: new Set() };
}

function isLaunch({ message }: Line): boolean {
  return message.startsWith(LAUNCH) || message.startsWith(SETUP);
}

/** The files of one log get the same segments, and no file keeps its text. */
export function joinLogParts(inputs: readonly Input[]): Input[] {
  const parts = inputs.flatMap((input) =>
    "text" in input.facts && input.facts.text?.firstAt ? new Log(input, input.facts.text) : [],
  );
  const logs: Log[] = [];
  let recent: Log[] = [];
  for (const part of parts.sort((a, b) => a.firstAt - b.firstAt || b.lastAt - a.lastAt)) {
    recent = recent.filter(({ lastAt }) => lastAt + SHORT_GAP_MS >= part.firstAt);
    const followed = (): Log[] => recent.filter((log) => follows(log, part));
    const log = recent.find((each) => overlaps(each, part)) ?? maxBy(followed(), ({ lastAt }) => lastAt);
    if (log) log.add(part);
    else for (const list of [logs, recent]) list.push(part);
  }
  const joined = new Map(
    logs.flatMap((log) => {
      const facts = log.changed ? readAgain(log) : (log.inputs[0] as Input).facts;
      return log.inputs.map((input) => [input, facts] as const);
    }),
  );
  return inputs.map((input) => {
    const facts = joined.get(input) ?? input.facts;
    return facts.kind === "debug-log" ? { ...input, facts: { kind: facts.kind, segments: facts.segments } } : input;
  });
}

function readAgain({ lines, path }: Log): Input["facts"] {
  const reader = new DebugLogReader({ path, warnings: new Warnings(), detail: false, keepAttributes: [] });
  reader.push(bytesOf(lines));
  return reader.finish();
}

/** Two agents can log the same words in one millisecond, so a line's key counts such repeats. */
function withKeys(lines: KeptLine[]): Line[] {
  let moment: KeptLine[] = [];
  return lines.map((line) => {
    if (moment[0]?.time !== line.time || moment.length > 1000) moment = [];
    moment.push(line);
    return {
      ...line,
      isOptional: OPTIONAL.some((each) => line.message.startsWith(each)),
      key: `${line.time} ${moment.filter(({ message }) => message === line.message).length} ${line.message}`,
    };
  });
}

const byTime = (a: Line, b: Line): number => a.time - b.time;

function distinct(lines: Line[]): Line[] {
  return [...new Map(lines.map((line) => [line.key, line])).values()].sort(byTime);
}

/** While both were written, they share a line, and one has no line that the other lacks. */
function overlaps(log: Log, part: Log): boolean {
  const [from, to] = [part.firstAt, Math.min(log.lastAt, part.lastAt)];
  if (from > to) return false;
  // Most logs that were written at the same time are of different launches, which shows without parsing them.
  if (part.startsWithLaunch && !log.mayHaveLaunchAt(from)) return false;
  const isWithin = (one: Log, other: Log): boolean => !one.some(from + 1, to - 1, (line) => !other.has(line));
  if (part.some(0, Number.POSITIVE_INFINITY))
    return (isWithin(log, part) || isWithin(part, log)) && part.some(from, to, (line) => log.has(line));
  // A scrap with no line that we read adds nothing.
  return part.lastAt <= log.lastAt && isWithin(log, part) && !differ(log.session, part.session);
}

/** Whether `part` goes on just where `log` stops. */
function follows(log: Log, part: Log): boolean {
  if (part.startsWithLaunch || part.lastAt < log.lastAt || differ(log.session, part.session)) return false;
  const [from, to] = [part.firstAt + 1, log.lastAt - 1];
  if (log.some(from, to) || part.some(from, to)) return false;
  const [end, start] = [log.lastLaunch, part.opening];
  if (end.hasExit && start.hasLines) return false;
  const [before, after] = [end.lastTurn, start.firstTurn];
  if (before && after) return Number(after) === Number(before) + 1;
  if (after && after !== "1" && end.hasStart) return false;
  return part.firstAt - log.lastAt <= NO_GAP_MS || start.agents.some((id) => end.agents.has(id));
}
