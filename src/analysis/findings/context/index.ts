import type { ContextSubject } from "../../context/session.js";
import { applyRules } from "../rule.js";
import { heavyStartup } from "./heavy-startup.js";
import type { ContextFinding, ContextRule } from "./instructions.js";
import { largeAddition } from "./large-addition.js";
import { largeToolResult } from "./large-tool-result.js";
import { redoneSubagentWork } from "./redone-subagent-work.js";
import { repeatedRead } from "./repeated-read.js";
import { undelegatedExploration } from "./undelegated-exploration.js";
import { wholeFileRead } from "./whole-file-read.js";

export const CONTEXT_RULES: ContextRule[] = [
  wholeFileRead,
  largeToolResult,
  largeAddition,
  repeatedRead,
  redoneSubagentWork,
  undelegatedExploration,
  heavyStartup,
];

export function contextFindings(subject: ContextSubject): ContextFinding[] {
  return applyRules(CONTEXT_RULES, subject, subject.report.id);
}
