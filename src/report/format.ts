/** How figures read in prose and tables. Unknown is `?`, an estimate starts with `~`, a floor with `≥`. */

import type { Basis } from "../claude/usage.js";
import { withoutWorktree } from "../claude/worktrees.js";

export const UNKNOWN = "?";

/** Not `toLocaleString`: loading locale data would add a fifth to a small run. */
function grouped(digits: string): string {
  return digits.replace(/\B(?=(\d{3})+(?!\d))/g, ",");
}

function mark(basis: Basis | null | undefined): string {
  return basis === "estimated" ? "~" : "";
}

export function formatCount(count: number | null): string {
  return count === null ? UNKNOWN : grouped(Math.round(count).toString());
}

export function formatUsd(usd: number | null, basis?: Basis | null): string {
  if (usd === null) return UNKNOWN;
  const size = Math.abs(usd);
  if (size > 1e-9 && size < 0.00005) return "<$0.0001";
  const [whole = "", fraction] = size.toFixed(size <= 1e-9 || size >= 0.9995 ? 2 : size >= 0.00095 ? 3 : 4).split(".");
  return `${mark(basis)}${usd < -1e-9 ? "-" : ""}$${grouped(whole)}.${fraction}`;
}

/** A replay's dollars. Cents would claim more than it knows of a large amount. Those `beside` it get the same digits. */
export function formatRoughUsd(usd: number | null, basis?: Basis | null, beside: number[] = []): string {
  if (usd === null || Math.abs(usd) < 0.5 || Math.max(...[usd, ...beside].map(Math.abs)) < 50)
    return formatUsd(usd, basis);
  return `${mark(basis)}${usd < 0 ? "-" : ""}$${formatCount(Math.abs(usd))}`;
}

/** A window is a round number. */
export function formatWindow(tokens: number | string): string {
  return formatTokens(Number(tokens)).replace(".0", "");
}

export function formatTotal({
  costUsd,
  basis,
  costIsFloor,
}: {
  costUsd: number | null;
  basis: Basis | null;
  costIsFloor?: boolean;
}): string {
  return costIsFloor && costUsd !== null ? `≥${formatUsd(costUsd)}` : formatUsd(costUsd, basis);
}

/** Unlike a total, it can be both: an estimate of only a part. */
export function formatCost({
  costUsd,
  isEstimate,
  costIsFloor,
}: {
  costUsd: number | null;
  isEstimate: boolean;
  costIsFloor: boolean;
}): string {
  return (costIsFloor && costUsd !== null ? "≥" : "") + formatUsd(costUsd, isEstimate ? "estimated" : null);
}

export function formatShare(share: number | null, basis?: Basis | null): string {
  if (share === null) return UNKNOWN;
  if (share > 1e-9 && share < 0.0005) return "<0.1%";
  return `${mark(basis)}${(share * 100).toFixed(share <= 1e-9 || share === 1 ? 0 : 1)}%`;
}

export function formatTokens(tokens: number | null): string {
  if (tokens === null) return UNKNOWN;
  const size = Math.abs(tokens);
  if (size < 1000) return `${Math.round(tokens)}`;
  if (size < 999_950) return `${(tokens / 1e3).toFixed(1)}k`;
  return size < 999_950_000 ? `${(tokens / 1e6).toFixed(1)}M` : `${(tokens / 1e9).toFixed(1)}B`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const pair = (large: number, unit: string, small: number, smallUnit: string): string =>
    `${Math.floor(large)}${unit} ${`${Math.floor(small)}`.padStart(2, "0")}${smallUnit}`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(seconds / 60, "m", seconds % 60, "s");
  return seconds < 86_400
    ? pair(seconds / 3600, "h", (seconds / 60) % 60, "m")
    : pair(seconds / 86_400, "d", (seconds / 3600) % 24, "h");
}

/** In whole percent, for prose. */
export function formatPercent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** An ISO 8601 time, to the minute. */
export function formatMinute(stamp: string): string {
  return stamp.slice(0, 16).replace("T", " ");
}

/** A difference, with its sign. */
export function signed(difference: number | null, format: (size: number) => string): string {
  if (difference === null) return UNKNOWN;
  const size = format(Math.abs(difference));
  // A sign before a difference that rounds to nothing would claim a change.
  return difference === 0 ? "0" : size === format(0) ? size : (difference < 0 ? "-" : "+") + size;
}

export function formatPoints(difference: number): string {
  return `${(difference * 100).toFixed(1)} pt`;
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatSummaries(count: number): string {
  return plural(count, "progress summary", "progress summaries");
}

export function listOf(items: string[]): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

export function shortId(id: string | null): string {
  return id === null ? "unnamed" : /^[0-9a-f]{8}-/.test(id) ? id.slice(0, 8) : id;
}

export function lastPathPart(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

/** A path inside the project, from there. Any other text stays as it is. */
export function inProject(path: string, project: string | null): string {
  if (project === null) return path;
  const own = withoutWorktree(path);
  const head = own.slice(0, project.length + 1).replaceAll("\\", "/");
  return head === `${project.replaceAll("\\", "/")}/` ? own.slice(head.length) : path;
}

export function shortened(text: string, most: number): string {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

export function capitalised(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}
