/** From a target's samples to the report of `why`. */

import type { Warning } from "../../facts/warnings.js";
import type { Profiles } from "../../profile/profiles.js";
import { formatCost } from "../../report/format.js";
import { type Frame, type FrameKind, frameOf } from "../../report/frames.js";
import type { Cost, WhyLevel, WhyList, WhyReport } from "../../report/why.js";
import type { Inputs } from "../../report/why-command.js";
import { getOrAdd } from "../../util/collections.js";
import { UserError } from "../../util/errors.js";
import { totalsOf } from "../cost/summary.js";
import { costOf, MARK, type Sample } from "../samples/sample.js";
import { Sampler } from "../samples/samples.js";
import { Tree } from "../samples/tree.js";
import { groupsOf } from "../sums/groups.js";
import { overviewOf, type ScopeOptions, scopeOf } from "../sums/overview.js";
import { tidy } from "../sums/spend.js";
import { List } from "./lists.js";
import { commandsFor, nextSteps } from "./next.js";
import { closest, type Match, matchesOf, namedFrames, RANK, type Typed } from "./targets.js";

/** By the target's kind, the most telling first. */
const LEVELS: Partial<Record<FrameKind, WhyLevel[]>> = {
  day: ["session", "cause", "place"],
  session: ["cause", "thread", "place"],
  thread: ["cause", "session", "place"],
  cause: ["part", "session", "place"],
  tool: ["place", "item", "session"],
  part: ["place", "session"],
  program: ["use", "item", "session"],
  command: ["item", "session"],
  item: ["item", "session"],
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
  isRedacted: boolean;
  /** Of the commands in the report. Null for none. */
  inputs: Inputs | null;
}

class Subject extends Tree {
  readonly lists: List[];
  rank: number = RANK.mention;

  constructor(readonly subject: Frame | null) {
    super();
    this.lists = ((subject && LEVELS[subject.kind]) ?? OF_EVERYTHING).map((level) => new List(level));
  }

  take(sample: Sample): void {
    this.add(sample, []);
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
      if (typed) whole.add(sample, []);
      else whole.take(sample);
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

  const frames = [...seen.values()].map(({ frame }) => frame);
  const chosen = typed
    ? (choose(typed, subjects, frames, options) ?? skillOrRefusal(typed, profiles, options, sampler.warnings()))
    : whole;
  const { subject } = chosen;
  const picked = subject ? [subject.kind] : [];
  const commandFor = commandsFor(typed && subject, frames, options.inputs);
  const rowOptions = {
    picked,
    around: whole.marks,
    most: all ? NONE : ROWS,
    mostBelow: all ? NONE : ROWS_BELOW,
    commandFor,
  };
  const telling = chosen.lists.filter(
    (list) => list.divides() || (typed && list.by === "session" && profiles.sessions.length > 1),
  );
  const made = (telling.length > 0 ? telling : chosen.lists.slice(0, 1)).map(
    (list): WhyList => ({ by: list.by, rows: list.rows(rowOptions) }),
  );
  // A program without subcommands has the same rows twice.
  const costsOf = ({ rows }: WhyList): string => rows.map(({ costUsd }) => costUsd).join();
  const lists = made.filter(
    (list, place) => list.by !== "item" || !made.slice(0, place).map(costsOf).includes(costsOf(list)),
  );
  const sums = totalsOf(profiles);
  const { totals, warnings } = overviewOf(profiles, sums);
  const isOfOneKind = typed !== null && subject?.kind !== "thread" && subject?.kind !== "cause";
  const isCarried = isOfOneKind && (chosen.marks & MARK.isCarried) > 0;
  const mentions = subject?.kind === "file" && [...subjects.values()].find((each) => each.subject?.kind === "command");
  const active = subject?.kind === "skill" && activeSkills(profiles, options).get(subject.name);
  const sessions = chosen.lists.find(({ by }) => by === "session")?.tree.branches().length;
  return {
    schemaVersion: 1,
    scope: scopeOf(profiles, sums, options),
    target: subject && { kind: subject.kind, name: subject.name },
    ...(typed
      ? tidyCost(chosen, picked, whole.marks)
      : {
          costUsd: totals.costUsd,
          isEstimate: totals.basis === "estimated" && !totals.costIsFloor,
          costIsFloor: totals.costIsFloor,
        }),
    sessions: sessions ?? profiles.sessions.length,
    // A skill's call and its text are two items.
    count: isOfOneKind && subject?.kind !== "skill" && chosen.count > 0 ? chosen.count : null,
    carried: isCarried ? { addedTokens: chosen.addedTokens, billedTokens: Math.round(chosen.tokens) } : null,
    ...(lists[0] as WhyList),
    also: lists.slice(1),
    next: nextSteps(lists),
    commands: mentions ? tidyCost(mentions, ["command"], whole.marks) : null,
    whileActive: active || null,
    totals,
    warnings: [...warnings, ...sampler.warnings()],
  };
}

function tidyCost(sum: Tree, picked: FrameKind[], around: number): Cost {
  const cost = costOf(sum, picked, around);
  // A skill that only events name has no samples.
  return { ...cost, costUsd: sum.tokens === 0 && sum.usd === 0 ? null : cost.costUsd && tidy(cost.costUsd) };
}

function activeSkills(profiles: Profiles, { calendar }: ScopeOptions): Map<string, WhyReport["whileActive"]> {
  const groups = groupsOf(profiles, "skill", calendar);
  return new Map(groups.map(({ key, requests, costUsd, basis }) => [key, { requests, costUsd, basis }]));
}

/** Null if nothing has that name. */
function choose(
  typed: Typed,
  subjects: Map<string, Subject>,
  frames: Frame[],
  { inputs }: ExplainOptions,
): Subject | null {
  const matches = [...subjects.values()].flatMap(({ subject, rank }) => (subject ? { subject, rank } : []));
  const found = closest(matches).map(({ key }) => subjects.get(key) as Subject);
  if (found.length <= 1) return found[0] ?? null;
  const commandFor = commandsFor(null, frames, inputs);
  const candidates = found
    .sort((a, b) => b.usd - a.usd)
    .slice(0, CANDIDATES)
    .map((each) => {
      const frame = each.subject as Frame;
      return `${commandFor(frame) ?? frame.key}  # ${frame.kind}, ${formatCost(costOf(each, [frame.kind]))}`;
    });
  throw ambiguous(typed.name, candidates, found.length);
}

/** Requests can name a skill whose text no transcript shows. */
function skillOrRefusal(
  { kind, name }: Typed,
  profiles: Profiles,
  options: ExplainOptions,
  lacking: Warning[],
): Subject {
  if ((kind ?? "skill") === "skill" && activeSkills(profiles, options).has(name))
    return new Subject(frameOf("skill", name));
  const { period, isRedacted } = options;
  const sentences = [
    `${name}: these inputs name no such ${kind ?? "session, tool, program, file or skill"}${period.since === null && period.until === null ? "" : " in this period"}.`,
    lacking.length > 0 &&
      "They may still have it: some sessions have no transcript that shows what filled their context.",
    isRedacted && "--redact hides the names of programs, files and skills.",
    /^\d{4}-\d\d/.test(name) && "For an hour or a month, use the target all with --since and --until.",
    "The target all lists the costliest. Paths to read come after the target.",
  ];
  throw new UserError(sentences.filter(Boolean).join(" "));
}

export function ambiguous(typed: string, candidates: string[], count: number): UserError {
  const more = count > candidates.length ? [`and ${count - candidates.length} more`] : [];
  return new UserError(`${typed} can mean ${count} things. Choose one:`, [...candidates, ...more]);
}
