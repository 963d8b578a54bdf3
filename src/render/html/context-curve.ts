import { scaleLinear } from "d3-scale";
import { area, curveStepAfter } from "d3-shape";
import type { ContextCurve } from "../../analysis/cost/charts.js";
import { KIND_NAMES } from "../../report/causes.js";
import { formatTokens } from "../../report/format.js";
import { maxBy, sum } from "../../util/collections.js";
import { CHARACTER, type Drawing, horizontalGrid, label, shape, shorten, tooltip } from "./svg.js";

const [LEFT, HEIGHT, LABEL_ROW] = [46, 170, 18];
type Jump = [index: number, point: ContextCurve["points"][number]];
const JUMPS_LABELLED = 3;
const WIDEST_LABEL = 280;
const MOST_POINTS = 600;

export function drawCurve({ points, layers }: ContextCurve, width: number): Drawing {
  const jumps = largestJumps(points);
  const top = 12 + jumps.length * LABEL_ROW;
  const bottom = top + HEIGHT;
  const x = scaleLinear([0, points.length], [LEFT, width]);
  const y = scaleLinear([0, points.reduce((most, point) => Math.max(most, point.tokens), 1)], [bottom, top]).nice(4);
  const perPoint = Math.ceil(points.length / MOST_POINTS);
  // Of each few requests, the largest stands for all.
  const drawn = Array.from({ length: Math.ceil(points.length / perPoint) }, (_, column) => {
    const from = column * perPoint;
    const [offset = 0] = maxBy(points.slice(from, from + perPoint).entries(), ([, { tokens }]) => tokens) ?? [];
    return { left: x(from), index: from + offset };
  });
  drawn.push({ left: width, index: drawn.at(-1)?.index ?? 0 });
  // Each layer reaches down to the axis and is drawn over the one above it, which halves the page's size.
  const areas = layers.map(({ kind }, level) => {
    const below = layers.slice(0, level + 1);
    const tops = drawn.map(({ left, index }): [number, number] => [
      left,
      Math.round(y(sum(below, ({ tokens }) => tokens[index]))),
    ]);
    const corners = tops.filter(([, top], at) => top !== tops[at - 1]?.[1] || at === tops.length - 1);
    const d = area().curve(curveStepAfter).y0(bottom).digits(0)(corners) ?? "";
    return shape("path", { class: `kind ${kind}`, d }, tooltip(KIND_NAMES[kind].all));
  });
  const cuts = new Set(points.flatMap((point, index) => (point.compactedAfter ? [Math.round(x(index + 1))] : [])));
  const numbers = x.ticks(width > 500 ? 8 : 4).filter((tick) => Number.isInteger(tick) && tick > 0);
  const shapes = [
    ...horizontalGrid(y.ticks(4), y, LEFT, width, (tokens) => formatTokens(tokens).replace(".0", "")),
    ...areas.reverse(),
    ...[...cuts].map((at) =>
      shape("line", { class: "cut", x1: at, x2: at, y1: top - 8, y2: bottom }, tooltip("Compaction")),
    ),
    ...numbers.map((tick) => label(`${tick}`, x(tick - 0.5), bottom + 16, { class: "dim", "text-anchor": "middle" })),
    ...jumpLabels(jumps, x, y, width),
  ];
  return { height: bottom + 22, shapes };
}

/** From left to right. */
function largestJumps(points: ContextCurve["points"]): Jump[] {
  return [...points.entries()]
    .filter(([, point]) => point.addedTokens > point.tokens / 50)
    .sort(([, a], [, b]) => b.addedTokens - a.addedTokens)
    .slice(0, JUMPS_LABELLED)
    .sort(([a], [b]) => a - b);
}

/** Each label has a row of its own above the curve, and a line down to its jump. */
function jumpLabels(
  jumps: Jump[],
  x: (index: number) => number,
  y: (tokens: number) => number,
  width: number,
): string[] {
  const parts = jumps.map(([index, { tokens, addedTokens, cause }], row) => {
    const [at, baseline] = [x(index), (row + 1) * LABEL_ROW - 5];
    const whole = shorten(`+${formatTokens(addedTokens)} ${cause ?? ""}`.trim(), WIDEST_LABEL);
    const pointsLeft = at > width / 2 && at + whole.length * CHARACTER > width;
    const text = shorten(whole, (pointsLeft ? at : width - at) - 6);
    return {
      mark:
        shape("line", { class: "leader", x1: at, x2: at, y1: baseline - 10, y2: y(tokens) }) +
        shape("circle", { class: "jump", cx: at, cy: y(tokens), r: 3.5 }, tooltip(whole)),
      text: label(text, at + (pointsLeft ? -5 : 5), baseline, {
        class: "halo",
        "text-anchor": pointsLeft ? "end" : "start",
      }),
    };
  });
  return [...parts.map(({ mark }) => mark), ...parts.map(({ text }) => text)];
}
