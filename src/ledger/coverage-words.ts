/** An exported record says what its inputs covered, as words: `watched total=reported share=priced`. */
import { asBasis, type Basis } from "../claude/usage.js";
import type { Request } from "../profile/profile.js";
import type { JoinedRequest } from "./ledger.js";

/** The released word for `complete`: the inputs showed every request. */
export const COMPLETE_WORD = "watched";

export function coverageWords({ complete, pooled, coverage: { total, share, countable } }: Request): string {
  return [
    complete && COMPLETE_WORD,
    pooled && "pooled",
    total && `total=${total}`,
    share && `share=${share}`,
    !countable && "uncounted",
  ]
    .filter(Boolean)
    .join(" ");
}

export function fromCoverageWords(text: string): Pick<JoinedRequest, "complete" | "pooled" | "coverage"> {
  const words = text.split(" ");
  const basisOf = (key: string): Basis | null => asBasis(words.find((word) => word.startsWith(key))?.slice(key.length));
  const countable = !words.includes("uncounted");
  return {
    complete: words.includes(COMPLETE_WORD),
    pooled: words.includes("pooled"),
    // With nothing more to say, the request stays open to the totals of other inputs.
    coverage:
      text === COMPLETE_WORD
        ? null
        : { total: basisOf("total="), share: basisOf("share="), countable, transcripts: false, unseen: null },
  };
}
