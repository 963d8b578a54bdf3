import type { Chart } from "../../analysis/cost/charts.js";
import { COST_CAUSES, KIND_NAMES, SHORT_CAUSE_NAMES } from "../../report/causes.js";
import { drawBars, drawPairs } from "./bars.js";
import { drawCurve, MARK_NAMES } from "./context-curve.js";
import { type Drawing, legend, shape } from "./svg.js";
import { drawTime } from "./time-chart.js";
import { drawTimeline } from "./timeline.js";
import { drawWindows } from "./window-curve.js";

/** Each chart is laid out for each width, since one scaled down to a phone could not be read. */
const WIDTHS = { wide: 860, narrow: 360 };
const WIDTHS_IN_A_COLUMN = { ...WIDTHS, half: 560 };

export function drawChart(chart: Chart, title: string, isInColumn: boolean): string {
  const pictures = Object.entries(isInColumn ? WIDTHS_IN_A_COLUMN : WIDTHS).map(([size, width]) => {
    const { height, shapes } = draw(chart, width);
    return shape(
      "svg",
      { class: size, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
      shapes.join(""),
    );
  });
  return pictures.join("") + legendOf(chart);
}

function draw(chart: Chart, width: number): Drawing {
  if (chart.type === "timeline") return drawTimeline(chart, width);
  if (chart.type === "context") return drawCurve(chart, width);
  if (chart.type === "windows") return drawWindows(chart, width);
  if (chart.type === "pairs") return drawPairs(chart, width);
  return chart.type === "days" ? drawTime(chart, width) : drawBars(chart.bars, width);
}

function legendOf(chart: Chart): string {
  if (chart.type === "timeline" && !chart.lanes.some(({ sent, skipped }) => sent.length + skipped.length > 0))
    return legend([["ticks", "request"]]);
  if (chart.type === "timeline")
    return legend([
      ["ticks", "request"],
      ["sent", "summary sent"],
      ["skipped", "summary skipped"],
    ]);
  if (chart.type === "context")
    return legend([
      ...(chart.layers ?? []).map(({ kind }): [string, string] => [`kind ${kind}`, KIND_NAMES[kind].all]),
      ...Object.entries(MARK_NAMES).filter(([kind]) => chart.marks.some((mark) => mark.kind === kind)),
    ]);
  if (chart.type === "windows")
    return legend([
      ["seen", "saving"],
      ["faint", "its range"],
      ["sent", "in the plan"],
    ]);
  if (chart.type === "pairs")
    return legend([
      ["faint", "before"],
      ["seen", "after"],
    ]);
  if (chart.type === "days") {
    const used = COST_CAUSES.filter((each) =>
      chart.columns.some(({ byCause }) => byCause.some(({ cause }) => cause === each)),
    );
    return legend(used.map((cause) => [`cause cause-${cause}`, SHORT_CAUSE_NAMES[cause]]));
  }
  return chart.bars.some(({ style }) => style === "unseen")
    ? legend([
        ["seen", "in transcripts"],
        ["unseen", "unseen: in no transcript"],
      ])
    : "";
}
