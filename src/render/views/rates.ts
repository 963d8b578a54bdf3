/** The rates of `compare`, and what they say. */
import type { Rate, RateName } from "../../analysis/compare/rates.js";
import { FEWEST_SESSIONS } from "../../report/difference.js";
import { formatPoints, formatShare, formatTokens, formatUsd, listOf, signed } from "../../report/format.js";
import { type Block, tableOf, text } from "../document.js";

interface Look {
  label: string;
  value(value: number): string;
  difference(size: number): string;
}

const amount = (label: string, format: (value: number) => string): Look => ({
  label,
  value: format,
  difference: format,
});
const share = (label: string): Look => ({ label, value: formatShare, difference: formatPoints });

const LOOKS: Record<RateName, Look> = {
  costPerPrompt: amount("Cost per prompt", formatUsd),
  contextPerRequest: amount("Context per request", formatTokens),
  startupTokens: amount("Start-up tokens", formatTokens),
  tokensPerRead: amount("Tokens per Read", formatTokens),
  rangedReadShare: share("Reads with a range"),
  delegatedShare: share("Reading by subagents"),
  rebuildShare: share("Rebuilds' share"),
  summaryShare: share("Summary share"),
  hiddenShare: share("Unseen share"),
};
const METHODS: Record<NonNullable<Rate["method"]>, string> = {
  "without-side-requests":
    "Cost per prompt leaves out extra requests such as summaries, since these inputs do not show them all.",
  inferred: "The summary share is inferred from subagents' times.",
};

function figure({ name, isEstimate }: Rate, value: number): string {
  return (isEstimate ? "~" : "") + LOOKS[name].value(value);
}

function intervalOf({ name, low, high }: Rate): string {
  if (low === null || high === null) return "";
  return [low, high]
    .map((bound) => signed(bound, LOOKS[name].difference))
    .join(" to ")
    .replace(" pt to", " to");
}

export function hasVerdicts(rates: Rate[]): boolean {
  return rates.some(({ low }) => low !== null);
}

export function ratesHeadline(rates: Rate[]): string {
  if (!hasVerdicts(rates)) return "There are too few sessions to tell a change from chance.";
  const changes = rates.flatMap((rate) => {
    const { name, verdict, before, after } = rate;
    const went = verdict === "lower" ? "fell" : "rose";
    return verdict === "unclear"
      ? []
      : `${LOOKS[name].label} ${went} from ${figure(rate, before)} to ${figure(rate, after)}.`;
  });
  if (changes.length === 0) return "No rate changed by more than sessions differ by chance.";
  return [...changes, ...(changes.length < rates.length ? ["The rest could be chance."] : [])].join(" ");
}

export function rateTable(rates: Rate[]): Block[] {
  if (rates.length === 0) return [];
  const tooFew = rates.filter(({ low }) => low === null).map(({ name }) => `“${LOOKS[name].label}”`);
  const notes = [
    ...(hasVerdicts(rates)
      ? [
          "The interval is from resampling whole sessions. About 1 verdict in 20 is chance, and a change can also come from different work.",
        ]
      : []),
    ...(tooFew.length === 0
      ? []
      : [
          `Too few sessions${hasVerdicts(rates) ? ` for ${listOf(tooFew)}` : ""}: a verdict needs ${FEWEST_SESSIONS} on each side.`,
        ]),
    ...rates.flatMap(({ method }) => (method ? METHODS[method] : [])),
  ];
  return [
    tableOf(
      rates,
      [
        { title: "Rate", holds: "text", cell: ({ name }) => LOOKS[name].label },
        { title: "Before", cell: (rate) => figure(rate, rate.before) },
        { title: "After", cell: (rate) => figure(rate, rate.after) },
        { title: "Change, 95% sure", cell: intervalOf },
        { title: "Sessions", spare: 1, cell: ({ sessions }) => `${sessions.before} → ${sessions.after}` },
        { title: "Verdict", cell: ({ verdict }) => verdict },
      ],
      ({ verdict }) => ({ tone: verdict === "unclear" ? "plain" : "strong" }),
    ),
    text(notes.join(" "), "dim"),
  ];
}
