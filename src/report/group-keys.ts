import { DIMENSIONS } from "../claude/dimensions.js";

export const WINDOW = "window";
export const TOOL = "tool";
const TIME_KEYS = ["hour", "day", "week", "month", WINDOW] as const;

/** What `--by` takes, beside kept attributes. */
export const GROUP_KEYS = [
  "source",
  "session",
  "agent",
  "model",
  TOOL,
  ...TIME_KEYS,
  "project",
  ...DIMENSIONS.keys(),
  "version",
];
export const NO_KEY = "(unknown)";
export const NO_TOOL = "(all but tools)";

/** The one of `GROUP_KEYS` that this is, in any case of letters. */
export function ownKey(by: string): string | undefined {
  return GROUP_KEYS.find((key) => key === by.toLowerCase());
}

/** The group of the requests that have no value. */
export function keyWithoutValue(by: string): string {
  return DIMENSIONS.get(by)?.isOptional ? "(none named)" : NO_KEY;
}

/** Our own words for a group, which no input gave. */
export function isPlaceholderKey(key: string): boolean {
  return /^\((?:unknown|none named|other|main thread|no agent|all but tools)\)$/.test(key);
}

export function isTimeKey(by: string): by is (typeof TIME_KEYS)[number] {
  return TIME_KEYS.some((key) => key === by);
}
