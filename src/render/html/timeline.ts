import { scaleLinear } from "d3-scale";
import type { Timeline } from "../../analysis/cost/charts.js";
import { formatDuration, plural } from "../../report/format.js";
import { type Drawing, label, shape, shorten, tooltip } from "./svg.js";

const LANE = 28;
const MOST_LANES = 16;
const STEPS_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];

export function drawTimeline({ start, end, lanes }: Timeline, width: number): Drawing {
  const left = width > 500 ? 150 : 96;
  const x = scaleLinear([start, end], [left + 6, width - 8]).clamp(true);
  // Marks that would cover each other are drawn once, which also bounds the size of the page.
  const places = (times: number[], apart: number): number[] => [
    ...new Map(times.map((time) => [Math.round(x(time) / apart), Math.round(x(time))])).values(),
  ];
  const busiest = new Set(
    lanes
      .toSorted(
        (a, b) =>
          Number(b === lanes[0]) - Number(a === lanes[0]) ||
          b.sent.length - a.sent.length ||
          b.requests.length - a.requests.length,
      )
      .slice(0, MOST_LANES),
  );
  const shown = lanes.filter((lane) => busiest.has(lane));
  const bottom = shown.length * LANE;
  const wanted = (end - start) / 1000 / ((width - left) / 110);
  const stepMs = (STEPS_SECONDS.find((step) => step >= wanted) ?? Math.ceil(wanted / 86_400) * 86_400) * 1000;
  const shapes: string[] = [];
  for (let ms = 0; ms <= end - start; ms += stepMs) {
    const at = x(start + ms);
    shapes.push(
      shape("line", { class: "grid", x1: at, x2: at, y1: 0, y2: bottom }),
      label(formatDuration(ms), at, bottom + 15, { class: "dim", "text-anchor": at > width - 28 ? "end" : "middle" }),
    );
  }
  for (const [index, lane] of shown.entries()) {
    const middle = index * LANE + LANE / 2;
    const dots = (times: number[]): string =>
      places(times, 10)
        .map((cx) => `M${cx - 4.5} ${middle}a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0`)
        .join("");
    const marks = [
      [
        "ticks",
        places(lane.requests, 3)
          .map((at) => `M${at} ${middle - 8}v16`)
          .join(""),
      ],
      ["skipped", dots(lane.skipped)],
      ["unseen", dots(lane.sent)],
    ].flatMap(([style = "", d = ""]) => (d ? [shape("path", { class: style, d })] : []));
    const about = `${lane.label}: ${plural(lane.requests.length, "request")}, ${plural(lane.sent.length, "summary", "summaries")} sent, ${lane.skipped.length} skipped`;
    const track = shape("rect", {
      class: "track",
      x: x(lane.start) - 4,
      y: middle - 10,
      width: Math.max(0, x(lane.end) - x(lane.start)) + 8,
      height: 20,
      rx: 4,
    });
    shapes.push(
      shape(
        "g",
        { class: "lane" },
        tooltip(about) + label(shorten(lane.label, left), 0, middle + 4) + track + marks.join(""),
      ),
    );
  }
  if (lanes.length > shown.length)
    shapes.push(label(`+${lanes.length - shown.length} agents`, 0, bottom + 15, { class: "dim" }));
  return { height: bottom + 22, shapes };
}
