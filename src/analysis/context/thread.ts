/** Follows one conversation request by request: what each step added, and what carrying that cost. */

import type { PriceTable } from "../../claude/prices.js";
import { type Basis, CHARS_PER_TOKEN, weakest } from "../../claude/usage.js";
import { type Addition, newAddition } from "../../facts/detail.js";
import { type PaidRates, paidRates } from "../../ledger/paid-rates.js";
import type { CarryingCost, Growth } from "../../report/context-report.js";
import { apportion } from "../../util/collections.js";
import type { Step } from "../threads.js";

export interface Carried extends CarryingCost {
  addition: Addition;
  /** The index of the request that it followed. */
  step: number;
  /** How many compactions came before it. */
  epoch: number;
  timesReread: number;
}

export interface Thread {
  agentId: string | null;
  steps: Step[];
  rates: (PaidRates | null)[];
  carried: Carried[];
  growth: Growth;
  /** Results that came when the context shrank, so that no billed growth shows their size. */
  unmeasured: number;
  /** What it costs to carry one token that request `step` is the first to hold. */
  carrying(step: number): Carrying;
}

export interface Carrying {
  timesReread: number;
  writeUsd: number | null;
  rereadUsd: number | null;
  basis: Basis | null;
}

/** No text has this many characters to a token: an output count so low is a placeholder. */
const IMPOSSIBLE_CHARS_PER_TOKEN = 10;
const GROWTH_PARTS = { result: "results", prompt: "prompts", report: "prompts", reply: "replies" } as const;

export function followThread(agentId: string | null, steps: Step[], prices: PriceTable): Thread {
  const rates = steps.map((step) => paidRates(step, prices));
  const carryings = carryingsOf(steps, rates);
  const growth: Growth = { billed: 0, results: 0, prompts: 0, replies: 0, dropped: 0 };
  const thread: Thread = {
    agentId,
    steps,
    rates,
    carried: [],
    growth,
    unmeasured: 0,
    carrying: (step) => carryings[step] as Carrying,
  };
  let epoch = 0;
  for (const [index, step] of steps.entries()) {
    const next = steps[index + 1];
    if (!next) break;
    if (!step.compactedAfter) addGap(thread, index, epoch);
    if (isEmptiedAfter(step, next)) epoch++;
  }
  return thread;
}

/** A context that loses half its size was compacted, rewound or cleared, whether or not an input says so. */
function isEmptiedAfter(step: Step, next: Step | undefined): boolean {
  return step.compactedAfter || (next !== undefined && next.promptTokens < step.promptTokens / 2);
}

function carryingsOf(steps: Step[], rates: (PaidRates | null)[]): Carrying[] {
  const carryings = new Array<Carrying>(steps.length);
  const plus = (usd: number | null, rate: PaidRates | null | undefined): number | null =>
    usd === null || !rate ? null : usd + rate.cacheRead / 1e6;
  for (let index = steps.length - 1; index >= 0; index--) {
    const [step, rate] = [steps[index] as Step, rates[index]];
    const later = isEmptiedAfter(step, steps[index + 1]) ? undefined : carryings[index + 1];
    // The compaction request reads everything one last time.
    const rereadUsd = later ? plus(later.rereadUsd, rates[index + 1]) : step.compactedAfter ? plus(0, rate) : 0;
    carryings[index] = {
      timesReread: later ? later.timesReread + 1 : Number(step.compactedAfter),
      writeUsd: rate ? rate.cacheWrite / 1e6 : null,
      rereadUsd,
      basis: weakest(rate?.basis ?? null, later?.basis ?? null),
    };
  }
  return carryings;
}

function costOfCarrying(tokens: number, { writeUsd, rereadUsd }: Carrying): number | null {
  return writeUsd === null || rereadUsd === null ? null : tokens * (writeUsd + rereadUsd);
}

function addGap(thread: Thread, index: number, epoch: number): void {
  const { steps, growth } = thread;
  const [step, next] = [steps[index] as Step, steps[index + 1] as Step];
  const output = step.usage?.output ?? 0;
  const additions = step.detail?.additions ?? [];
  const added = next.promptTokens - step.promptTokens - output;
  growth.billed += next.promptTokens - step.promptTokens;
  growth.replies += output;
  if (added < 0) {
    growth.dropped += added;
    thread.unmeasured += additions.filter(({ kind }) => kind === "result").length;
    return;
  }
  // Where the output count is a placeholder, the growth also holds the rest of the reply.
  const replyChars = step.detail?.replyChars ?? 0;
  const isPlaceholder = replyChars > output * IMPOSSIBLE_CHARS_PER_TOKEN;
  const causes = isPlaceholder
    ? [...additions, newAddition("reply", replyChars - output * CHARS_PER_TOKEN, "(uncounted reply)")]
    : additions;
  if (causes.length === 0) growth.prompts += added;
  const parts = apportion(
    added,
    causes.map(({ chars }) => chars || 1),
  );
  const carrying = thread.carrying(index + 1);
  for (const [position, addition] of causes.entries()) {
    const addedTokens = parts[position] as number;
    const { timesReread } = carrying;
    const costUsd = costOfCarrying(addedTokens, carrying);
    const basis = costUsd === null ? null : isPlaceholder ? "estimated" : carrying.basis;
    growth[GROWTH_PARTS[addition.kind]] += addedTokens;
    thread.carried.push({
      addition,
      step: index,
      epoch,
      addedTokens,
      timesReread,
      rereadTokens: addedTokens * timesReread,
      costUsd,
      basis,
    });
  }
}
