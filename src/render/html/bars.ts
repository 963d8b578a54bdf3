import { scaleLinear } from "d3-scale";
import type { Bar, PairChart } from "../../analysis/cost/charts.js";
import { formatUsd } from "../../report/format.js";
import { CHARACTER, type Drawing, label, shape, shorten } from "./svg.js";

const BAR = 16;
const WIDEST_LABEL = 340;

interface BarRow {
  label: string;
  bars: { usd: number; amount: string; style: string }[];
  gapBefore: boolean;
}

/** On a phone, each label stands above its bars. */
function drawRows(rows: BarRow[], width: number): Drawing {
  const widthOf = (texts: string[]): number => Math.max(...texts.map((each) => each.length)) * CHARACTER + 16;
  const left = width > 500 ? Math.min(WIDEST_LABEL, widthOf(rows.map((row) => row.label))) : 0;
  const right = widthOf(rows.flatMap(({ bars }) => bars.map(({ amount }) => amount)));
  const x = scaleLinear(
    [0, Math.max(...rows.flatMap(({ bars }) => bars.map(({ usd }) => usd))) || 1],
    [0, width - left - right],
  );
  const shapes: string[] = [];
  let y = 0;
  for (const row of rows) {
    if (row.gapBefore) {
      shapes.push(shape("line", { class: "grid", x1: 0, x2: width, y1: y + 2, y2: y + 2 }));
      y += 12;
    }
    shapes.push(label(shorten(row.label, (left || width) - 10), 0, y + 13));
    if (left === 0) y += 19;
    for (const { usd, amount, style } of row.bars) {
      shapes.push(
        shape("rect", { class: style, x: left, y, width: usd > 0 ? Math.max(1, x(usd)) : 0, height: BAR, rx: 2 }),
        label(amount, left + x(usd) + 6, y + 13, { class: "dim" }),
      );
      y += BAR + 2;
    }
    y += 7;
  }
  return { height: y, shapes };
}

export function drawBars(bars: Bar[], width: number): Drawing {
  const rows = bars.map(({ label: name, costUsd, amount, style }, index) => ({
    label: name,
    bars: [{ usd: costUsd, amount, style: style === "seen" || style === "unseen" ? style : `cause cause-${style}` }],
    gapBefore: style === "unseen" && bars[index - 1]?.style === "seen",
  }));
  return drawRows(rows, width);
}

export function drawPairs({ pairs }: PairChart, width: number): Drawing {
  const bar = (usd: number, style: string): BarRow["bars"][number] => ({ usd, amount: formatUsd(usd), style });
  return drawRows(
    pairs.map(({ label: name, before, after }) => ({
      label: name,
      bars: [bar(before, "faint"), bar(after, "seen")],
      gapBefore: false,
    })),
    width,
  );
}
