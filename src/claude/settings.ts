/** What a Claude folder's `settings.json` says about cost. It keeps no other key, since `env` can hold secrets. */

import { LARGEST_WINDOW, SMALLEST_WINDOW } from "./compaction.js";

export const WINDOW_VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
export const COMPACTION_SWITCHES = ["DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"];
export const FORCE_SHORT_CACHE = "FORCE_PROMPT_CACHING_5M";
export const SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL";
export const FORCE_SUBAGENT_MODEL = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";
export const SUMMARY_SWITCH = "CLAUDE_CODE_DISABLE_AGENT_PROGRESS_SUMMARIES";
export const SUGGESTION_SWITCH = "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION";
export const MODEL_VARIABLE = "ANTHROPIC_MODEL";
export const LIFETIME_NAMES = {
  main: { key: "promptCacheTtl", variable: "CLAUDE_CODE_PROMPT_CACHE_TTL" },
  subagent: { key: "subagentPromptCacheTtl", variable: "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL" },
} as const;

type Switch = "on" | "off" | null;
export type Lifetime = "5m" | "1h";

/** Null where the client's default applies. */
export interface Settings {
  window: number | null;
  /** By model id. These win over `window`. Null stands for `"auto"`. */
  windowByModel: Record<string, number | null>;
  /** The key or the variables that turn automatic compaction off. */
  compactionOffBy: string[];
  /** Each with whether a client from `RELEASE.cacheLifetimeSettings` on is needed for it. */
  lifetimes: Record<keyof typeof LIFETIME_NAMES, { value: Lifetime; isNew: boolean } | null>;
  model: string | null;
  /** By model id, and the cap or the variable that holds for all. */
  effortByModel: Record<string, string | null>;
  mostEffort: string | null;
  subagentModel: string | null;
  isSubagentModelForced: boolean;
  summaries: Switch;
  suggestions: Switch;
  awayNotes: Switch;
  /** The variables that are in force. They win over keys, so a change must set them too. */
  variables: string[];
}

type Values = Record<string, unknown>;

const objectOf = (value: unknown): Values => (typeof value === "object" && value !== null ? (value as Values) : {});
const textOf = (value: unknown): string | null => (typeof value === "string" && value.trim()) || null;
const lifetimeOf = (value: unknown): Lifetime | null => (value === "5m" || value === "1h" ? value : null);
const switchOf = (isOn: unknown): Switch => (typeof isOn === "boolean" ? (isOn ? "on" : "off") : null);
const windowOf = (value: unknown): number | null =>
  Number.isInteger(value) && Number(value) >= SMALLEST_WINDOW ? Math.min(Number(value), LARGEST_WINDOW) : null;

/** The file has a window that the client does not take. */
export function hasIgnoredWindow(json: unknown): boolean {
  const { autoCompactWindow } = objectOf(json);
  return autoCompactWindow !== undefined && autoCompactWindow !== "auto" && windowOf(autoCompactWindow) === null;
}

/** The file's `env` wins over the shell's variables. */
export function settingsOf(json: unknown, shell: Values = {}): Settings {
  const file = objectOf(json);
  const env = { ...shell, ...objectOf(file.env) };
  const variable = (name: string): string | null => textOf(String(env[name] ?? ""));
  const isOn = (name: string): boolean => /^(?:1|true|yes|on)$/i.test(variable(name) ?? "");
  const [, digits, thousands] = /^(\d+)(k?)$/i.exec(variable(WINDOW_VARIABLE) ?? "") ?? [];
  // Unlike the key, the variable is raised to the smallest window.
  const forcedWindow = digits ? windowOf(Math.max(SMALLEST_WINDOW, Number(digits) * (thousands ? 1000 : 1))) : null;
  const perModel = Object.entries(objectOf(file.modelSettings)).flatMap(([id, own]) => {
    const value = objectOf(own).autoCompactWindow;
    return value === "auto" || windowOf(value) ? [[id, windowOf(value)] as const] : [];
  });
  const lifetime = (names: { key: string; variable: string }): Settings["lifetimes"]["main"] => {
    const own = lifetimeOf(variable(names.variable)) ?? lifetimeOf(file[names.key]);
    if (isOn(FORCE_SHORT_CACHE)) return { value: "5m", isNew: false };
    if (own) return { value: own, isNew: true };
    return isOn("ENABLE_PROMPT_CACHING_1H") ? { value: "1h", isNew: false } : null;
  };
  const switchBy = (name: string, key: string): Switch => switchOf(variable(name) ? isOn(name) : file[key]);
  const { main, subagent } = LIFETIME_NAMES;
  return {
    window: forcedWindow ?? windowOf(file.autoCompactWindow),
    windowByModel: forcedWindow ? {} : Object.fromEntries(perModel),
    compactionOffBy: [
      ...(file.autoCompactEnabled === false ? ["autoCompactEnabled"] : []),
      ...COMPACTION_SWITCHES.filter(isOn),
    ],
    lifetimes: { main: lifetime(main), subagent: lifetime(subagent) },
    model: variable(MODEL_VARIABLE) ?? textOf(file.model),
    effortByModel: Object.fromEntries(
      Object.entries(objectOf(file.modelSettings)).map(([id, own]) => [id, textOf(objectOf(own).effortLevel)]),
    ),
    mostEffort: variable("CLAUDE_CODE_EFFORT_LEVEL") ?? textOf(file.maxEffortLevel),
    subagentModel: variable(SUBAGENT_MODEL),
    isSubagentModelForced: isOn(FORCE_SUBAGENT_MODEL),
    summaries: switchOf(variable(SUMMARY_SWITCH) && !isOn(SUMMARY_SWITCH)),
    suggestions: switchBy(SUGGESTION_SWITCH, "promptSuggestionEnabled"),
    awayNotes: switchBy("CLAUDE_CODE_ENABLE_AWAY_SUMMARY", "awaySummaryEnabled"),
    variables: [
      ...[WINDOW_VARIABLE, main.variable, subagent.variable, MODEL_VARIABLE, SUGGESTION_SWITCH].filter(variable),
      ...[FORCE_SHORT_CACHE].filter(isOn),
    ],
  };
}
