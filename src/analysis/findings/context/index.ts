import type { ContextSubject } from "../../context/session.js";
import type { Replayed } from "../../replay/replay.js";
import { applyRules } from "../rule.js";
import { heavyStartup } from "./heavy-startup.js";
import type { ContextFinding, ContextRule } from "./instructions.js";
import { largeAddition } from "./large-addition.js";
import { largeToolResult } from "./large-tool-result.js";
import { redoneSubagentWork } from "./redone-subagent-work.js";
import { repeatedRead } from "./repeated-read.js";
import { Sparing } from "./sparing.js";
import { undelegatedExploration } from "./undelegated-exploration.js";
import { wholeFileRead } from "./whole-file-read.js";

/** Where two rules would save the same tokens, the earlier one gets them. */
export const CONTEXT_RULES: ContextRule[] = [
  repeatedRead,
  wholeFileRead,
  largeToolResult,
  largeAddition,
  redoneSubagentWork,
  undelegatedExploration,
  heavyStartup,
];

/** `replayed` is the session under the plan. */
export function contextFindings(subject: ContextSubject, replayed: Replayed[]): ContextFinding[] {
  return applyRules(CONTEXT_RULES, { ...subject, sparing: new Sparing(replayed) }, subject.report.id);
}
