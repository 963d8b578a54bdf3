/** From a target's samples to the report of `why`. */

import { CARRIED } from "../../profile/profile.js";
import type { Profiles } from "../../profile/profiles.js";
import { formatUsd, shortId } from "../../report/format.js";
import { type Frame, type FrameKind, frameOf } from "../../report/frames.js";
import { NO_KEY } from "../../report/group-keys.js";
import type { Cost, WhyLevel, WhyList, WhyReport, WhyRow } from "../../report/why.js";
import { type Inputs, whyCommand } from "../../report/why-command.js";
import { getOrAdd } from "../../util/collections.js";
import { UserError } from "../../util/errors.js";
import { totalsOf } from "../cost/summary.js";
import { costOf, type Sample } from "../samples/sample.js";
import { Sampler } from "../samples/samples.js";
import { Tree } from "../samples/tree.js";
import { groupsOf } from "../sums/groups.js";
import { overviewOf, type ScopeOptions, scopeOf } from "../sums/overview.js";
import { tidy } from "../sums/spend.js";
import { List } from "./lists.js";
import { closest, type Match, matchesOf, namedFrames, RANK, type Typed, wordFor } from "./targets.js";

/** By the target's kind, the most telling first. */
const LEVELS: Partial<Record<FrameKind, WhyLevel[]>> = {
  day: ["session", "cause", "place"],
  session: ["cause", "thread", "place"],
  thread: ["cause", "session", "place"],
  cause: ["part", "session", "place"],
  tool: ["place", "item", "session"],
  part: ["place", "session"],
  program: ["place", "item", "session"],
  command: ["item", "session"],
  folder: ["item", "session"],
  file: ["way", "session"],
  skill: ["way", "session"],
};
const OF_EVERYTHING: WhyLevel[] = ["cause", "session", "day"];
const [ROWS, ROWS_BELOW, CANDIDATES] = [5, 3, 10];
const NONE = Number.POSITIVE_INFINITY;

export interface ExplainOptions extends ScopeOptions {
  /** A day or a session, which `profiles` has been cut to. Null for everything. Or else a name to look for. */
  target: Frame | Typed | null;
  all: boolean;
  /** Of the commands in the report. Null for none. */
  inputs: Inputs | null;
}

class Subject extends Tree {
  readonly lists: List[];
  rank: number = RANK.mention;
  isCarried = false;

  constructor(readonly subject: Frame | null) {
    super();
    this.lists = ((subject && LEVELS[subject.kind]) ?? OF_EVERYTHING).map((level) => new List(level));
  }

  take(sample: Sample): void {
    this.add(sample, []);
    this.isCarried ||= CARRIED.some((cause) => cause === sample.stack.frames[0]?.name);
    for (const list of this.lists) list.add(sample);
  }
}

export function explain(profiles: Profiles, options: ExplainOptions): Omit<WhyReport, "session"> {
  const { target, calendar, all } = options;
  const typed = target && "path" in target ? target : null;
  const sampler = new Sampler(profiles.prices, calendar);
  const whole = new Subject(typed ? null : (target as Frame | null));
  const subjects = new Map<string, Subject>();
  const seen = new Map<string, { frame: Frame; matches: Match[] }>();
  for (const closed of profiles.sessions)
    for (const sample of sampler.of(closed)) {
      if (!typed) whole.take(sample);
      const taking = new Set<Subject>();
      for (const frame of namedFrames(sample)) {
        const { matches } = getOrAdd(seen, frame.key, () => ({ frame, matches: typed ? matchesOf(typed, frame) : [] }));
        for (const { subject, rank } of matches) {
          const own = getOrAdd(subjects, subject.key, () => new Subject(subject));
          own.rank = Math.min(own.rank, rank);
          taking.add(own);
        }
      }
      for (const subject of taking) subject.take(sample);
    }

  const commandFor = commandsAmong(
    [...seen.values()].map(({ frame }) => frame),
    options.inputs,
  );
  const chosen = typed ? choose(typed, subjects, commandFor, () => activeSkills(profiles, options)) : whole;
  const { subject } = chosen;
  const picked = subject ? [subject.kind] : [];
  const rowOptions = { picked, most: all ? NONE : ROWS, mostBelow: all ? NONE : ROWS_BELOW, commandFor };
  const telling = chosen.lists.filter(
    (list) => list.divides() || (typed && list.by === "session" && profiles.sessions.length > 1),
  );
  const lists = (telling.length > 0 ? telling : chosen.lists.slice(0, 1)).map(
    (list): WhyList => ({ by: list.by, rows: list.rows(rowOptions) }),
  );
  const sums = totalsOf(profiles);
  const { totals, warnings } = overviewOf(profiles, sums);
  const isOfOneKind = typed !== null && subject?.kind !== "thread" && subject?.kind !== "cause";
  const isCarried = isOfOneKind && chosen.isCarried;
  const mentions = subject?.kind === "file" && [...subjects.values()].find((each) => each.subject?.kind === "command");
  const active = subject?.kind === "skill" && activeSkills(profiles, options).get(subject.name);
  const own = tidyCost(chosen, picked);
  return {
    schemaVersion: 1,
    scope: scopeOf(profiles, sums, options),
    target: subject && { kind: subject.kind, name: subject.name },
    ...(typed
      ? { ...own, costIsFloor: own.costIsFloor || (isCarried && sampler.sessionsWithoutItems > 0) }
      : { costUsd: totals.costUsd, isEstimate: totals.basis === "estimated", costIsFloor: totals.costIsFloor }),
    count: isOfOneKind && chosen.count > 0 ? chosen.count : null,
    carried: isCarried ? { addedTokens: chosen.addedTokens, billedTokens: Math.round(chosen.tokens) } : null,
    ...(lists[0] as WhyList),
    also: lists.slice(1),
    next: nextSteps(lists),
    commands: mentions ? tidyCost(mentions, ["command"]) : null,
    whileActive: active || null,
    totals,
    warnings: [...warnings, ...sampler.warnings()],
  };
}

function tidyCost(sum: Tree, picked: FrameKind[]): Cost {
  const cost = costOf(sum, picked);
  // A skill that only events name has no samples.
  return { ...cost, costUsd: sum.tokens === 0 && sum.usd === 0 ? null : cost.costUsd && tidy(cost.costUsd) };
}

function activeSkills(profiles: Profiles, { calendar }: ScopeOptions): Map<string, WhyReport["whileActive"]> {
  const groups = groupsOf(profiles, "skill", calendar);
  return new Map(groups.map(({ key, requests, costUsd, basis }) => [key, { requests, costUsd, basis }]));
}

function commandsAmong(frames: Frame[], inputs: Inputs | null): (frame: Frame) => string | null {
  return (frame) => {
    const { kind, name } = frame;
    if (!inputs || name === NO_KEY) return null;
    if (kind === "session") return whyCommand(inputs, shortId(name), { session: undefined });
    const word = kind === "day" ? name : wordFor(frame, frames);
    return word && whyCommand(inputs, word);
  };
}

function choose(
  typed: Typed,
  subjects: Map<string, Subject>,
  commandFor: (frame: Frame) => string | null,
  skills: () => Map<string, unknown>,
): Subject {
  const matches = [...subjects.values()].flatMap(({ subject, rank }) => (subject ? { subject, rank } : []));
  const found = closest(matches).map(({ key }) => subjects.get(key) as Subject);
  const [only, ...others] = found.sort((a, b) => b.usd - a.usd);
  if (only && others.length === 0) return only;
  if (only) {
    const candidates = found.slice(0, CANDIDATES).map((each) => {
      const frame = each.subject as Frame;
      const { costUsd, isEstimate } = costOf(each, [frame.kind]);
      const about = `${frame.kind}, ${formatUsd(costUsd, isEstimate ? "estimated" : null)}`;
      return `${commandFor(frame) ?? frame.key}  # ${about}`;
    });
    throw ambiguous(typed.name, candidates, found.length);
  }
  if ((typed.kind ?? "skill") === "skill" && skills().has(typed.name)) return new Subject(frameOf("skill", typed.name));
  throw new UserError(
    `${typed.name}: no ${typed.kind ?? "session, day, tool, program, file or skill"} of that name cost anything in these inputs. The target comes first, and the paths to read after it. For the costliest targets, run: ccunseen why all [PATHS]`,
  );
}

export function ambiguous(typed: string, candidates: string[], count: number): UserError {
  const more = count > candidates.length ? [`and ${count - candidates.length} more`] : [];
  return new UserError(`${typed} can mean ${count} things. Choose one:`, [...candidates, ...more]);
}

/** The costliest row of each of the first two lists that leads to something a user can change. */
function nextSteps(lists: WhyList[]): WhyReport["next"] {
  const steps = lists.flatMap(({ rows }) => {
    const finest = rows
      .flatMap((row): WhyRow[] => row.rows ?? [row])
      .filter(({ kind, command }) => command && kind !== "part" && kind !== "thread");
    // A tool's calls and its results are rows of two causes.
    const usdOf = ({ command }: WhyRow): number =>
      finest.reduce((usd, row) => usd + (row.command === command ? (row.costUsd ?? 0) : 0), 0);
    const [best] = finest.toSorted((a, b) => usdOf(b) - usdOf(a));
    return best?.command ? [{ label: `The costliest ${best.kind}`, command: best.command }] : [];
  });
  return [...new Map(steps.map((step) => [step.command, step])).values()].slice(0, 2);
}
