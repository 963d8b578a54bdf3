/** The plan: a few changes, and what they save together. */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { isChosen, modelNamed } from "../../claude/model-names.js";
import type { PriceTable } from "../../claude/prices.js";
import { type Settings, settingsOf } from "../../claude/settings.js";
import { formatCount, formatUsd, listOf, plural } from "../../report/format.js";
import type { Assumptions, Curve, Lever, LeverValue, Plan, PlanChange, PlanOption } from "../../report/plan.js";
import type { Account } from "../../report/report.js";
import { quoted } from "../../report/why-command.js";
import { sum } from "../../util/collections.js";
import { type Changes, USUAL } from "../replay/changes.js";
import { takesSubagentModel } from "../replay/terms.js";
import type { Lane } from "../replay/work.js";
import { tidy } from "../sums/spend.js";
import { chosenStages, type Stage, stagesAfter, stagesOf } from "./choose.js";
import { hasSteps, LEVERS, type Situation, WINDOWS } from "./levers.js";
import { NO_PAST, type Past, usualReread } from "./past.js";
import { type ReplayedSession, Replays } from "./replays.js";
import { type Setup, todayOf } from "./today.js";

export interface PlanChoices {
  /** Of the Claude folder that holds the inputs. */
  settings?: Settings | undefined;
  /** What the journal of changes tells of that folder. */
  past?: Past | undefined;
  /** Every session is the user's own, also one that only events show. */
  areAllOwn?: boolean | undefined;
  /** In place of the changes that the plan would choose. */
  tried?: LeverValue[] | undefined;
  assumed?: Partial<Assumptions> | undefined;
  /** Leaves out the curves, for a screen that has none. */
  isShort?: boolean | undefined;
}

export interface PlanInputs {
  sessions: ReplayedSession[];
  /** Also of the sessions that were not selected. */
  setups: Setup[];
  totals: Account;
  sample: Plan["sample"];
  /** `all`: what a bare command reads. `part`: a session or a period of the inputs. `team`: a database's sums. */
  reach: "all" | "named" | "part" | "team";
  prices: PriceTable;
}

/** A plan, and what findings need to be priced on top of it. */
export interface Planned {
  plan: Plan;
  stages: Stage[];
  situation: Situation;
  replays: Replays;
}

const CHEAPER_FAMILY: Record<string, string> = { mythos: "opus", fable: "opus", opus: "sonnet" };
const NO_STEPS =
  "These inputs lack each request's size or price, so the window, the cache and the models cannot be replayed. Add the transcripts (in ~/.claude/projects), or use ccunseen run -- claude.";
const OF_A_PART = "This is for the selected sessions alone. A setting holds for all, where it could cost more.";
/** Of the requests. A forked subagent always starts large, and a few are not worth a note. */
const LEAST_SHARE_NOTED = 0.01;
/** With fewer, the published sessions say more about the next compaction than the user's own do. */
const FEWEST_COMPACTIONS = 5;
const EFFORTS = ["low", "medium", "high", "xhigh", "max"];

export function planOf({ sessions, setups, totals, sample, reach, prices }: PlanInputs, options: PlanChoices): Planned {
  const { settings = settingsOf({}), past = NO_PAST, tried } = options;
  const measured = options.assumed?.reread === undefined ? usualReread(past, FEWEST_COMPACTIONS) : undefined;
  const assumptions = { ...USUAL, reread: measured ?? USUAL.reread, ...options.assumed };
  const today = todayOf(setups, settings, past, prices);
  const situation = {
    today,
    works: sessions.map(({ replayer }) => replayer.work),
    hasOthers: sessions.some(({ isOwn }) => !isOwn),
    prices,
  };
  const replays = new Replays(sessions, today.changes, assumptions);
  const { costUsd } = totals;
  const isShown = ({ lever, value }: LeverValue): boolean =>
    costUsd !== null && LEVERS[lever].isShown(value, situation);
  const saved = replays.alreadySavedUsd(today.levers.map(({ changes }) => changes));
  const levers = today.levers.map(({ lever, value, from }, index) => ({
    lever,
    value,
    from,
    savingUsd: saved[index] as number,
  }));
  const alreadySavedUsd = costUsd === null ? null : tidy(sum(saved, (usd) => usd));
  const todayUsd = (costUsd ?? 0) - (alreadySavedUsd ?? 0);
  const stages = tried
    ? stagesOf(tried.filter(isShown), situation, replays)
    : chosenStages(todayUsd, situation, replays);
  const unknown = tried?.filter((change) => !isShown(change)) ?? [];
  const to = stages.at(-1)?.to ?? {};
  const isReplayed = hasSteps(situation);
  const saving = stages.length > 0 || (isReplayed && !tried) ? replays.saving({}, to) : null;
  const changeOf = ({ lever, value }: LeverValue, savingUsd: number | null): PlanChange => ({
    ...{ lever, value, savingUsd },
    ...LEVERS[lever].offer(value, situation),
  });
  const plan: Plan = {
    costUsd,
    alreadySavedUsd,
    saving,
    share: saving && todayUsd > 0 ? tidy(saving.usd / Math.max(todayUsd, replays.todayUsd())) : null,
    compactions: saving && replays.added("compactions", to),
    steps: Math.round(sum(sessions, ({ replayer, weight }) => replayer.work.steps * weight)),
    changes: [
      ...stages.map((stage) => changeOf(stage, stage.savingUsd)),
      ...unknown.map((each) => changeOf(each, null)),
    ],
    command: commandFor([...stages, ...unknown], options, reach),
    curves: isReplayed && !options.isShort ? curvesOf(stages, situation, replays) : [],
    limitShare: isReplayed && saving && !sample ? replays.limitShare(to) : null,
    options: isReplayed && !tried && !options.isShort ? optionsOf(to, totals, situation, replays) : [],
    today: { clientVersion: today.version, levers },
    assumptions,
    rereadIsMeasured: measured !== undefined,
    sample,
    missing: isReplayed
      ? [
          ...missingOf(situation, unknown, replays.added("cramped", to)),
          ...unmovedAgents(stages, situation),
          ...(reach === "part" && stages.length > 0 ? [OF_A_PART] : []),
        ]
      : [sessions.length > 0 ? NO_STEPS : "No requests were found."],
  };
  return { plan, stages, situation, replays };
}

function commandFor(changes: LeverValue[], { tried, assumed }: PlanChoices, reach: PlanInputs["reach"]): string | null {
  if (changes.length === 0 || reach === "team") return null;
  const isSame = reach === "all" && !tried && Object.keys(assumed ?? {}).length === 0;
  const typed = (pair: string): string => (/^[\w=.:/@-]+$/.test(pair) ? pair : quoted(pair));
  return [
    "ccunseen apply",
    ...(isSame ? [] : changes.map(({ lever, value }) => `--try ${typed(`${lever}=${value}`)}`)),
  ].join(" ");
}

function curvesOf(stages: Stage[], situation: Situation, replays: Replays): Curve[] {
  const curveOf = (lever: Lever, values: string[]): Curve => {
    const alone = stagesAfter(
      {},
      values.map((value) => ({ lever, value })),
      situation,
      replays,
    );
    replays.prepare(
      alone.map(({ to }) => to),
      true,
    );
    const points = alone.map(({ value, to }) => ({
      value,
      saving: replays.saving({}, to),
      compactions: replays.added("compactions", to),
    }));
    return { lever, points };
  };
  const chosen = stages.flatMap(({ lever, value }) => (lever === "compact-window" ? Number(value) : []));
  const windows = [...new Set([...WINDOWS, ...chosen])].sort((a, b) => b - a);
  return [curveOf("compact-window", windows.map(String)), curveOf("cache-lifetime", ["5m", "1h"])];
}

function optionsOf(from: Changes, totals: Account, situation: Situation, replays: Replays): PlanOption[] {
  const { today, prices } = situation;
  const id = prices.identify(today.model ?? "");
  const options: PlanOption[] = [];
  const value = CHEAPER_FAMILY[id.family ?? ""];
  const set = today.settings.model && modelNamed(today.settings.model, prices);
  if (value && !(set && prices.identify(set.id).family === value)) {
    const to = { ...from, ...LEVERS.model.changes(value, situation) };
    options.push({ lever: "model", value, saving: replays.saving(from, to), ...LEVERS.model.offer(value, situation) });
  }
  const { effortByModel, mostEffort } = today.settings;
  const levels = [effortByModel[id.canonical] ?? today.effort, mostEffort ?? "max"].map((level) =>
    EFFORTS.indexOf(level ?? ""),
  );
  const effortLevel = EFFORTS[Math.min(...levels) - 1];
  const output = totals.byCause.find(({ cause }) => cause === "output");
  if (effortLevel && output && id.family) {
    const isOld = isAtLeast(today.version, RELEASE.effortPerModel) === false;
    options.push({
      ...{ lever: "effort", value: effortLevel, saving: null, needsVersion: null },
      settings: isOld ? {} : { modelSettings: { [id.canonical]: { effortLevel } } },
      tradeOff: `Claude thinks and checks less, and no replay can tell how much. Writing its replies cost ${formatUsd(output.costUsd, output.basis)}.`,
    });
  }
  return options;
}

function missingOf(situation: Situation, unknown: LeverValue[], cramped: number): string[] {
  const { works } = situation;
  const [leftOut, steps] = [sum(works, (work) => work.leftOut), sum(works, (work) => work.steps)];
  return [
    leftOut > 0 &&
      `${formatCount(leftOut)} of ${formatCount(steps)} requests lack a size or a price, so the saving leaves them out.`,
    cramped > steps * LEAST_SHARE_NOTED &&
      `Left as they were: ${plural(cramped, "request")} of sessions or subagents that start too large for this window.`,
    unknown.length > 0 &&
      `These inputs do not show what ${listOf(unknown.map(({ lever }) => lever))} cost. To see that, use ccunseen run -- claude.`,
  ].filter((note) => note !== false);
}

/** No input shows whether such a subagent named its model, or got it from a setting that we cannot see. */
function unmovedAgents(stages: Stage[], { today, works, prices }: Situation): string[] {
  const stage = stages.find(({ lever }) => lever === "subagent-model");
  const changes = { ...today.changes, ...stage?.to };
  const isLeft = (lane: Lane): boolean =>
    !takesSubagentModel(lane, changes, prices) &&
    takesSubagentModel({ ...lane, inherits: true }, changes, prices) &&
    !isChosen(lane.model, changes.subagentModel, prices);
  return stage && works.some(({ lanes }) => lanes.some(isLeft))
    ? ["Subagents that ran on another model than the main thread are taken to have named it, and stay on it."]
    : [];
}
