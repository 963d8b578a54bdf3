import { scaleBand, scaleLinear } from "d3-scale";
import type { TimeChart } from "../../analysis/cost/charts.js";
import { COST_CAUSES } from "../../report/causes.js";
import { formatMinute } from "../../report/format.js";
import { DAY, HOUR } from "../../util/calendar.js";
import { maxBy, sum } from "../../util/collections.js";
import { CHARACTER, type Drawing, horizontalGrid, label, shape, tooltip } from "./svg.js";

type Column = TimeChart["columns"][number];

const [LEFT, TOP, BOTTOM] = [52, 18, 170];
const MOST_PLACES = 400;
const DAY_LENGTH = "2026-12-01".length;

/** Days or hours without requests keep their place, unless that would leave no room for the others. */
function placesOf(keys: string[]): string[] {
  const [first = "", last = ""] = [keys[0], keys.at(-1)];
  const step = first.length > DAY_LENGTH ? HOUR : DAY;
  const timeOf = (key: string): number => Date.parse(step === HOUR ? `${key.replace(" ", "T")}Z` : key);
  const count = Math.round((timeOf(last) - timeOf(first)) / step) + 1;
  if (!(count <= MOST_PLACES)) return keys;
  return Array.from({ length: count }, (_, place) =>
    formatMinute(new Date(timeOf(first) + place * step).toISOString()).slice(0, first.length),
  );
}

export function drawTime({ columns }: TimeChart, width: number): Drawing {
  const totalOf = ({ byCause }: Column): number => sum(byCause, ({ costUsd }) => costUsd);
  const places = placesOf(columns.map(({ key }) => key));
  const costliest = maxBy(columns, totalOf) as Column;
  const x = scaleBand(places, [LEFT, Math.min(width, LEFT + places.length * 100)]).padding(0.15);
  const y = scaleLinear([0, totalOf(costliest) || 1], [BOTTOM, TOP]).nice(3);
  const centre = (key: string): number => (x(key) ?? 0) + x.bandwidth() / 2;
  const hasRoom = x.step() > Math.max(...columns.map(({ amount }) => amount.length)) * (CHARACTER + 1);
  const bars = columns.map(({ key, amount, byCause, link }) => {
    const box = (style: string, top: number, bottom: number): string =>
      shape("rect", { class: style, x: x(key) ?? 0, y: top, width: x.bandwidth(), height: Math.max(0, bottom - top) });
    let usd = 0;
    const parts = COST_CAUSES.flatMap((cause) => byCause.find((row) => row.cause === cause) ?? []).map((row) => {
      usd += row.costUsd;
      return box(`cause cause-${row.cause}`, y(usd), y(usd - row.costUsd));
    });
    const content = tooltip(`${key}: ${amount}`) + box("reach", TOP, BOTTOM) + parts.join("");
    // The keyboard reaches the days through their table.
    return link ? shape("a", { href: link, tabindex: -1 }, content) : shape("g", {}, content);
  });
  const amounts = (hasRoom ? columns : [costliest]).map((column) =>
    label(column.amount, Math.min(centre(column.key), width - 30), y(totalOf(column)) - 5, {
      class: "halo",
      "text-anchor": "middle",
    }),
  );
  const everyNth = Math.ceil(90 / x.step());
  const dates = places
    .filter((key, place) => place % everyNth === 0 && centre(key) < width - 36)
    .map((key) =>
      label(key.slice(key.length > DAY_LENGTH ? 5 : 0), centre(key), BOTTOM + 17, {
        class: "dim",
        "text-anchor": "middle",
      }),
    );
  return {
    height: BOTTOM + 24,
    shapes: [...horizontalGrid(y.ticks(3), y, LEFT, width, (usd) => `$${usd}`), ...bars, ...amounts, ...dates],
  };
}
