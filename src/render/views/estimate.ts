import type { Estimate } from "../../analysis/estimate.js";
import { RELEASE } from "../../claude/client-version.js";
import { parseModelId } from "../../claude/model-id.js";
import { formatSummaries, formatTokens, formatUsd, plural } from "../../report/format.js";
import { type Document, table, text } from "../document.js";

export function estimateView(estimate: Estimate): Document {
  const { model, contextTokens, minutes, agents, mode, summaries, costUsd, models, assumptions } = estimate;
  const rows = models.map((each) => ({
    cells: [
      parseModelId(each.model).label,
      formatUsd(each.forkUsd, "estimated"),
      formatUsd(each.notesUsd, "estimated"),
    ],
  }));
  return {
    title: "Estimate of progress summaries",
    blocks: [
      {
        kind: "heading",
        text: `Estimate · ${parseModelId(model).label} · ${formatTokens(contextTokens)} tokens of context · ${plural(agents, "agent")} for ${minutes} min`,
      },
      text(`${formatSummaries(summaries)} would cost about ${formatUsd(costUsd)} in ${mode} mode.`, "strong"),
      table(
        ["Model", `Fork (before ${RELEASE.summariesFromNotes})`, `Notes (from ${RELEASE.summariesFromNotes})`],
        rows,
      ),
      { kind: "notes", lines: ["Assumptions:", ...assumptions.map((line) => `- ${line}`)] },
    ],
  };
}
