import type { PriceTable } from "../../claude/prices.js";
import { isConversation } from "../../claude/query-source.js";
import type { Profile } from "../../profile/profile.js";
import { earliest, latest } from "../../util/collections.js";
import { type Plain, PlainSet } from "../../util/plain-data.js";
import { AccountSums } from "./account.js";
import { Caveats } from "./caveats.js";

/** What a report says of all its requests together. Each session has its own, and they merge. */
export class Totals {
  readonly caveats = new Caveats();
  /** Of the threads. */
  readonly models = new PlainSet<string>();
  start: number | null = null;
  end: number | null = null;

  constructor(readonly sums: AccountSums = new AccountSums(true)) {}

  static of({ session, requests, ticks }: Profile, prices: PriceTable): Totals {
    const totals = new Totals(AccountSums.of({ requests, ticks, agents: session.agents }, true, prices));
    for (const request of requests) {
      const { model, source, sentAt, endedAt } = request;
      totals.caveats.add(request);
      if (model !== null && !totals.models.has(model) && isConversation(source)) totals.models.add(model);
      totals.start = earliest(totals.start, sentAt ?? endedAt);
      totals.end = latest(totals.end, endedAt);
    }
    return totals;
  }

  merge(other: Plain<Totals>): this {
    this.sums.merge(other.sums);
    this.caveats.merge(other.caveats);
    for (const model of other.models) this.models.add(model);
    this.start = earliest(this.start, other.start);
    this.end = latest(this.end, other.end);
    return this;
  }
}
