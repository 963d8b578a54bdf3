import { groupBy } from "./collections.js";

/** Each item is alone until it is joined with another. */
export class DisjointSets<T> {
  private readonly parents = new Map<T, T>();

  join(one: T, other: T): void {
    const [root, otherRoot] = [this.rootOf(one), this.rootOf(other)];
    if (root !== otherRoot) this.parents.set(root, otherRoot);
  }

  /** The same item for all of a set. */
  rootOf(item: T): T {
    let root = item;
    for (let parent = this.parents.get(root); parent !== undefined; parent = this.parents.get(root)) {
      const next = this.parents.get(parent) ?? parent;
      this.parents.set(root, next);
      root = next;
    }
    return root;
  }

  /** In the items' order. */
  groups(items: readonly T[]): T[][] {
    return [...groupBy(items, (item) => this.rootOf(item)).values()];
  }
}
