import { FEWEST_SESSIONS } from "../../report/difference.js";
import {
  capitalised,
  formatCount,
  formatMinute,
  formatPercent,
  formatRoughUsd,
  formatTokens,
  listOf,
  plural,
} from "../../report/format.js";
import type { Lever } from "../../report/plan.js";
import type { RuleCount, RuleReport, SavedChange, SavedLever, Savings, StartupGrowth } from "../../report/savings.js";
import { type Block, type Document, type Row, table, text } from "../document.js";
import { FLOOR, legendFor, noteBlock, periodLine, readLine } from "./parts.js";
import { savedWords, stateOf } from "./plan-parts.js";

const MOST_STARTUPS = 3;
const NO_AGENT = "No subagent has run that it would move.";
const WHY_UNSEEN: Record<Lever, string> = {
  "compact-window": "No session has grown that large.",
  "cache-lifetime": "No session shows the cache's lifetime.",
  "subagent-cache-lifetime": "No subagent has written to its cache.",
  "subagent-model": NO_AGENT,
  "forced-subagent-model": NO_AGENT,
  model: "No session shows its main model.",
  summaries: "No subagent has run for long enough in a session whose whole cost is known.",
  suggestions: "These sessions do not show such requests. ccunseen run -- claude does.",
};
const VERDICTS = { lower: "fewer", higher: "more", unclear: "could be chance" };

export function savingsView(report: Savings): Document {
  const { scope, changes, noticed, startups, notes } = report;
  const body: Block[] = [
    text(leadOf(report), "strong"),
    ...changes.filter(({ undoneAt, sessions }) => undoneAt === null || sessions > 0).flatMap(changeBlocks),
    ...noticed.flatMap(noticedBlocks),
    ...(startups.length > 0 ? [{ kind: "heading", text: "Also in these sessions" } as const] : []),
    ...startups.slice(0, MOST_STARTUPS).map(startupBlock),
    ...noteBlock(
      startups.length > MOST_STARTUPS
        ? [`${plural(startups.length - MOST_STARTUPS, "more start-up")} grew: see --format json.`]
        : [],
    ),
    ...noteBlock(notes),
  ];
  return {
    title: "Claude Code savings",
    blocks: [
      {
        kind: "heading",
        text: `Savings in ${plural(scope.sessions, "session")}`,
        detail: [[...periodLine(scope), readLine(scope)].join(" · ")],
      },
      ...body,
      { kind: "notes", lines: [[...methodNote(report), ...legendFor(body)].join(" ")] },
    ],
    statedWarnings: [FLOOR],
  };
}

function leadOf({ saved, changes }: Savings): string {
  if (saved?.saving) return `Since ${saved.since.slice(0, 10)}, your changes have ${savedWords(saved.saving)}.`;
  if (saved) return "It is too early to say what your changes have saved.";
  if (changes.some(({ rules, undoneAt }) => rules.length > 0 && undoneAt === null))
    return "A rule's saving cannot be measured, so this counts how often Claude broke it.";
  return "You have applied no change, or have undone it. ccunseen plan shows what is worth changing.";
}

function changeBlocks(change: SavedChange): Block[] {
  const { time, undoneAt, file, levers, rules, sessions } = change;
  const what = levers.length > 0 ? listOf(levers.map(stateOf)) : `${plural(rules.length, "rule")} in ${file}`;
  const heading: Block = {
    kind: "heading",
    text: `${formatMinute(time)}: ${what}${undoneAt ? `, undone on ${undoneAt.slice(0, 10)}` : ""}`,
  };
  if (levers.length === 0) return [heading, ...ruleBlocks(change)];
  if (sessions === 0)
    return [
      heading,
      text(`No session in this report started after it.${predictedOf(change)}`),
      ...levers.flatMap(({ reason }) => (reason ? text(reason, "warn") : [])),
    ];
  return [
    heading,
    text(outcomeOf(change)),
    ...levers.flatMap((lever) => leverBlocks(lever, change)),
    ...riskTable(change),
  ];
}

function predictedOf({ predictedShare: share }: SavedChange): string {
  return !share ? "" : ` The plan predicted ${formatPercent(Math.abs(share))} ${share < 0 ? "more" : "less"} cost.`;
}

function outcomeOf(change: SavedChange): string {
  const { sessions, costUsd, inEffect, saving, share } = change;
  const spent = `${plural(sessions, "session")} since${costUsd === null ? "" : `, for about ${formatRoughUsd(costUsd)}`}.`;
  const predicted = predictedOf(change);
  const it = change.undoneAt ? "It was" : "It is";
  if (inEffect === false) return `${spent} ${it} not in effect, so it saved nothing.`;
  if (inEffect === null) return `${spent} None shows whether it took effect.${predicted}`;
  const state = `${it} ${change.levers.some((lever) => lever.inEffect === false) ? "partly " : ""}in effect`;
  if (!saving) return `${spent} ${state}, but the saving is unknown: nothing shows what it replaced.`;
  return `${spent} ${state}, and ${savedWords(saving, share)}.${predicted}`;
}

function leverBlocks(lever: SavedLever, { levers }: SavedChange): Block[] {
  const { inEffect, sessionsWithout, sessionsThatHadIt, reason } = lever;
  const said = [
    sessionsWithout > 0 && `${plural(sessionsWithout, "session")} ran without it.`,
    reason ?? (inEffect === null && WHY_UNSEEN[lever.lever]),
    sessionsThatHadIt > 0 && `${plural(sessionsThatHadIt, "session")} saved nothing, since the project had it before.`,
  ].filter((sentence) => sentence !== false);
  const name = levers.length > 1 ? `${capitalised(stateOf(lever))}: ` : "";
  return said.length > 0 ? [text(name + said.join(" "), reason ? "warn" : "dim")] : [];
}

function riskTable({ compactions, reread, requestsPerPrompt: rate }: SavedChange): Block[] {
  const rows: (Row | null)[] = [
    compactions && {
      cells: ["Compactions", `~${formatCount(compactions.without)}`, formatCount(compactions.with), ""],
    },
    reread && { cells: ["Tokens read again after each", "", formatTokens(reread.tokens / reread.compactions), ""] },
    rate && {
      cells: [
        "Requests per prompt",
        rate.before.toFixed(1),
        rate.after.toFixed(1),
        rate.low === null ? "too few sessions" : VERDICTS[rate.verdict],
      ],
      tone: rate.verdict === "higher" ? "warn" : "plain",
    },
  ];
  const shown = rows.filter((row) => row !== null);
  return shown.length > 0 ? [table(["What could get worse", "Without", "With", ""], shown)] : [];
}

function ruleBlocks({ rules, sessions, uncountedSessions, inEffect }: SavedChange): Block[] {
  const said = [
    inEffect === false && "The block is no longer in the file.",
    sessions === 0
      ? "No session of this project in this report started after it."
      : `${plural(sessions, "session")} of this project since.`,
    uncountedSessions > 0 && `The transcripts of ${formatCount(uncountedSessions)} are gone, so those are not counted.`,
    rules.some(({ verdict, since }) => verdict === null && since.sessions > 0) &&
      `To tell a change from chance, a rule must come up in ${FEWEST_SESSIONS} sessions on each side.`,
  ].filter((sentence) => sentence !== false);
  const lead = text(said.join(" "), inEffect === false ? "warn" : "plain");
  return sessions > uncountedSessions ? [lead, { kind: "list", lines: rules.map(ruleLine) }] : [lead];
}

function ruleLine({ counts, before, since, verdict }: RuleReport): string {
  const countOf = ({ cases, calls, sessions }: RuleCount): string =>
    `${formatCount(cases)}${calls === null ? "" : ` of ${plural(calls, "call")}`} in ${plural(sessions, "session")}`;
  const start = `${counts.replaceAll("`", "")}: ${countOf(before)} before`;
  if (since.sessions === 0) return `${start}. It has not come up since.`;
  return `${start}, ${countOf(since)} since. ${verdict === null ? "Too few sessions to tell" : `That ${verdict === "unclear" ? "" : "is "}${VERDICTS[verdict]}`}.`;
}

function noticedBlocks(change: SavedChange): Block[] {
  const { time, levers, sessions, saving, share } = change;
  const [now, was] = [levers.map(stateOf), levers.map((each) => stateOf({ ...each, value: each.before ?? "" }))];
  const saved = saving ? ` That ${savedWords(saving, share)}.` : "";
  return [
    { kind: "heading", text: `${formatMinute(time)}: ${listOf(now)}, not set by ccunseen` },
    text(`Sessions before had ${listOf(was)}. ${plural(sessions, "session")} since.${saved}`),
    ...(change.compactions || change.requestsPerPrompt?.verdict === "higher" ? riskTable(change) : []),
  ];
}

function startupBlock({
  project,
  time,
  sessions,
  beforeTokens,
  afterTokens,
  costUsd,
  newVersion,
}: StartupGrowth): Block {
  return text(
    `Since ${time.slice(0, 10)}, sessions${project === null ? "" : ` in ${project}`} start with ${formatTokens(afterTokens)} tokens, up from ${formatTokens(beforeTokens)}. That cost about ${formatRoughUsd(costUsd)} in ${plural(sessions, "session")}.${newVersion ? ` Claude Code ${newVersion} came at the same time.` : ""} ccunseen context shows what those tokens are.`,
    "warn",
  );
}

function methodNote({ changes, noticed, reread }: Savings): string[] {
  return [
    [...changes, ...noticed].some(({ inEffect }) => inEffect) &&
      "A saving is an estimate at API prices, from a replay of the same sessions without the change. Requests per prompt are held against the sessions before it.",
    reread &&
      `After a compaction (when Claude Code shortens a full context), Claude read about ${formatCount(reread.tokens / reread.compactions)} tokens of files again, as a mean of ${formatCount(reread.compactions)}.`,
  ].filter((note) => typeof note === "string");
}
