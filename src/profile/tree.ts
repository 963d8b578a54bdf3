/** A session's requests as a tree: each holds what the one before it held, unless a compaction lies between. */

import type { PromptParts, Request } from "./profile.js";

/** A single request of a thread, whose prompt's size is known. */
export type SizedRequest = Request & { readonly parts: PromptParts; readonly promptTokens: number };

export interface TreeNode {
  readonly request: SizedRequest;
  /** The request's index in its profile. */
  readonly index: number;
  previous: TreeNode | null;
  readonly next: TreeNode[];
  isCompacted: boolean;
  /** Its place in the tree's order. Those that go on from it have the places after its own, up to `lastPlace`. */
  place: number;
  lastPlace: number;
}

/** Each node comes before those that go on from it. */
export function treeOf(requests: readonly Request[]): TreeNode[] {
  const nodes = requests.map((request, index): TreeNode | null =>
    request.parts
      ? {
          request: request as SizedRequest,
          index,
          previous: null,
          next: [],
          isCompacted: false,
          place: 0,
          lastPlace: 0,
        }
      : null,
  );
  const waiting: TreeNode[] = [];
  for (const node of nodes) {
    if (!node) continue;
    const { previous, parts, inTranscript } = node.request;
    node.previous = previous === null ? null : (nodes[previous] ?? null);
    (node.previous?.next ?? waiting).push(node);
    // Events can show a compaction that did not shrink the prompt.
    node.isCompacted = parts.compaction !== null || (!inTranscript && node.previous?.request.compactedAfter === true);
  }
  waiting.reverse();
  const ordered: TreeNode[] = [];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    node.place = node.lastPlace = ordered.push(node) - 1;
    for (const next of node.next.toReversed()) waiting.push(next);
  }
  for (const { previous, lastPlace } of ordered.toReversed())
    if (previous) previous.lastPlace = Math.max(previous.lastPlace, lastPlace);
  return ordered;
}
