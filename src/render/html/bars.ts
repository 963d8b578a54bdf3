import { scaleBand, scaleLinear } from "d3-scale";
import type { PairChart, SplitBar } from "../../analysis/cost/charts.js";
import { formatUsd } from "../../report/format.js";
import { DAY } from "../../util/calendar.js";
import { CHARACTER, type Drawing, horizontalGrid, label, shape, shorten, tooltip } from "./svg.js";

const BAR = 16;
const WIDEST_LABEL = 340;
const LONGEST_SPAN_DAYS = 400;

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

export function drawBars(bars: SplitBar[], width: number): Drawing {
  const rows = bars.map((bar, index) => ({
    label: bar.label,
    bars: [{ usd: bar.costUsd, amount: bar.amount, style: bar.unseenUsd > 0 ? "unseen" : "seen" }],
    gapBefore: bar.unseenUsd > 0 && bars[index - 1]?.unseenUsd === 0,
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

/** Days without requests keep their place, unless that would leave no room for the others. */
function daysBetween(bars: SplitBar[]): string[] {
  const [first = 0, last = 0] = [bars[0], bars.at(-1)].map((bar) => Date.parse(bar?.label ?? ""));
  const count = Math.round((last - first) / DAY) + 1;
  if (!(count <= LONGEST_SPAN_DAYS)) return bars.map((bar) => bar.label);
  return Array.from({ length: count }, (_, index) => new Date(first + index * DAY).toISOString().slice(0, 10));
}

export function drawDays(bars: SplitBar[], width: number): Drawing {
  const [left, top, bottom] = [52, 18, bars.length === 1 ? 90 : 160];
  const days = daysBetween(bars);
  const x = scaleBand(days, [left, Math.min(width, left + days.length * 100)]).padding(0.2);
  const y = scaleLinear([0, Math.max(...bars.map((bar) => bar.costUsd)) || 1], [bottom, top]).nice(3);
  const centre = (day: string): number => (x(day) ?? 0) + x.bandwidth() / 2;
  const widestAmount = Math.max(...bars.map(({ amount }) => amount.length)) * (CHARACTER + 1);
  const everyNth = Math.ceil(90 / x.step());
  const shapes = [
    ...horizontalGrid(y.ticks(3), y, left, width, (usd) => `$${usd}`),
    ...bars.map(({ label: day, costUsd, unseenUsd, amount }) => {
      const part = (style: string, from: number, to: number): string =>
        shape("rect", { class: style, x: x(day) ?? 0, y: y(to), width: x.bandwidth(), height: y(from) - y(to) });
      const value =
        x.step() > widestAmount
          ? label(amount, centre(day), y(costUsd) - 5, { class: "halo", "text-anchor": "middle" })
          : "";
      return shape(
        "g",
        {},
        tooltip(`${day}: ${amount}`) +
          part("seen", 0, costUsd - unseenUsd) +
          (unseenUsd > 0 ? part("unseen", costUsd - unseenUsd, costUsd) : "") +
          value,
      );
    }),
    ...days
      .filter((day, index) => index % everyNth === 0 && centre(day) < width - 34)
      .map((day) => label(day, centre(day), bottom + 17, { class: "dim", "text-anchor": "middle" })),
  ];
  return { height: bottom + 24, shapes };
}
