/** Samples, summed along any of their frames. */

import type { Frame } from "../../report/frames.js";
import { compareText } from "../../util/collections.js";
import { type Amount, addAmount } from "./sample.js";

export class Tree implements Amount {
  usd = 0;
  tokens = 0;
  addedTokens = 0;
  count = 0;
  marks = 0;
  private children: Map<string, Branch> | null = null;

  /** To the tree, and to each branch on the path. */
  add(amount: Amount, path: readonly Frame[]): void {
    let tree: Tree = this;
    addAmount(tree, amount);
    for (const frame of path) {
      tree.children ??= new Map();
      let branch = tree.children.get(frame.key);
      if (!branch) {
        branch = new Branch(frame);
        tree.children.set(frame.key, branch);
      }
      addAmount(branch, amount);
      tree = branch;
    }
  }

  /** The costliest first. */
  branches(): Branch[] {
    return [...(this.children?.values() ?? [])].sort((a, b) => b.usd - a.usd || compareText(a.frame.key, b.frame.key));
  }
}

export class Branch extends Tree {
  constructor(readonly frame: Frame) {
    super();
  }
}
