import type { ContextCurve } from "../analysis/cost/charts.js";
import { formatTokens } from "../report/format.js";

const HEIGHT = 4;
const LEVELS = " ▁▂▃▄▅▆▇█";
const AXIS_WIDTH = 8;
const WIDEST_COLUMN = 3;

/** One column for each request, or for each few of them when they do not fit. */
export function drawContextCurve(
  { points }: ContextCurve,
  width: number,
  paint: (text: string, colour: "dim" | "cyan" | "yellow") => string,
): string[] {
  const room = width - AXIS_WIDTH;
  const perColumn = Math.ceil(points.length / room);
  const repeat = Math.max(1, Math.min(WIDEST_COLUMN, Math.floor(room / points.length)));
  const columns = Array.from({ length: Math.ceil(points.length / perColumn) }, (_, index) => {
    const part = points.slice(index * perColumn, (index + 1) * perColumn);
    return {
      tokens: Math.max(...part.map((point) => point.tokens)),
      compacted: part.some((point) => point.compactedAfter),
    };
  });
  const peak = Math.max(1, ...columns.map((column) => column.tokens));
  const lines = Array.from({ length: HEIGHT }, (_, row) => {
    const floor = (HEIGHT - 1 - row) * 8;
    const cells = columns.map(({ tokens }) =>
      (LEVELS[Math.max(0, Math.min(8, Math.ceil((tokens / peak) * HEIGHT * 8) - floor))] as string).repeat(repeat),
    );
    const label = row === 0 ? `${formatTokens(peak)} ┤` : row === HEIGHT - 1 ? "0 ┤" : "│";
    return paint(label.padStart(AXIS_WIDTH), "dim") + paint(cells.join("").trimEnd(), "cyan");
  });
  const marks = columns
    .map(({ compacted }) => (compacted ? "▲" : " ").padStart(repeat))
    .join("")
    .trimEnd();
  if (marks === "") return lines;
  const legend = " compaction";
  return [
    ...lines,
    " ".repeat(AXIS_WIDTH) + paint(marks + (marks.length + legend.length <= room ? legend : ""), "yellow"),
  ];
}
