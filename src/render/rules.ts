/** What `context --rules` prints. */

import { rulesText } from "../analysis/findings/context/instructions.js";
import type { ContextReport, Instruction } from "../report/context-report.js";
import { formatTokens, formatUsd, plural } from "../report/format.js";

export function rulesBlock(instructions: Instruction[]): string {
  return instructions.length > 0 ? `${rulesText(instructions)}\n` : "";
}

/** The figures behind each line of the block. */
export function reasonsOfRules({ instructions, findings }: Pick<ContextReport, "instructions" | "findings">): string[] {
  if (findings.length === 0) return ["No findings, so there are no rules to add."];
  if (instructions.length === 0)
    return ["No line in CLAUDE.md would help with the findings. See them without --rules."];
  const figures = instructions.flatMap(({ reasons }, index) =>
    reasons.map(({ name, cases, tokens, savingUsd, basis }) => {
      const saving = savingUsd === null ? "" : `, saves ${formatUsd(savingUsd, basis)}`;
      return `Rule ${index + 1}${name === null ? "" : `, ${name}`}: ${plural(cases, "case")}, ${formatTokens(tokens)} tokens${saving}.`;
    }),
  );
  return [
    "",
    "Why these rules:",
    ...figures,
    "To keep them in a project's CLAUDE.md, run ccunseen apply --rules there.",
  ];
}
