import { formatTokens, listOf } from "../../report/format.js";
import type { ContextSubject } from "../context/session.js";
import type { Rule } from "./rule.js";

const MOST_TOKENS = 30_000;
const PARTS_NAMED = 3;

export const heavyStartup: Rule<ContextSubject> = {
  code: "heavy-startup",
  headline: "The first prompt was large",
  instruction:
    "Keep this file short: it is sent with every request. Put what is seldom needed in skills or linked files.",
  check({ threads: [main], report: { startupTokens, startupParts, continued } }) {
    if (main?.agentId !== null || continued || startupTokens <= MOST_TOKENS) return [];
    const largest = startupParts?.slice(0, PARTS_NAMED).map(({ name, tokens }) => `${name} (${formatTokens(tokens)})`);
    // Start-up outlives compactions: it is written once and read by every later request.
    const perToken = main.rates.reduce<number | null>(
      (usd, rates, index) =>
        usd === null || !rates ? null : usd + (index === 0 ? rates.cacheWrite : rates.cacheRead) / 1e6,
      0,
    );
    return [
      {
        tokens: startupTokens,
        savingUsd: perToken && perToken * (startupTokens - MOST_TOKENS),
        basis: "estimated",
        message: `The session started with ${formatTokens(startupTokens)} tokens, which every request carries.${largest ? ` The largest parts: ${listOf(largest)}.` : ""}`,
        advice:
          "Shorten CLAUDE.md and other memory files, and turn off the MCP servers and plugins that this project does not use.",
      },
    ];
  },
};
