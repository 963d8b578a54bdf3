/** One conversation, request by request: what came in after each reply, and what keeping it costs at the cache's prices. */

import { COMMAND_OUTPUT } from "../../claude/attachments.js";
import type { Addition, FileAccess } from "../../facts/detail.js";
import type { CarryingCost, Growth } from "../../report/context-report.js";
import { apportion, sum } from "../../util/collections.js";
import type { Step } from "../threads.js";
import { isEmptied, type WarmCost } from "./carrying.js";
import type { Followed } from "./items.js";
import type { TreeNode } from "./requests.js";
import { isUnsized, type Sized, UNCOUNTED_REPLY } from "./sizes.js";

export interface Carried extends Omit<CarryingCost, "rereadTokens"> {
  addition: Addition;
  /** The index of the request that it followed. */
  step: number;
  /** The first request that held it. */
  request: TreeNode;
  /** The first request since the context was last emptied. */
  epoch: TreeNode;
  timesReread: number;
  /** For each token. */
  rereadUsd: number | null;
}

export interface Thread {
  agentId: string | null;
  /** In order of time, like `steps`. */
  followed: Followed[];
  steps: Step[];
  /** Each step's index. */
  indexes: Map<Step, number>;
  carried: Carried[];
  /** Also those of the last request, whose results no prompt holds. `step` is the index of the caller. */
  accesses: { addition: Addition; file: FileAccess; step: number }[];
  growth: Growth;
  /** Results that came when the context shrank, so that no billed growth shows their size. */
  unmeasured: number;
}

/** Smaller attachments without a file are reminders. */
const LONGEST_REMINDER_BYTES = 2000;

export function threadOf(agentId: string | null, followed: Followed[]): Thread {
  const steps = followed.map(({ request }) => request.step);
  const thread: Thread = {
    agentId,
    followed,
    steps,
    indexes: new Map(steps.map((step, index) => [step, index])),
    carried: [],
    accesses: [],
    growth: { billed: 0, results: 0, prompts: 0, replies: 0, dropped: 0 },
    unmeasured: 0,
  };
  const epochs = new Map<TreeNode | null, TreeNode>();
  const shared = new Map<string | null, Carried>();
  const accessed = new Set<string | null>();
  for (const [index, each] of followed.entries()) {
    const { request } = each;
    const epoch = isEmptied(request) ? request : (epochs.get(request.previous) ?? request);
    const before = request.previous ? thread.indexes.get(request.previous.step) : undefined;
    epochs.set(request, epoch);
    if (before !== undefined) {
      const carried = carriedOf(each, before, epoch);
      const isMeasured = request.isCompacted || addGrowth(thread, request, carried, before);
      if (isMeasured) for (const part of carried) addOnce(thread, part, each, shared);
    }
    addAccesses(thread, request.additions, before ?? index, accessed);
    addAccesses(thread, request.step.detail?.leftOver ?? [], index, accessed);
  }
  return thread;
}

/** What a second branch holds too is re-read there, and not added again. */
function addOnce(thread: Thread, carried: Carried, { rates }: Followed, shared: Map<string | null, Carried>): void {
  const { sharedId } = carried.addition;
  const known = shared.get(sharedId);
  if (!known) {
    thread.carried.push(carried);
    if (sharedId !== null) shared.set(sharedId, carried);
    return;
  }
  const moreUsd = rates && carried.rereadUsd !== null ? rates.cacheRead / 1e6 + carried.rereadUsd : null;
  known.timesReread += carried.timesReread + 1;
  known.rereadUsd = moreUsd === null || known.rereadUsd === null ? null : known.rereadUsd + moreUsd;
  known.costUsd = moreUsd === null || known.costUsd === null ? null : known.costUsd + known.addedTokens * moreUsd;
  if (known.costUsd === null) known.basis = null;
}

export function stepsWithResults(carried: Carried[]): Set<number> {
  return new Set(carried.filter(({ addition }) => addition.kind === "result").map(({ step }) => step));
}

export function isReminder(addition: Addition): boolean {
  const { kind, type, target, bytes } = addition;
  const isPlain = kind === "attachment" && type !== COMMAND_OUTPUT && target === null && !isUnsized(addition);
  return isPlain && bytes <= LONGEST_REMINDER_BYTES;
}

function addAccesses({ accesses }: Thread, additions: Addition[], step: number, seen: Set<string | null>): void {
  for (const addition of additions) {
    const { file, sharedId } = addition;
    if (!file || seen.has(sharedId)) continue;
    accesses.push({ addition, file, step });
    if (sharedId !== null) seen.add(sharedId);
  }
}

/** False if the prompt grew by less than the reply before it, which hides what came in. */
function addGrowth(thread: Thread, request: TreeNode, carried: Carried[], step: number): boolean {
  const { growth } = thread;
  const previous = thread.steps[step] as Step;
  const output = previous.usage?.output ?? 0;
  const added = request.step.promptTokens - previous.promptTokens - output;
  growth.billed += added + output;
  growth.replies += output;
  if (added < 0) {
    growth.dropped += added;
    thread.unmeasured += request.additions.filter(({ kind }) => kind === "result").length;
    return false;
  }
  const results = sum(carried, ({ addition, addedTokens }) => (addition.kind === "result" ? addedTokens : 0));
  const uncounted = sum(carried, ({ addition, addedTokens }) => (addition.type === UNCOUNTED_REPLY ? addedTokens : 0));
  growth.results += results;
  growth.replies += uncounted;
  growth.prompts += added - results - uncounted;
  return true;
}

function carriedOf({ request, incoming, uncounted, warm }: Followed, step: number, epoch: TreeNode): Carried[] {
  const { timesReread, rereadUsd } = warm;
  const parts = request.isCompacted
    ? incoming.filter(({ addition }) => addition.kind === "result")
    : withReminders(uncounted ? [...incoming, uncounted] : incoming);
  return parts.map(({ addition, tokens }) => {
    const costUsd = costOfCarrying(tokens, warm);
    return {
      addition,
      step,
      request,
      epoch,
      addedTokens: tokens,
      timesReread,
      rereadUsd,
      costUsd,
      basis: costUsd === null ? null : uncounted ? "estimated" : warm.basis,
    };
  });
}

/** In `results`, a short reminder counts with the results that it came with. */
function withReminders(parts: Sized[]): Sized[] {
  const results = parts.filter(({ addition }) => addition.kind === "result");
  if (results.length === 0 || results.length === parts.length) return parts;
  const reminderTokens = sum(parts, ({ addition, tokens }) => (isReminder(addition) ? tokens : 0));
  const shares = apportion(
    reminderTokens,
    results.map(({ tokens }) => tokens),
  );
  const shareOf = new Map(results.map((result, index) => [result, shares[index]]));
  return parts
    .filter(({ addition }) => !isReminder(addition))
    .map((part) => ({
      addition: part.addition,
      tokens: part.tokens + (shareOf.get(part) ?? 0),
      isEstimate: part.isEstimate,
    }));
}

function costOfCarrying(tokens: number, { writeUsd, rereadUsd }: WarmCost): number | null {
  return writeUsd === null || rereadUsd === null ? null : tokens * (writeUsd + rereadUsd);
}
