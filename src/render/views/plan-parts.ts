/** The plan in words, for the first screen and for `plan`. */

import { formatCount, formatPercent, formatRoughUsd, formatWindow, listOf, plural } from "../../report/format.js";
import type { Lever, LeverValue, Plan, PlanChange, Saving } from "../../report/plan.js";
import type { Report } from "../../report/report.js";
import { quoted } from "../../report/why-command.js";
import { type Advice, type Block, tableOf, text } from "../document.js";
import { adviceBlocks } from "./advice.js";
import { noteBlock, type ViewOptions } from "./parts.js";

const lifetime = (value: string): string => (value === "1h" ? "an hour" : "five minutes");

/** What to do, and the same as a thing that is in force. */
const WORDS: Record<Lever, (value: string) => [todo: string, state: string]> = {
  "compact-window": (value) => [
    `Limit the context to ${formatWindow(value)} tokens`,
    `a ${formatWindow(value)} context limit`,
  ],
  "cache-lifetime": (value) => [`Keep the cache for ${lifetime(value)}`, `a cache of ${lifetime(value)}`],
  "subagent-cache-lifetime": (value) => [
    `Keep subagents' cache for ${lifetime(value)}`,
    `a subagents' cache of ${lifetime(value)}`,
  ],
  "subagent-model": (value) => [`Run subagents on ${value}`, `subagents on ${value}`],
  "forced-subagent-model": (value) => [`Run all subagents on ${value}`, `all subagents on ${value}`],
  model: (value) => [`Use ${value} as the main model`, `${value} as the main model`],
  summaries: (value) => [`Turn subagents' progress summaries ${value}`, `summaries ${value}`],
  suggestions: (value) => [`Turn prompt suggestions ${value}`, `suggestions ${value}`],
};
/** Below this share of the cost, what today's settings save is not worth a line. */
const LEAST_SHARE_STATED = 0.005;

export const stateOf = ({ lever, value }: LeverValue): string => WORDS[lever](value)[1];
export const todoOf = ({ lever, value }: LeverValue): string => WORDS[lever](value)[0];

/** Without the braces around the file. */
export function settingsLines(settings: object): string[] {
  return JSON.stringify(settings, null, 2)
    .split("\n")
    .slice(1, -1)
    .map((line) => line.slice(2));
}

/** Empty where both ends read the same. */
function rangeOf({ low, high }: Saving, sign = 1, beside = [low, high]): string {
  const [from, to] = (sign > 0 ? [low, high] : [-high, -low]).map((usd) => formatRoughUsd(usd, null, beside));
  return from === to ? "" : `${from} to ${to}`;
}

export function savingSentence({ saving, share, changes }: Plan): string {
  if (!saving) return "These inputs cannot show what that would have saved.";
  if (changes.length === 0) return "No change of settings would have saved much.";
  const known = changes.filter(({ savingUsd }) => savingUsd !== null).length;
  const subject = known === 1 ? "One setting" : `${formatCount(known)} settings together`;
  if (isNothing(saving)) return `${subject} would have changed nothing in these sessions.`;
  return `${subject} would have ${savedWords(saving, share)}.`;
}

export function isNothing({ low, high }: Saving): boolean {
  return low === 0 && high === 0;
}

function savedAmount({ usd }: Saving): string {
  return usd < 0 ? `cost about ${formatRoughUsd(-usd)} more` : `saved about ${formatRoughUsd(usd)}`;
}

/** Such as "saved about $596 ($569 to $610), or 49%". */
export function savedWords(saving: Saving, share: number | null = null): string {
  if (isNothing(saving)) return "saved nothing";
  const sign = saving.usd < 0 ? -1 : 1;
  const range = rangeOf(saving, sign, [saving.usd]);
  return `${savedAmount(saving)}${range && ` (${range})`}${share === null || Math.abs(share) < 0.005 ? "" : `, or ${formatPercent(share * sign)}`}`;
}

/** One line. */
export function savedLine({ saved }: Report): Block[] {
  if (!saved) return [];
  const { since, sessions, saving, notInEffect } = saved;
  const [day, more] = [since.slice(0, 10), "See ccunseen savings"];
  if (!saving || isNothing(saving)) {
    if (notInEffect) return [text(`Your change of ${notInEffect.slice(0, 10)} is not in effect. ${more}`, "warn")];
    return noteBlock([
      `Your change of ${day}: ${sessions === 0 ? "no session since." : `no saving shows yet. ${more}`}`,
    ]);
  }
  const amount = savedAmount(saving);
  if (notInEffect) return [text(`Your changes ${amount}, but one is not in effect. ${more}`, "warn")];
  return [text(`Since ${day}, your changes ${amount}. ${more}`, saving.usd > 0 ? "good" : "warn")];
}

export function alreadySaved({ alreadySavedUsd: usd, costUsd, today }: Plan): Block[] {
  if (!usd || Math.abs(usd) < (costUsd ?? 0) * LEAST_SHARE_STATED) return [];
  // What every session had anyway saves nothing.
  const states = today.levers
    .filter(({ savingUsd }) => savingUsd !== 0)
    .map((each) => (each.lever === "summaries" && each.value === "on" ? "cheaper summaries" : stateOf(each)));
  const amount = `about ${formatRoughUsd(Math.abs(usd))} ${usd < 0 ? "more" : "less"}`;
  return [
    text(
      `With what you have today (${listOf(states)}), the same work would cost ${amount}. The plan starts from there.`,
    ),
  ];
}

function compactionsOf({ compactions, steps }: Plan): string[] {
  if (!compactions) return [];
  if (compactions < 0) return [`${plural(-compactions, "fewer compaction")}.`];
  return [`${plural(compactions, "more compaction")}, in ${plural(steps, "request")}.`];
}

export function changeBlocks(plan: Plan): Block[] {
  const itemOf = (change: PlanChange): Advice => ({
    message: `${todoOf(change)}.`,
    settings: settingsLines(change.settings),
    evidence: change.lever === "compact-window" ? compactionsOf(plan) : [],
    advice: change.tradeOff,
    saving: formatRoughUsd(change.savingUsd, "estimated", [plan.saving?.usd ?? 0]),
  });
  return plan.changes.length > 0
    ? [{ kind: "advice", title: "Put in settings.json", items: plan.changes.map(itemOf) }]
    : [];
}

/** With the paths, since they decide whose settings change. */
export function commandBlocks({ command, changes }: Plan, { inputs }: ViewOptions): Block[] {
  if (!command) return [];
  const [label, paths] = [`To set ${changes.length === 1 ? "it" : "them"}:`, inputs?.paths ?? []];
  return [{ kind: "command", label, command: [command, ...paths.map((path) => quoted(path))].join(" ") }];
}

export function limitNote({ limitShare, changes }: Plan): string[] {
  if (!limitShare || changes.length === 0 || (limitShare.low === 0 && limitShare.high === 0)) return [];
  const { low, high } = limitShare;
  const [from, to] = [low, high].map((share) => formatPercent(Math.abs(share)));
  const between = from === to ? `about ${from}` : low < 0 ? `${to} to ${from}` : `${from} to ${to}`;
  const effect =
    low < 0 && high > 0
      ? `it may not help: your usage could be ${from} higher, or ${to} lower`
      : `your usage would be ${between} ${low < 0 ? "higher" : "lower"}`;
  return [`On Pro or Max, ${effect}. That is an estimate: how usage is counted is not published.`];
}

export function sampleNote({ sample }: Plan): string[] {
  if (!sample) return [];
  return [
    `This is from ${formatCount(sample.sessions)} of ${plural(sample.of, "session")}, drawn by cost, so the range is wider.`,
  ];
}

/** Of the windows below today's that make a difference. */
export function curveBlocks({ curves, changes, today }: Plan, { charts }: ViewOptions): Block[] {
  const isChosen = (value: string): boolean =>
    changes.some((each) => each.lever === "compact-window" && each.value === value);
  const all = curves.find(({ lever }) => lever === "compact-window")?.points ?? [];
  const current = Number(
    today.levers.find(({ lever }) => lever === "compact-window")?.value ?? Number.POSITIVE_INFINITY,
  );
  const points = all
    .map((point) => ({ ...point, isChosen: isChosen(point.value) }))
    .filter(({ value, saving, isChosen }) => isChosen || (saving.usd !== 0 && Number(value) < current));
  if (points.every(({ saving }) => saving.usd === 0)) return [];
  if (charts)
    return [{ kind: "chart", title: "What each context limit alone saves", chart: { type: "windows", points } }];
  const amounts = points.map(({ saving }) => saving.usd);
  const chosen = points.find((point) => point.isChosen);
  const isPassedOver =
    chosen &&
    points.some(({ value, saving }) => Number(value) < Number(chosen.value) && saving.usd > chosen.saving.usd);
  return [
    tableOf(
      points,
      [
        {
          title: "Context limit",
          holds: "text",
          cell: (point) => formatWindow(point.value) + (point.isChosen ? " (plan)" : ""),
        },
        { title: "More compactions", cell: ({ compactions }) => formatCount(compactions) },
        { title: "Range", spare: 1, cell: ({ saving }) => rangeOf(saving, 1, amounts) },
        { title: "Saves", cell: ({ saving }) => formatRoughUsd(saving.usd, "estimated", amounts) },
      ],
      ({ saving, isChosen }) => ({ bar: Math.max(0, saving.usd), tone: isChosen ? "strong" : "plain" }),
    ),
    ...noteBlock(isPassedOver ? ["A smaller limit can save more, but each compaction can harm the work."] : []),
  ];
}

/** The plan within another report. Beside it, only a habit of its size is worth the first screen. */
export function planBlocks(report: Report, options: ViewOptions, most?: number): Block[] {
  const { plan } = report;
  if (!plan?.changes.length)
    return [...(plan ? alreadySaved(plan) : []), ...adviceBlocks(report, options, { title: "What to change", most })];
  const leastUsd = (plan.saving?.usd ?? 0) / 2;
  return [
    ...alreadySaved(plan),
    text(savingSentence(plan), "strong"),
    ...noteBlock([...limitNote(plan), ...sampleNote(plan), ...plan.missing]),
    ...(options.charts ? curveBlocks(plan, options) : []),
    ...changeBlocks(plan),
    ...commandBlocks(plan, options),
    ...noteBlock(["For other choices and for habits: ccunseen plan"]),
    ...adviceBlocks(report, options, { title: "Habits, on top of that", most, leastUsd, isQuiet: true }),
  ];
}
