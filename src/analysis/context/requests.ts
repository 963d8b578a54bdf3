/** A session's requests as a tree: each holds what the one before it held, unless a compaction lies between. */

import { isConversation } from "../../claude/query-source.js";
import type { Addition } from "../../facts/detail.js";
import type { PromptParts, Request, Session } from "../../ledger/ledger.js";
import type { Step } from "../threads.js";

export interface TreeNode {
  readonly step: Step;
  readonly parts: PromptParts;
  /** Null at the start of a thread, and where that request is of another session or period. */
  previous: TreeNode | null;
  readonly next: TreeNode[];
  isCompacted: boolean;
  /** What the inputs show between the previous reply and this request. */
  additions: Addition[];
  /** Those that go on from it have the places after its own, up to `lastPlace`. */
  place: number;
  lastPlace: number;
}

/** Each comes before those that go on from it. */
export function requestsOf(session: Session): TreeNode[] {
  const byParts = new Map<PromptParts | null, TreeNode>();
  /** By agent: requests of unknown size, whose lines the next known size includes. */
  const unsized = new Map<string | null, Request[]>();
  const skipped = new Map<TreeNode, Request[]>();
  for (const request of session.requests) {
    const { parts, agentId } = request;
    if (parts) {
      const node = newRequest(request as Step, parts);
      byParts.set(parts, node);
      skipped.set(node, unsized.get(agentId) ?? []);
      unsized.delete(agentId);
    } else if (request.detail?.incoming && isConversation(request.source))
      unsized.set(agentId, (unsized.get(agentId) ?? []).concat(request).slice(-MOST_SKIPPED));
  }
  for (const [request, between] of skipped) link(request, byParts.get(request.parts.previous) ?? null, between);
  return inTreeOrder([...byParts.values()].filter(({ previous }) => previous === null));
}

/** Where so many requests lack their size, the growth is left unexplained. */
const MOST_SKIPPED = 20;

function newRequest(step: Step, parts: PromptParts): TreeNode {
  return { step, parts, previous: null, next: [], isCompacted: false, additions: [], place: 0, lastPlace: 0 };
}

function link(request: TreeNode, previous: TreeNode | null, between: Request[]): void {
  const { step, parts } = request;
  request.previous = previous;
  previous?.next.push(request);
  // Events can show a compaction that did not shrink the prompt.
  request.isCompacted = parts.compaction !== null || (!step.inTranscript && previous?.step.compactedAfter === true);
  const own = step.detail?.incoming ?? (request.isCompacted ? [] : (previous?.step.detail?.leftOver ?? []));
  request.additions =
    request.isCompacted || between.length === 0
      ? own
      : [...between.flatMap(({ detail }) => [...(detail?.incoming ?? []), ...(detail?.reply ?? [])]), ...own];
}

function inTreeOrder(roots: TreeNode[]): TreeNode[] {
  const ordered: TreeNode[] = [];
  const waiting = roots.reverse();
  for (let request = waiting.pop(); request; request = waiting.pop()) {
    request.place = request.lastPlace = ordered.push(request) - 1;
    for (const next of request.next.toReversed()) waiting.push(next);
  }
  for (const { previous, lastPlace } of ordered.toReversed())
    if (previous) previous.lastPlace = Math.max(previous.lastPlace, lastPlace);
  return ordered;
}
