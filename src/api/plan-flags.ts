/** `--try` and `--assume`, as people type them. */

import { areRivals, LEVER_NAMES, LEVERS } from "../analysis/plan/levers.js";
import { USUAL } from "../analysis/replay/changes.js";
import type { PriceTable } from "../claude/prices.js";
import { formatCount } from "../report/format.js";
import type { Assumptions, LeverValue } from "../report/plan.js";
import { UserError } from "../util/errors.js";
import { parseTokens } from "../util/quantities.js";

/** With more, even the largest window would be full again after a few steps. */
const MOST_ASSUMED_TOKENS = 500_000;

/** A list can also come as one text, with commas or spaces between its pairs. */
function pairsOf<Name extends string>(flag: string, texts: string[], names: Name[], example: string): [Name, string][] {
  return texts
    .flatMap((text) => text.trim().split(/[\s,]+(?=[a-z][\w-]*\s*=)/i))
    .map((text) => {
      const [, typed = "", value = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
      if (value.trim() === "")
        throw new UserError(`${flag} ${text} needs a name and a value, as in ${flag} ${example}.`);
      const name = names.find((each) => each === typed.trim().toLowerCase().replaceAll("_", "-"));
      if (name) return [name, value.trim().replace(/^(["'])(.*)\1$/, "$2")];
      throw new UserError(`${flag} ${text}: there is no ${typed.trim()}. Use one of ${names.join(", ")}.`);
    });
}

/** Undefined if nothing is to be tried. */
export function parseTried(texts: string[] = [], prices: PriceTable): LeverValue[] | undefined {
  const tried: LeverValue[] = [];
  for (const [lever, text] of pairsOf("--try", texts, LEVER_NAMES, "compact-window=200k")) {
    const value = LEVERS[lever].parse(`--try ${lever}=`, text, prices);
    const earlier = tried.find((each) => areRivals(each.lever, lever));
    if (!earlier) tried.push({ lever, value });
    else if (earlier.lever !== lever || earlier.value !== value)
      throw new UserError(
        `--try ${lever}=${text}: ${earlier.lever}=${earlier.value} was given already. Give one of them.`,
      );
  }
  return tried.length > 0 ? tried : undefined;
}

export function parseAssumed(texts: string[] = []): Partial<Assumptions> {
  const assumed: Partial<Assumptions> = {};
  for (const [name, text] of pairsOf("--assume", texts, Object.keys(USUAL) as (keyof Assumptions)[], "reread=10k")) {
    const tokens = parseTokens(`--assume ${name}`, text);
    if (tokens > MOST_ASSUMED_TOKENS)
      throw new UserError(
        `--assume ${name}=${text} is too many tokens. Give up to ${formatCount(MOST_ASSUMED_TOKENS)}.`,
      );
    if ((assumed[name] ?? tokens) !== tokens)
      throw new UserError(`--assume ${name}=${text}: ${name}=${assumed[name]} was given already. Give one of them.`);
    assumed[name] = tokens;
  }
  return assumed;
}
