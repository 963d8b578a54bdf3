/**
 * One log can come as several files: copies, a head and a tail, or rotated parts. Those that overlap or follow each
 * other without a gap are read again as one. After a gap, a part stays a log that starts in the middle of a session.
 */

import type { Input } from "../../facts/input.js";
import type { LogText } from "../../facts/log.js";
import { Warnings } from "../../facts/warnings.js";
import { differ, firstPlaceWhere, maxBy } from "../../util/collections.js";
import { sliceBetween } from "../../util/searches.js";
import { sessionInName } from "./builder.js";
import { EXIT, GRAMMAR, LAUNCH, SETUP } from "./grammar.js";
import { bytesOf, type KeptLine, linesOf, startsWithLaunch } from "./kept-lines.js";
import { DebugLogReader } from "./reader.js";

/** Too short for a client to end and another to start. */
const NO_GAP_MS = 500;
/** Shorter than the time between two summaries. */
const SHORT_GAP_MS = 20_000;
const TURN = /^\[engine\] turn (\d+) end/;
const AGENT_ID = /\ba[0-9a-f]{16}\b/;
/** A tail has these where the whole log has stopped looking for them. */
const OPTIONAL = GRAMMAR.filter((row) => row.onlyEarly).map((row) => row.starts);

type Line = KeptLine & { key: string };

/** What the lines of one launch show. */
interface LaunchSeen {
  hasStart: boolean;
  hasExit: boolean;
  lastTurn: string | undefined;
  agents: Set<string>;
}

class Log {
  readonly inputs: Input[];
  readonly firstAt: number;
  lastAt: number;
  /** Whether its lines differ from those of its first file. */
  changed: boolean;
  /** The first of its files' paths that names a session. */
  path: string;
  private cached: Line[] | null = null;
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
    this.changed = text.goesBack;
    this.path = [input.path ?? input.name].find(sessionInName) ?? "";
  }

  get startsWithLaunch(): boolean {
    return startsWithLaunch(this.text);
  }

  mayHaveLaunchAt(time: number): boolean {
    return this.inputs.length > 1 || this.text.blocks.some((block) => block.includes(`${time} ${LAUNCH}`));
  }

  /** Each once, by time. */
  get lines(): Line[] {
    this.cached ??= distinct(withKeys(linesOf(this.text)));
    return this.cached;
  }

  get lastLaunch(): LaunchSeen {
    for (const line of this.lines.slice(this.seen)) {
      if (isLaunch(line)) this.launch = newLaunch(true);
      this.launch.hasExit ||= line.message.startsWith(EXIT);
      this.launch.lastTurn = TURN.exec(line.message)?.[1] ?? this.launch.lastTurn;
      const agent = AGENT_ID.exec(line.message)?.[0];
      if (agent) this.launch.agents.add(agent);
    }
    this.seen = this.lines.length;
    return this.launch;
  }

  add(later: Log): void {
    const { lines } = this;
    const before = lines.length;
    // Only the lines from the later part's first on can repeat or move.
    const from = firstPlaceWhere(lines, ({ time }) => time >= (later.lines[0]?.time ?? Number.POSITIVE_INFINITY));
    for (const line of distinct(lines.splice(from).concat(later.lines))) lines.push(line);
    this.seen = Math.min(this.seen, from);
    this.changed ||= lines.length > before || later.path !== this.path;
    this.path ||= later.path;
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
      key: `${line.time} ${moment.filter(({ message }) => message === line.message).length} ${line.message}`,
    };
  });
}

function distinct(lines: Line[]): Line[] {
  return [...new Map(lines.map((line) => [line.key, line])).values()].sort((a, b) => a.time - b.time);
}

function between({ lines }: Log, from: number, to: number): Line[] {
  return sliceBetween(lines, ({ time }) => time, from, to).filter(
    ({ message }) => !OPTIONAL.some((each) => message.startsWith(each)),
  );
}

/** While both were written, they share a line, and one has no line that the other lacks. */
function overlaps(log: Log, part: Log): boolean {
  const [from, to] = [part.firstAt, Math.min(log.lastAt, part.lastAt)];
  if (from > to) return false;
  // Most logs that were written at the same time are of different launches, which shows without parsing them.
  if (part.startsWithLaunch && !log.mayHaveLaunchAt(from)) return false;
  const [own, other] = [between(log, from, to), between(part, from, to)];
  const keys = new Set(own.map(({ key }) => key));
  const shared = new Set(other.flatMap(({ key }) => (keys.has(key) ? key : [])));
  const isWithin = (lines: Line[]): boolean =>
    lines.every(({ key, time }) => shared.has(key) || time === from || time === to);
  if (shared.size > 0) return isWithin(own) || isWithin(other);
  // A scrap with no line that we read adds nothing.
  return (
    between(part, 0, Number.POSITIVE_INFINITY).length === 0 &&
    part.lastAt <= log.lastAt &&
    isWithin(own) &&
    !differ(sessionInName(log.path), sessionInName(part.path))
  );
}

/** Whether `part` goes on just where `log` stops. */
function follows(log: Log, part: Log): boolean {
  if (part.startsWithLaunch || part.lastAt < log.lastAt || differ(sessionInName(log.path), sessionInName(part.path)))
    return false;
  const end = log.lastLaunch;
  const launchAt = part.lines.findIndex(isLaunch);
  const start = part.lines.slice(0, launchAt < 0 ? undefined : launchAt);
  const [from, to] = [part.firstAt + 1, log.lastAt - 1];
  if (between(log, from, to).length + between(part, from, to).length > 0) return false;
  if (end.hasExit && start.length > 0) return false;
  const matches = (lines: Line[], pattern: RegExp): RegExpExecArray[] =>
    lines.flatMap(({ message }) => [pattern.exec(message)].filter((each) => each !== null));
  const [before, after] = [end.lastTurn, matches(start, TURN)[0]?.[1]];
  if (before && after) return Number(after) === Number(before) + 1;
  if (after && after !== "1" && end.hasStart) return false;
  return part.firstAt - log.lastAt <= NO_GAP_MS || matches(start, AGENT_ID).some(([id]) => end.agents.has(id));
}
