import type { Finding } from "../../report/report.js";
import type { ContextSubject } from "../context/session.js";
import { heavyStartup } from "./heavy-startup.js";
import { largeToolResult } from "./large-tool-result.js";
import { redoneSubagentWork } from "./redone-subagent-work.js";
import { repeatedRead } from "./repeated-read.js";
import { applyRules } from "./rule.js";
import { undelegatedExploration } from "./undelegated-exploration.js";
import { wholeFileRead } from "./whole-file-read.js";

export const CONTEXT_RULES = [
  wholeFileRead,
  largeToolResult,
  repeatedRead,
  redoneSubagentWork,
  undelegatedExploration,
  heavyStartup,
];

export function contextFindings(subject: ContextSubject): Finding[] {
  return applyRules(CONTEXT_RULES, subject, subject.report.id);
}

/** A block for CLAUDE.md, with a line for each kind of finding that was seen. Empty if none was. */
export function rulesFor(findings: Finding[]): string {
  const lines = CONTEXT_RULES.flatMap(({ code, instruction }) =>
    instruction && findings.some((finding) => finding.code === code) ? [`- ${instruction}`] : [],
  );
  return lines.length > 0 ? `## Keep the context small\n\n${lines.join("\n")}\n` : "";
}
