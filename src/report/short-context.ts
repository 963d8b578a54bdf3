/** A session of `context` with only the rows that a screen can show. Whole ones take a hundred times the memory. */

import type { ItemKind } from "../facts/detail.js";
import { concat, getOrAdd } from "../util/collections.js";
import type { ContextSession, ItemReport, PromptReport } from "./context-report.js";

/** No screen shows more rows of one list. */
export const SCREEN_ROWS = 8;

/** What the tables need of all of a session's items and prompts. */
export interface ListTotals {
  items: number;
  startupItems: number;
  prompts: number;
  /** By kind, and then by the tool, type or skill. */
  costs: [ItemKind, [string, number][]][];
}

export interface ShownSession extends ContextSession {
  /** Set where its lists are cut. */
  listTotals?: ListTotals;
}

export function listTotalsOf({ items, prompts, listTotals }: ShownSession): ListTotals {
  if (listTotals) return listTotals;
  const costs = new Map<ItemKind, Map<string, number>>();
  for (const item of items) {
    const name = (item.kind === "skill" ? item.target : item.type) ?? "";
    const ofKind = getOrAdd(costs, item.kind, () => new Map<string, number>());
    ofKind.set(name, (ofKind.get(name) ?? 0) + (item.costUsd ?? 0));
  }
  return {
    items: items.length,
    startupItems: items.filter(({ kind }) => kind === "startup").length,
    prompts: prompts.length,
    costs: [...costs].map(([kind, ofKind]) => [kind, [...ofKind]]),
  };
}

export function shortSession(session: ContextSession): ShownSession {
  const { items } = session;
  const lists = [
    items,
    items.filter(({ kind }) => kind !== "startup"),
    items.slice(SCREEN_ROWS).filter(({ spilledChars }) => spilledChars !== null),
  ];
  const kept = new Set(lists.flatMap((list) => list.slice(0, SCREEN_ROWS)));
  return {
    ...session,
    items: items.filter((item) => kept.has(item)),
    prompts: session.prompts.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)).slice(0, SCREEN_ROWS),
    results: [],
    listTotals: listTotalsOf(session),
  };
}

/** Of several sessions, without the start-ups: each has one of much the same size, which would crowd out the rest. */
export function costliestItems(sessions: readonly ContextSession[]): { session: ContextSession; row: ItemReport }[] {
  const isListed = ({ kind }: ItemReport): boolean => sessions.length === 1 || kind !== "startup";
  const all = concat(sessions.map((session) => session.items.filter(isListed).map((row) => ({ session, row }))));
  return all.sort((a, b) => (b.row.costUsd ?? -1) - (a.row.costUsd ?? -1) || b.row.addedTokens - a.row.addedTokens);
}

/** Of the sessions whose inputs show a prompt. */
export function costliestPrompts(
  sessions: readonly ContextSession[],
): { session: ContextSession; row: PromptReport }[] {
  const prompted = sessions.filter(({ prompts }) => prompts.some(({ time, text }) => (time ?? text) !== null));
  const all = concat(prompted.map((session) => session.prompts.map((row) => ({ session, row }))));
  return all.sort((a, b) => (b.row.costUsd ?? 0) - (a.row.costUsd ?? 0));
}
