/**
 * The settings that a plan can change: what each does to a replay, when it is offered, and how it is set.
 *
 * Most were seen to work in recordings of Claude Code 2.1.358. These follow its documentation alone: `model`,
 * `promptSuggestionEnabled`, `autoCompactEnabled`, a model's own `autoCompactWindow`, ANTHROPIC_MODEL,
 * DISABLE_AUTO_COMPACT, DISABLE_COMPACT and CLAUDE_CODE_AUTO_COMPACT_WINDOW.
 */

import { isAtLeast, RELEASE } from "../../claude/client-version.js";
import { LARGEST_WINDOW, SMALLEST_WINDOW, WINDOW_MARGIN } from "../../claude/compaction.js";
import { FAMILIES, type ModelChoice, modelNamed } from "../../claude/model-names.js";
import type { PriceTable } from "../../claude/prices.js";
import * as names from "../../claude/settings.js";
import { listOf } from "../../report/format.js";
import type { Lever, Offer } from "../../report/plan.js";
import { UserError } from "../../util/errors.js";
import { parseTokens } from "../../util/quantities.js";
import type { Changes } from "../replay/changes.js";
import { takesSubagentModel } from "../replay/terms.js";
import type { Outline, Role } from "../replay/work.js";
import { forcesSubagentModel, LIFETIME_MS, type Today } from "./today.js";

export interface Situation {
  today: Today;
  works: readonly Outline[];
  /** Some sessions may be other people's, who need not have today's settings. */
  hasOthers: boolean;
  prices: PriceTable;
}

interface LeverRule {
  /** The value as reports spell it. `flag` starts an error's message. */
  parse(flag: string, text: string, prices: PriceTable): string;
  changes(value: string, situation: Situation): Changes;
  /** Whether the inputs can show what it does. */
  isShown(value: string, situation: Situation): boolean;
  /** The values that the default plan may choose from. */
  candidates(situation: Situation): string[];
  offer(value: string, situation: Situation): Offer;
}

/** The largest first. */
export const WINDOWS = [700, 500, 400, 300, 250, 200, 150, 130, 100].map((thousands) => thousands * 1000);
/** Above the usual start-up. With less, the client would compact every few steps. */
const LEAST_ROOM = 30_000;
const READERS_MODEL = "haiku";

export function hasSteps({ works }: Pick<Situation, "works">): boolean {
  return works.some(({ steps, leftOut }) => steps > leftOut);
}

function offerOf({ version }: Today, release: string | null, tradeOff: string, keys: object, env: object = {}): Offer {
  const needsVersion = release !== null && isAtLeast(version, release) === false ? release : null;
  return {
    settings: Object.keys(env).length > 0 ? { ...keys, env } : { ...keys },
    tradeOff: needsVersion ? `Update Claude Code first: this needs ${needsVersion} or later. ${tradeOff}` : tradeOff,
    needsVersion,
  };
}

/** Those of the variables that are in force. Each would win over the key. */
function overriding({ settings }: Today, values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).filter(([name]) => settings.variables.includes(name)));
}

function oneOf(spellings: Record<string, RegExp>): LeverRule["parse"] {
  return (flag, text) => {
    const [value] = Object.entries(spellings).find(([, spelling]) => spelling.test(text)) ?? [];
    if (value) return value;
    throw new UserError(`${flag}${text}: Claude Code has no such value. Use ${Object.keys(spellings).join(" or ")}.`);
  };
}

/** The user has given another model than their main one a smaller window of its own. */
function staysSmaller(id: string, window: string, { today, prices }: Situation): boolean {
  const isMain = prices.identify(today.model ?? "").canonical === id;
  return !isMain && (today.settings.windowByModel[id] ?? LARGEST_WINDOW) < Number(window);
}

const compactWindow: LeverRule = {
  parse(flag, text) {
    const tokens = parseTokens(flag.slice(0, -1), text);
    if (tokens >= SMALLEST_WINDOW && tokens <= LARGEST_WINDOW) return `${tokens}`;
    const problem =
      tokens < SMALLEST_WINDOW ? "Claude Code ignores a window under 100k" : "no model has a window over 1M";
    throw new UserError(`${flag}${text}: ${problem} tokens. Give one from 100k to 1M, such as 200k.`);
  },
  changes(value, situation) {
    const own = Object.entries(situation.today.changes.windowByModel ?? {});
    return {
      window: Number(value),
      windowByModel: Object.fromEntries(own.filter(([id]) => staysSmaller(id, value, situation))),
    };
  },
  isShown: (_, situation) => hasSteps(situation),
  candidates({ today, works }) {
    const startups = works.flatMap(({ startup }) => startup ?? []);
    const usual = startups.sort((a, b) => a - b)[(startups.length - 1) >> 1] ?? 0;
    return WINDOWS.filter((window) => window < today.window && window - WINDOW_MARGIN - usual >= LEAST_ROOM).map(
      String,
    );
  },
  offer(value, situation) {
    const { today, works, prices } = situation;
    const { windowByModel, compactionOffBy } = today.settings;
    const key = { autoCompactWindow: Number(value) };
    const isUsed = (id: string): boolean =>
      works.some(({ lanes }) => lanes.some(({ model }) => prices.identify(model ?? "").canonical === id));
    const models = Object.keys(windowByModel)
      .filter((id) => isUsed(id) && !staysSmaller(id, value, situation))
      .map((id) => [id, key]);
    const switches = compactionOffBy.filter((name) => names.COMPACTION_SWITCHES.includes(name));
    const tradeOff =
      Number(value) > today.window
        ? "Claude keeps more of the conversation, and each request pays for reading it."
        : "After each compaction, Claude has only a summary, and may read files again.";
    return offerOf(
      today,
      RELEASE.compactWindowSetting,
      tradeOff,
      {
        ...key,
        ...(switches.length < compactionOffBy.length && { autoCompactEnabled: true }),
        ...(models.length > 0 && { modelSettings: Object.fromEntries(models) }),
      },
      {
        ...overriding(today, { [names.WINDOW_VARIABLE]: value }),
        ...Object.fromEntries(switches.map((name) => [name, "0"])),
      },
    );
  },
};

function cacheLifetime(kind: keyof Outline["lifetimes"]): LeverRule {
  const field = kind === "main" ? "lifetime" : "subagentLifetime";
  const { key, variable } = names.LIFETIME_NAMES[kind];
  const [pause, write] = kind === "main" ? ["pause", "cache write"] : ["subagent's pause", "cache write of a subagent"];
  return {
    parse: oneOf({ "5m": /^5 ?m(?:in(?:utes)?)?$/i, "1h": /^(?:1 ?h(?:our)?|60 ?m(?:in(?:utes)?)?)$/i }),
    changes: (value) => ({ [field]: LIFETIME_MS[value as names.Lifetime] }),
    isShown: (_, situation) => hasSteps(situation),
    candidates: ({ today, works, hasOthers }) =>
      Object.entries(LIFETIME_MS)
        .filter(([, ms]) => hasOthers || ms !== (today.changes[field] ?? today.shownLifetimes[kind]))
        .filter(([, ms]) => works.some(({ lifetimes }) => (lifetimes[kind] ?? ms) !== ms))
        .map(([value]) => value),
    offer(value, { today }) {
      const tradeOff =
        value === "1h"
          ? `A ${pause} of up to an hour keeps the cache, but each ${write} costs 60% more.`
          : `Each ${write} costs less, but a ${pause} of over five minutes rebuilds the cache. On Pro or Max it probably takes more of your limit.`;
      // The older variable is for both caches, and the subagents' lasts five minutes anyway.
      if (value === "5m" && isAtLeast(today.version, RELEASE.cacheLifetimeSettings) === false && kind === "main")
        return offerOf(today, RELEASE.cacheLifetimeSwitches, tradeOff, {}, { [names.FORCE_SHORT_CACHE]: "1" });
      const env = overriding(today, { [variable]: value, ...(value === "1h" && { [names.FORCE_SHORT_CACHE]: "0" }) });
      return offerOf(today, RELEASE.cacheLifetimeSettings, tradeOff, { [key]: value }, env);
    },
  };
}

const LONG_CONTEXT = /\[1m\]$/i;

function parseModel(flag: string, text: string, prices: PriceTable): string {
  const choice = modelNamed(text, prices);
  if (choice) return (choice.family ?? choice.id.replace(LONG_CONTEXT, "")) + (LONG_CONTEXT.test(text) ? "[1m]" : "");
  throw new UserError(
    `${flag}${text}: no price is known for this model. Use an id such as claude-sonnet-5-5, one of ${listOf(FAMILIES)}, or --prices FILE.`,
  );
}

const choiceOf = (value: string, { prices, today }: Situation): ModelChoice =>
  modelNamed(value, prices, today.version) as ModelChoice;

const otherWork = (value: string, situation: Situation): string =>
  `This prices the same tokens on ${situation.prices.identify(choiceOf(value, situation).id).label}, which may work differently and need more of them.`;

const model: LeverRule = {
  parse: parseModel,
  changes: (value, situation) => ({ model: choiceOf(value, situation) }),
  isShown: (_, situation) => hasSteps(situation),
  candidates: () => [],
  offer: (value, situation) =>
    offerOf(
      situation.today,
      null,
      otherWork(value, situation),
      { model: value },
      overriding(situation.today, { [names.MODEL_VARIABLE]: value }),
    ),
};

function subagentModel(forces: boolean): LeverRule {
  const changes = (value: string, situation: Situation): Changes => ({
    subagentModel: choiceOf(value, situation),
    isForced: forces || forcesSubagentModel(situation.today.settings, situation.today.version),
  });
  return {
    parse: parseModel,
    changes,
    isShown: (_, situation) => hasSteps(situation),
    candidates(situation) {
      const { today, works, prices } = situation;
      if (forces && forcesSubagentModel(today.settings, today.version)) return [];
      const all = { ...today.changes, ...changes(READERS_MODEL, situation) };
      const moved = works.flatMap(({ lanes }) => lanes.filter((lane) => takesSubagentModel(lane, all, prices)));
      return moved.length > 0 && moved.every(({ isReader }) => isReader) ? [READERS_MODEL] : [];
    },
    offer(value, situation) {
      const which = changes(value, situation).isForced
        ? "It moves every subagent but forks, also Plan and those that name a model."
        : "It moves the subagents that name no model, but not Explore or Plan.";
      const needsSwitch = forces && isAtLeast(situation.today.version, RELEASE.subagentModelIsDefault) !== false;
      const env = { [names.SUBAGENT_MODEL]: value, ...(forces && { [names.FORCE_SUBAGENT_MODEL]: "1" }) };
      const release = needsSwitch ? RELEASE.forcedSubagentModel : null;
      return offerOf(situation.today, release, `${which} ${otherWork(value, situation)}`, {}, env);
    },
  };
}

/** A kind of request that can be turned off. Transcripts show that summaries were not sent, but not so of suggestions. */
function sideRequests(field: "summaries" | "suggestions", role: Role, offer: LeverRule["offer"]): LeverRule {
  const hasAny = ({ works }: Situation): boolean => works.some(({ roles }) => roles.includes(role));
  const showsCost = ({ roles, pricedRoles, showsAll, steps, leftOut }: Outline): boolean =>
    roles.includes(role) ? pricedRoles.includes(role) : showsAll || (role === "summary" && steps > leftOut);
  const wereOff = (situation: Situation): boolean =>
    situation.today.changes[field] === "off" ||
    (!hasAny(situation) && situation.works.some(({ showsAll }) => showsAll));
  return {
    parse: oneOf({ on: /^(?:on|true|yes|1)$/i, off: /^(?:off|false|no|0)$/i }),
    changes(value, situation) {
      if (value === "off") return { [field]: "off" };
      const summariesFromNotes = isAtLeast(situation.today.version, RELEASE.summariesFromNotes) !== false;
      return wereOff(situation) ? { [field]: "added", ...(role === "summary" && { summariesFromNotes }) } : {};
    },
    isShown: (value, situation) =>
      value === "on"
        ? hasSteps(situation) || !wereOff(situation)
        : situation.today.changes[field] === "off" || situation.works.some(showsCost),
    candidates: (situation) => (hasAny(situation) && situation.today.changes[field] !== "off" ? ["off"] : []),
    offer,
  };
}

const summaries = sideRequests("summaries", "summary", (value, { today }) => {
  const cheaper = isAtLeast(today.version, RELEASE.summariesFromNotes) === false && value === "off";
  const tradeOff =
    `Background subagents show ${value === "off" ? "no" : "a"} line on their progress.` +
    (cheaper
      ? ` From ${RELEASE.summariesFromNotes} those lines cost far less, so an update alone saves most of this.`
      : "");
  return offerOf(today, RELEASE.summarySwitch, tradeOff, {}, { [names.SUMMARY_SWITCH]: value === "off" ? "1" : "0" });
});

const suggestions = sideRequests("suggestions", "suggestion", (value, { today }) =>
  offerOf(
    today,
    null,
    `Claude Code ${value === "off" ? "no longer suggests" : "suggests"} your next prompt.`,
    { promptSuggestionEnabled: value === "on" },
    overriding(today, { [names.SUGGESTION_SWITCH]: `${value === "on"}` }),
  ),
);

export const LEVERS: Record<Lever, LeverRule> = {
  "compact-window": compactWindow,
  "cache-lifetime": cacheLifetime("main"),
  "subagent-cache-lifetime": cacheLifetime("subagent"),
  "subagent-model": subagentModel(false),
  "forced-subagent-model": subagentModel(true),
  model,
  summaries,
  suggestions,
};
export const LEVER_NAMES = Object.keys(LEVERS) as Lever[];

/** Two levers that write the same variable cannot both be set. */
export function areRivals(a: Lever, b: Lever): boolean {
  return a.replace("forced-", "") === b.replace("forced-", "");
}
