/** Everything that entered a session's contexts, each with what carrying it cost. */

import type { PriceTable } from "../../claude/prices.js";
import { type Basis, weakest } from "../../claude/usage.js";
import type { Addition } from "../../facts/detail.js";
import type { Session } from "../../ledger/ledger.js";
import type { CarryingCost, ItemReport, KindReport } from "../../report/context-report.js";
import { compareText, groupBy, sum } from "../../util/collections.js";
import { costliestFirst, knownSum, tidy } from "../sums/spend.js";
import type { Step } from "../threads.js";
import { type Carrying, carryingsOf } from "./carrying.js";
import { type Contents, contentsOf, sideOf } from "./contents.js";
import { requestsOf, type TreeNode } from "./requests.js";
import type { Sized } from "./sizes.js";

/** A request with all that is known of it. */
export interface Followed extends Contents, Carrying {
  request: TreeNode;
}

export interface Item {
  addition: Addition;
  /** The first request that held it. */
  request: TreeNode;
  /** The request that wrote it, or else the first that held it. */
  owner: Step;
  addedTokens: number;
  isEstimate: boolean;
  timesReread: number;
  costUsd: number | null;
  basis: Basis | null;
}

/** Each request comes before those that go on from it. */
export function follow(session: Session, prices: PriceTable): Followed[] {
  const requests = requestsOf(session);
  const contents = contentsOf(requests);
  return carryingsOf(requests, contents, prices).map(({ rates, warm, paid }, place) => {
    const { size, kept, inherited, reply, incoming, uncounted } = contents[place] as Contents;
    return {
      request: requests[place] as TreeNode,
      size,
      kept,
      inherited,
      reply,
      incoming,
      uncounted,
      rates,
      warm,
      paid,
    };
  });
}

export function itemsOf(followed: Followed[]): Item[] {
  const items: Item[] = [];
  const shared = new Map<string | null, Item>();
  const add = (item: Item, id: string | null): void => {
    if (item.addedTokens === 0) return;
    const known = id === null ? undefined : shared.get(id);
    if (known) addBranch(known, item);
    else items.push(item);
    if (!known && id !== null) shared.set(id, item);
  };
  for (const each of followed) {
    const { request, inherited, reply, incoming, paid } = each;
    const { step, previous } = request;
    const forksAt = previous && previous.next.length > 1 ? previous.place : null;
    for (const part of inherited) add(itemOf(part, each, paid.oldUsd, step), null);
    for (const [index, part] of reply.entries())
      add(
        itemOf(part, each, paid.newUsd, previous?.step ?? step),
        forksAt === null ? null : `reply ${forksAt} ${index}`,
      );
    for (const part of incoming) add(itemOf(part, each, paid.newUsd, step), part.addition.sharedId);
  }
  return items;
}

function itemOf(
  { addition, tokens, isEstimate }: Sized,
  { request, warm, paid }: Followed,
  firstUsd: number,
  owner: Step,
): Item {
  const side = sideOf(addition);
  return {
    addition,
    request,
    owner,
    addedTokens: tokens,
    isEstimate,
    timesReread: side === "lasting" ? request.lastPlace - request.place : warm.timesReread,
    costUsd: paid.basis && tokens * (firstUsd + paid.laterUsd[side]),
    basis: paid.basis && (isEstimate || paid.lacksCost ? "estimated" : paid.basis),
  };
}

/** It was added once. Another branch only carries it further. */
function addBranch(item: Item, again: Item): void {
  item.timesReread += again.timesReread + 1;
  item.basis = (item.basis === null) === (again.basis === null) ? weakest(item.basis, again.basis) : "estimated";
  if (again.costUsd !== null) item.costUsd = (item.costUsd ?? 0) + again.costUsd;
}

export function totalOf(parts: readonly CarryingCost[]): CarryingCost {
  const { usd, basis } = knownSum(parts, ({ costUsd }) => costUsd);
  return {
    addedTokens: sum(parts, ({ addedTokens }) => addedTokens),
    rereadTokens: sum(parts, ({ rereadTokens }) => rereadTokens),
    costUsd: usd,
    basis: usd === null ? null : basis,
  };
}

/** From items, or from the rows of several sessions. */
export function byKindOf(parts: (ItemReport | KindReport)[]): KindReport[] {
  const totalUsd = sum(parts, ({ costUsd }) => costUsd);
  const rows = [...groupBy(parts, ({ kind }) => kind)].map(([kind, alike]): KindReport => {
    const total = totalOf(alike);
    return { kind, ...total, share: total.costUsd === null || totalUsd === 0 ? null : tidy(total.costUsd / totalUsd) };
  });
  return rows.sort((a, b) => costliestFirst(a, b) || b.addedTokens - a.addedTokens || compareText(a.kind, b.kind));
}
