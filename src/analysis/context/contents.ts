/** What each request's prompt holds: how much of the one before, and which new items. */

import { STARTUP_PARTS } from "../../claude/attachments.js";
import { type Addition, newAddition, unsizedAddition } from "../../facts/detail.js";
import { sum } from "../../util/collections.js";
import type { TreeNode } from "./requests.js";
import {
  type Density,
  densitiesOf,
  type Sized,
  shareOut,
  shareOutReply,
  uncountedReply,
  usualTokensOf,
} from "./sizes.js";
import { asStartupIfOpening, CHANGED_SYSTEM_PROMPT, outlivesCompaction, startupParts } from "./startup.js";

/** A figure for what outlives a compaction, and one for the rest. */
export interface Pair {
  lasting: number;
  rest: number;
}

export interface Contents {
  /** In tokens. */
  size: Pair;
  /** The fraction of the previous prompt that it still holds. */
  kept: Pair;
  /** What a request of another session or period held before it. */
  inherited: Sized[];
  /** The previous reply. */
  reply: Sized[];
  incoming: Sized[];
  /** The part of `reply` that its output count left out. */
  uncounted: Sized | null;
}

export const sideOf = (addition: Addition): keyof Pair => (outlivesCompaction(addition) ? "lasting" : "rest");

/** By each request's place. */
export function contentsOf(requests: TreeNode[]): Contents[] {
  const densityOf = densitiesOf(requests);
  const all: Contents[] = [];
  for (const request of requests) {
    const { previous, parts, step } = request;
    const before = previous ? (all[previous.place] as Contents).size : sizeElsewhere(request);
    const density = densityOf(step);
    const found = !parts.previous
      ? started(request, density)
      : request.isCompacted
        ? compacted(request, before, density)
        : grown(request, before, density);
    const size = { lasting: found.old.lasting, rest: found.old.rest };
    addSizes(size, found.reply);
    addSizes(size, found.incoming);
    all.push({
      size,
      kept: { lasting: found.old.lasting / (before.lasting || 1), rest: found.old.rest / (before.rest || 1) },
      inherited: previous ? [] : inheritedOf(found.old),
      reply: found.reply,
      incoming: found.incoming,
      uncounted: found.uncounted,
    });
  }
  return all;
}

function addSizes(size: Pair, parts: Sized[]): void {
  for (const { addition, tokens } of parts)
    if (outlivesCompaction(addition)) size.lasting += tokens;
    else size.rest += tokens;
}

type Found = Pick<Contents, "reply" | "incoming" | "uncounted"> & { old: Pair };

function sizeElsewhere({ parts: { previous } }: TreeNode): Pair {
  return { lasting: previous?.startup ?? 0, rest: (previous?.replies ?? 0) + (previous?.incoming ?? 0) };
}

function inheritedOf({ lasting, rest }: Pair): Sized[] {
  return [
    { addition: newAddition("startup", null, 0), tokens: lasting, isEstimate: false },
    { addition: newAddition("startup", STARTUP_PARTS.earlier, 0), tokens: rest, isEstimate: false },
  ].filter(({ tokens }) => tokens > 0);
}

function started({ step, additions }: TreeNode, density: Density): Found {
  const incoming = shareOut(step.promptTokens, startupParts(additions, step.inTranscript), density.incoming);
  return { old: { lasting: 0, rest: 0 }, reply: [], incoming, uncounted: null };
}

function compacted({ step, additions }: TreeNode, before: Pair, density: Density): Found {
  const shown = additions.map(asStartupIfOpening);
  if (!shown.some(({ kind }) => kind === "compaction-summary")) shown.push(unsizedAddition("compaction-summary", null));
  const usual = Math.round(sum(shown, (addition) => usualTokensOf(addition, density.incoming)));
  const room = step.promptTokens - before.lasting;
  // Too little room means that the start-up has shrunk too.
  const tokens = room >= usual / 2 ? room : Math.min(step.promptTokens, usual);
  const incoming = shareOut(tokens, shown, density.incoming, "after a compaction");
  return { old: { lasting: step.promptTokens - tokens, rest: 0 }, reply: [], incoming, uncounted: null };
}

function grown(request: TreeNode, before: Pair, density: Density): Found {
  const { step, parts, previous } = request;
  const growth = step.promptTokens - before.lasting - before.rest;
  const counted = Math.max(0, parts.replies - (parts.previous?.replies ?? 0));
  const typed = typedTokens(request, density);
  if (typed > 0 && growth - counted < typed / 2 && typed <= step.promptTokens - before.lasting)
    return displaced(request, before, density, typed);
  if (growth < 0) {
    const lasting = Math.min(before.lasting, step.promptTokens);
    return { old: { lasting, rest: step.promptTokens - lasting }, reply: [], incoming: [], uncounted: null };
  }
  const rest = previous && uncountedReply(previous.step, density);
  const hint = parts.missReason === "model-changed" ? "after a switch of model" : null;
  const causes = [...request.additions, ...unshown(request), ...(rest ? [rest] : [])];
  const shared = shareOut(growth - counted, causes, density.incoming, hint);
  const uncounted = shared.find(({ addition }) => addition === rest) ?? null;
  const reply = shareOutReply(counted + (uncounted?.tokens ?? 0), previous?.step, density.replies);
  if (uncounted) for (const part of reply) part.isEstimate = true;
  return { old: before, reply, incoming: shared.filter((each) => each !== uncounted), uncounted };
}

const isTyped = ({ kind }: Addition): boolean => kind === "prompt" || kind === "skill";

/** The usual size of a new turn's prompt and command. */
function typedTokens({ additions }: TreeNode, density: Density): number {
  if (additions.some(({ kind }) => kind === "result")) return 0;
  return Math.floor(sum(additions.filter(isTyped), (addition) => usualTokensOf(addition, density.incoming)));
}

/** At a new turn, older models drop the thinking before it, so the growth hides what came in. */
function displaced({ step, previous, additions }: TreeNode, before: Pair, density: Density, typed: number): Found {
  const room = step.promptTokens - before.lasting - typed;
  const rest = Math.min(room, before.rest);
  const incoming = shareOut(typed, additions.filter(isTyped), density.incoming);
  const reply = shareOutReply(room - rest, previous?.step, density.replies);
  for (const part of [...incoming, ...reply]) part.isEstimate = true;
  return { old: { lasting: before.lasting, rest }, reply, incoming, uncounted: null };
}

/** What is known to have come in, though no line holds it. */
function unshown({ step, parts, previous, additions }: TreeNode): Addition[] {
  if (parts.missReason === "tools-changed") return [unsizedAddition("tool-definitions", null)];
  if (parts.missReason === "system-changed") return [unsizedAddition("startup", CHANGED_SYSTEM_PROMPT)];
  if (step.detail?.incoming || additions.length > 0) return [];
  // Events show each tool result, so growth without one follows a prompt.
  return previous?.step.complete && step.agentId === null ? [unsizedAddition("prompt", null)] : [];
}
