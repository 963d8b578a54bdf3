import { scaleLinear, scalePoint } from "d3-scale";
import type { WindowCurve } from "../../analysis/cost/charts.js";
import { formatRoughUsd, formatWindow, plural } from "../../report/format.js";
import { type Drawing, horizontalGrid, label, shape, tooltip } from "./svg.js";

type Point = WindowCurve["points"][number];

const [LEFT, TOP, BOTTOM] = [52, 22, 180];

export function drawWindows({ points }: WindowCurve, width: number): Drawing {
  const place = scalePoint(
    points.map(({ value }) => value),
    [LEFT, width],
  ).padding(0.5);
  const ends = points.flatMap(({ saving: { low, high } }) => [low, high]);
  const y = scaleLinear([Math.min(0, ...ends), Math.max(0, ...ends)], [BOTTOM, TOP]).nice(4);
  const x = ({ value }: Point): number => place(value) ?? 0;
  const line = (some: Point[], end: keyof Point["saving"]): string =>
    some.map((point) => `${x(point).toFixed(1)},${y(point.saving[end]).toFixed(1)}`).join(" ");
  const marks = points.flatMap((point) => {
    const { value, saving, compactions, isChosen } = point;
    const amount = formatRoughUsd(saving.usd, "estimated");
    const dot = { class: isChosen ? "unseen" : "seen", cx: x(point), cy: y(saving.usd), r: isChosen ? 6 : 4 };
    const centred = { "text-anchor": "middle" };
    return [
      shape("circle", dot, tooltip(`${formatWindow(value)}: ${amount}, ${plural(compactions, "more compaction")}`)),
      isChosen || place.step() > 60 ? label(amount, x(point), y(saving.usd) - 11, { class: "halo", ...centred }) : "",
      label(formatWindow(value), x(point), BOTTOM + 17, { class: "dim", ...centred }),
    ];
  });
  return {
    height: BOTTOM + 24,
    shapes: [
      ...horizontalGrid(y.ticks(4), y, LEFT, width, (usd) => `${usd < 0 ? "-" : ""}$${Math.abs(usd)}`),
      shape("polygon", { class: "band", points: `${line(points, "high")} ${line(points.toReversed(), "low")}` }),
      shape("polyline", { class: "trend", points: line(points, "usd") }),
      ...marks,
    ],
  };
}
