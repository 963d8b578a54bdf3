/** Side requests that transcripts do not list, but leave traces of. */

import { RECAP, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import type { Request } from "../../profile/profile.js";
import type { Account } from "../../report/report.js";
import { addKnown } from "../../util/collections.js";
import type { Plain } from "../../util/plain-data.js";
import { tidy } from "./spend.js";

export class InferredSum {
  applies = false;
  sent = 0;
  usd: number | null = 0;
  /** All dollars of the requests that it applies to, the summaries' included. */
  ofUsd = 0;
  atMost = false;
  recaps: number | null = null;

  add({ complete, coverage, source, count, recapsAfter, inTranscript, inferred, costUsd }: Request): void {
    if (complete ? source !== UNKNOWN_SOURCE && coverage.countable : inTranscript)
      this.recaps = (this.recaps ?? 0) + (complete ? (source === RECAP ? (count ?? 0) : 0) : recapsAfter);
    if ((complete && coverage.share !== null) || !coverage.transcripts) return;
    this.applies ||= !complete || inferred !== null;
    this.ofUsd += costUsd ?? 0;
    if (!inferred) return;
    this.sent += inferred.sent;
    this.usd = this.usd === null || inferred.costUsd === null ? null : this.usd + inferred.costUsd;
    this.atMost ||= coverage.unseen === null;
    if (coverage.total === null) this.ofUsd += inferred.costUsd ?? 0;
  }

  merge(other: Plain<InferredSum>): void {
    this.applies ||= other.applies;
    this.sent += other.sent;
    this.usd = this.usd === null || other.usd === null ? null : this.usd + other.usd;
    this.ofUsd += other.ofUsd;
    this.atMost ||= other.atMost;
    this.recaps = addKnown(this.recaps, other.recaps);
  }

  /** `whole`: see `Sum`. Otherwise the remainder that holds the summaries' dollars is in another group. */
  result(whole: boolean): Pick<Account, "inferredSummaries" | "recaps"> {
    const { sent, usd, ofUsd, atMost, recaps } = this;
    const share = usd && (whole && ofUsd > 0 ? tidy(usd / ofUsd) : null);
    return { inferredSummaries: this.applies ? { sent, costUsd: usd && tidy(usd), share, atMost } : null, recaps };
  }
}
