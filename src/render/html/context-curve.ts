import { scaleLinear } from "d3-scale";
import { area, curveStepAfter, line } from "d3-shape";
import type { ContextCurve } from "../../analysis/charts.js";
import { formatTokens } from "../../report/format.js";
import { CHARACTER, type Drawing, horizontalGrid, label, shape, shorten, tooltip } from "./svg.js";

const [LEFT, TOP, BOTTOM] = [46, 22, 200];
const JUMPS_LABELLED = 3;
const MOST_POINTS = 600;

export function drawCurve({ points }: ContextCurve, width: number): Drawing {
  const x = scaleLinear([0, points.length], [LEFT, width]);
  const y = scaleLinear([0, points.reduce((most, point) => Math.max(most, point.tokens), 1)], [BOTTOM, TOP]).nice(4);
  const perPoint = Math.ceil(points.length / MOST_POINTS);
  const steps: [number, number][] = [];
  for (let index = 0; index < points.length; index += perPoint) {
    steps.push([x(index), y(Math.max(...points.slice(index, index + perPoint).map((point) => point.tokens)))]);
  }
  steps.push([width, steps.at(-1)?.[1] ?? BOTTOM]);
  const cuts = new Set(points.flatMap((point, index) => (point.compactedAfter ? [Math.round(x(index + 1))] : [])));
  const numbers = x.ticks(width > 500 ? 8 : 4).filter((tick) => Number.isInteger(tick) && tick > 0);
  const shapes = [
    ...horizontalGrid(y.ticks(4), y, LEFT, width, (tokens) => formatTokens(tokens).replace(".0", "")),
    shape("path", {
      class: "area",
      d:
        area()
          .curve(curveStepAfter)
          .y0(BOTTOM)
          .y1(([, top]) => top)
          .digits(0)(steps) ?? "",
    }),
    shape("path", { class: "curve", d: line().curve(curveStepAfter).digits(0)(steps) ?? "" }),
    ...[...cuts].map((at) =>
      shape("line", { class: "cut", x1: at, x2: at, y1: TOP - 8, y2: BOTTOM }, tooltip("Compaction")),
    ),
    ...numbers.map((tick) => label(`${tick}`, x(tick - 0.5), BOTTOM + 16, { class: "dim", "text-anchor": "middle" })),
    ...jumpLabels(points, x, y, width),
  ];
  return { height: BOTTOM + 22, shapes };
}

function jumpLabels(
  points: ContextCurve["points"],
  x: (index: number) => number,
  y: (tokens: number) => number,
  width: number,
): string[] {
  const jumps = [...points.entries()]
    .filter(([, point]) => point.addedTokens > point.tokens / 50)
    .sort(([, a], [, b]) => b.addedTokens - a.addedTokens);
  const placed: { from: number; to: number; y: number }[] = [];
  return jumps.slice(0, JUMPS_LABELLED).flatMap(([index, { tokens, addedTokens, cause }]) => {
    const text = shorten(`+${formatTokens(addedTokens)} ${cause ?? ""}`.trim(), Math.min(250, width / 2));
    const length = text.length * (CHARACTER - 0.6);
    // The curve mostly rises, so there is room above and to the left.
    const from = Math.max(LEFT + 4, Math.min(x(index) - length + 4, width - length));
    const box = { from, to: from + length, y: y(tokens) - 8 };
    const dot = shape("circle", { class: "seen", cx: x(index), cy: y(tokens), r: 3.5 }, tooltip(text));
    if (placed.some((other) => other.from < box.to && box.from < other.to && Math.abs(other.y - box.y) < 14))
      return [dot];
    placed.push(box);
    return [dot, label(text, box.from, box.y, { class: "halo" })];
  });
}
