import type { Finding } from "../../report/report.js";
import { compareText } from "../../util/collections.js";
import { tidy } from "../spend.js";
import { cacheRewrite } from "./cache-rewrite.js";
import { costlySuggestions } from "./costly-suggestions.js";
import { costlySummaries } from "./costly-summaries.js";
import { expensiveReader } from "./expensive-reader.js";
import { haikuOver100k } from "./haiku-over-100k.js";
import { applyRules, type CostSubject } from "./rule.js";

export const COST_RULES = [costlySummaries, costlySuggestions, haikuOver100k, expensiveReader, cacheRewrite];

export function costFindings(subject: CostSubject): Finding[] {
  return applyRules(COST_RULES, subject, subject.session.id);
}

export function ranked(findings: Finding[]): Finding[] {
  for (const finding of findings) finding.savingUsd &&= tidy(finding.savingUsd);
  return findings.sort(
    (a, b) =>
      (b.savingUsd ?? -1) - (a.savingUsd ?? -1) || (b.tokens ?? 0) - (a.tokens ?? 0) || compareText(a.code, b.code),
  );
}
