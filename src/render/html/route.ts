/** Each view of a page has a link, such as `#day=2026-08-06&tool=Bash&search=test`. */

import type { Frame, FrameKind } from "../../report/frames.js";

export interface Route {
  /** The view is of the samples that have all of these frames. */
  picked: Pick<Frame, "kind" | "name">[];
  search: string;
  /** What the flame graph's top row shows. */
  order: "cause" | "session";
}

const OVERVIEW: Route = { picked: [], search: "", order: "cause" };

export function hashOf({ picked, search, order }: Route): string {
  const query = new URLSearchParams(picked.map(({ kind, name }): [string, string] => [kind, name]));
  if (search) query.append("search", search);
  if (order !== OVERVIEW.order) query.append("order", order);
  // A bare # would scroll to the top.
  return `#${query.toString() || "all"}`;
}

export function routeOf(hash: string): Route {
  const query = new URLSearchParams(hash.slice(1));
  return {
    picked: [...query]
      .filter(([key]) => !["search", "order", "all"].includes(key))
      .map(([kind, name]) => ({ kind: kind as FrameKind, name })),
    search: query.get("search") ?? "",
    order: query.get("order") === "session" ? "session" : "cause",
  };
}

export function linkTo(kind: FrameKind, name: string): string {
  return hashOf({ ...OVERVIEW, picked: [{ kind, name }] });
}
