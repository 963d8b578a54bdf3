import { scaleLinear } from "d3-scale";
import { area, curveStepAfter } from "d3-shape";
import type { ContextChart } from "../../analysis/cost/charts.js";
import { KIND_NAMES } from "../../report/causes.js";
import { thinned } from "../../report/curve.js";
import { formatMinute, formatTokens } from "../../report/format.js";
import { sum } from "../../util/collections.js";
import { CHARACTER, type Drawing, horizontalGrid, label, shape, shorten, tooltip } from "./svg.js";

const [LEFT, HEIGHT, LABEL_ROW] = [46, 170, 18];
const WIDEST_LABEL = 280;
const MOST_POINTS = 600;
export const MARK_NAMES = { compaction: "compaction", pause: "pause that let the cache expire" };

export function drawCurve(chart: ContextChart, width: number): Drawing {
  const { curve, kept } = thinned(chart, MOST_POINTS);
  const { tokens, perPoint, marks, span, layers = [] } = curve;
  const labelled = marks.filter((mark) => mark.label !== undefined).sort((a, b) => a.at - b.at);
  const top = 12 + labelled.length * LABEL_ROW;
  const bottom = top + HEIGHT;
  const x = scaleLinear([0, tokens.length * perPoint], [LEFT, width]);
  const y = scaleLinear([0, Math.max(1, ...tokens)], [bottom, top]).nice(4);
  const areaOf = (sizes: number[]): string => {
    const tops = [...sizes, sizes.at(-1) ?? 0].map((size, point): [number, number] => [
      x(point * perPoint),
      Math.round(y(size)),
    ]);
    const corners = tops.filter(([, top], at) => top !== tops[at - 1]?.[1] || at === tops.length - 1);
    return area().curve(curveStepAfter).y0(bottom).digits(0)(corners) ?? "";
  };
  // Each layer reaches down to the axis and is drawn over the one above it, which halves the page's size.
  const areas = layers.map(({ kind }, level) => {
    const sizes = kept.map((index) => sum(layers.slice(0, level + 1), (layer) => layer.tokens[index]));
    return shape("path", { class: `kind ${kind}`, d: areaOf(sizes) }, tooltip(KIND_NAMES[kind].all));
  });
  const lines = marks.flatMap(({ at, kind }) => {
    if (kind !== "compaction" && kind !== "pause") return [];
    const place = x(kind === "pause" ? at : at + 1);
    return shape("line", { class: kind, x1: place, x2: place, y1: top - 8, y2: bottom }, tooltip(MARK_NAMES[kind]));
  });
  const below = (text: string, at: number, anchor: string): string =>
    label(text, at, bottom + 16, { class: "dim", "text-anchor": anchor });
  const axis = span
    ? [below(formatMinute(span[0]), LEFT, "start"), below(formatMinute(span[1]), width, "end")]
    : x
        .ticks(width > 500 ? 8 : 4)
        .filter((tick) => Number.isInteger(tick) && tick > 0)
        .map((tick) => below(`${tick}`, x(tick - 0.5), "middle"));
  const points = labelled.map(({ at, kind, label: text }) => ({
    x: x(at),
    y: y(tokens[Math.floor(at / perPoint)] ?? 0),
    text: kind === "prompt" ? `Prompt ${text}` : (text as string),
  }));
  const shapes = [
    ...horizontalGrid(y.ticks(4), y, LEFT, width, (size) => formatTokens(size).replace(".0", "")),
    ...(areas.length > 0 ? areas.reverse() : [shape("path", { class: "filled", d: areaOf(tokens) })]),
    ...lines,
    ...axis,
    ...pointLabels(points, width),
  ];
  return { height: bottom + 22, shapes };
}

/** Each label has a row of its own above the curve, and a line down to its point. */
function pointLabels(points: { x: number; y: number; text: string }[], width: number): string[] {
  const parts = points.map(({ x, y, text }, row) => {
    const baseline = (row + 1) * LABEL_ROW - 5;
    const whole = shorten(text, WIDEST_LABEL);
    const pointsLeft = x > width / 2 && x + whole.length * CHARACTER > width;
    return {
      mark:
        shape("line", { class: "leader", x1: x, x2: x, y1: baseline - 10, y2: y }) +
        shape("circle", { class: "jump", cx: x, cy: y, r: 3.5 }, tooltip(whole)),
      text: label(shorten(whole, (pointsLeft ? x : width - x) - 6), x + (pointsLeft ? -5 : 5), baseline, {
        class: "halo",
        "text-anchor": pointsLeft ? "end" : "start",
      }),
    };
  });
  return [...parts.map(({ mark }) => mark), ...parts.map(({ text }) => text)];
}
