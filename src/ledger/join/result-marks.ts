/** A headless result names no parent. Its dollars and its tokens are the marks by which a fork can know it. */

import { usageOf } from "../../claude/usage.js";
import type { HeadlessResult } from "../../facts/totals.js";

export const SAME_USD = 1e-7;

export function marksOf({ costUsd, models }: HeadlessResult): string[] {
  const { output, cacheRead } = usageOf(models);
  return [usdMark(costUsd), ...(output > 0 ? [tokenMark(output, cacheRead)] : [])];
}

/** The marks of the result that a session's first one went on from, if it went on from any. */
export function marksBefore(first: HeadlessResult): string[] {
  const usd = openingUsd(first);
  // A difference carries binary noise, so it can round either way.
  if (usd > SAME_USD) return [usdMark(usd - SAME_USD / 4), usdMark(usd + SAME_USD / 4)];
  const [all, own] = [usageOf(first.models), first.mainUsage];
  const mayGoOn = first.addedUsd === null && own !== null && own.output > 0 && all.output > own.output;
  return mayGoOn ? [tokenMark(all.output - own.output, all.cacheRead - own.cacheRead)] : [];
}

function usdMark(usd: number): string {
  return `dollars ${Math.round(usd / SAME_USD)}`;
}

function tokenMark(output: number, cacheRead: number): string {
  return `tokens ${output} ${cacheRead}`;
}

/** Newer clients say what each run added. */
export function openingUsd({ isFirstOfRun, addedUsd, costUsd }: HeadlessResult): number {
  return isFirstOfRun && addedUsd ? costUsd - addedUsd : 0;
}
