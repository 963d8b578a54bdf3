import { expectNear } from "./cli.js";

/** An account without the split of its dollars, which a database's sums show only in part, its activity and its attributes. */
export function asFarAsSumsShow({
  byCause: _causes,
  cacheRebuilds: _rebuilds,
  costByTokenKind: _kinds,
  activity: _activity,
  attributes: _attributes,
  ...account
}) {
  return account;
}

/** Where the client's prices differ from the table's, a sum is split less exactly than its requests are. */
export function expectCausesOfSums(summed, itemised) {
  const costOf = ({ byCause }, ...causes) =>
    byCause.reduce((usd, row) => usd + (causes.includes(row.cause) ? row.costUsd : 0), 0);
  for (const cause of ["output", "side-requests"]) expectNear(costOf(summed, cause), costOf(itemised, cause), 0.02);
  expectNear(costOf(summed, "unexplained"), costOf(itemised, "startup", "replies", "incoming", "cache-rebuild"), 0.02);
  for (const [kind, usd] of Object.entries(itemised.costByTokenKind))
    expectNear(summed.costByTokenKind[kind], usd, 0.02);
}

const flat = (usd) => ({ input: usd, cacheWrite5m: usd, cacheWrite1h: usd, cacheRead: usd, output: usd });
/** $1 a million tokens, and $10 in prompts of over 50,000: a tier that the built-in table lacks. */
export const TIERED_PRICES = { models: { house: { ...flat(1), longPrompt: { ...flat(10), over: 50_000 } } } };
