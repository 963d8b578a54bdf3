/** An account with what a database's sums cannot show taken out: the split of prompts by cause. */
export function asFarAsSumsShow({ byCause, cacheRebuilds: _, costByTokenKind, ...account }) {
  const rounded = (usd) => Number(usd.toFixed(6));
  const costOf = (name) => rounded(byCause.find(({ cause }) => cause === name)?.costUsd ?? 0);
  return {
    ...account,
    causes: [costOf("output"), costOf("side-requests"), rounded(byCause.reduce((usd, row) => usd + row.costUsd, 0))],
    kinds: costByTokenKind && Object.values(costByTokenKind).map(rounded),
  };
}
