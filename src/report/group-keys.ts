import { DIMENSIONS } from "../claude/dimensions.js";

const TIME_KEYS = ["day", "week", "month"] as const;

/** What `--by` takes, beside kept attributes. */
export const GROUP_KEYS = [
  "source",
  "session",
  "agent",
  "model",
  ...TIME_KEYS,
  "project",
  ...DIMENSIONS.keys(),
  "version",
];
export const NO_KEY = "(unknown)";

/** The group of the requests that have no value. */
export function keyWithoutValue(by: string): string {
  return DIMENSIONS.get(by)?.isOptional ? "(none named)" : NO_KEY;
}

export function isTimeKey(by: string): by is (typeof TIME_KEYS)[number] {
  return TIME_KEYS.some((key) => key === by);
}
