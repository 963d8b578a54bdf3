import { thinned } from "../report/curve.js";
import { formatMinute, formatTokens } from "../report/format.js";
import type { ContextCurve } from "../report/why.js";

const HEIGHT = 4;
const LEVELS = " ▁▂▃▄▅▆▇█";
const AXIS_WIDTH = 8;
const WIDEST_COLUMN = 3;
/** Where two fall into one column, the later one here is drawn. */
const SIGNS = [
  ["pause", "|", "pause that let the cache expire"],
  ["compaction", "▲", "compaction"],
] as const;

/** One column for each request, or for each few of them when they do not fit. */
export function drawContextCurve(
  whole: ContextCurve,
  width: number,
  paint: (text: string, colour: "dim" | "cyan" | "yellow") => string,
): string[] {
  const room = width - AXIS_WIDTH;
  const { tokens, perPoint, marks, span } = thinned(whole, room).curve;
  const repeat = Math.max(1, Math.min(WIDEST_COLUMN, Math.floor(room / tokens.length)));
  const peak = Math.max(1, ...tokens);
  const lines = Array.from({ length: HEIGHT }, (_, row) => {
    const floor = (HEIGHT - 1 - row) * 8;
    const cells = tokens.map((size) =>
      (LEVELS[Math.max(0, Math.min(8, Math.ceil((size / peak) * HEIGHT * 8) - floor))] as string).repeat(repeat),
    );
    const label = row === 0 ? `${formatTokens(peak)} ┤` : row === HEIGHT - 1 ? "0 ┤" : "│";
    return paint(label.padStart(AXIS_WIDTH), "dim") + paint(cells.join("").trimEnd(), "cyan");
  });
  const columnOf = (at: number): number => Math.floor(at / perPoint) * repeat;
  const [signs, numbers] = [new Array<string>(room).fill(" "), new Array<string>(room).fill(" ")];
  const used = SIGNS.filter(([kind]) => marks.some((mark) => mark.kind === kind));
  for (const [kind, sign] of used)
    for (const { at } of marks.filter((mark) => mark.kind === kind))
      signs[columnOf(at) + (kind === "compaction" ? repeat - 1 : 0)] = sign;
  for (const { at, label = "" } of marks.filter(({ kind }) => kind === "prompt")) {
    const free = numbers.indexOf(" ", columnOf(at));
    numbers[free < 0 ? numbers.lastIndexOf(" ") : free] = label;
  }
  const [from = "", to = ""] = span?.map(formatMinute) ?? [];
  const legend = [
    ...used.map(([, sign, meaning]) => `${sign} ${meaning}`),
    ...(numbers.includes("1") ? ["1 costliest prompt"] : []),
  ];
  const below = (text: string, colour: "dim" | "yellow"): string[] =>
    text.trim() === "" ? [] : [" ".repeat(AXIS_WIDTH) + paint(text.trimEnd(), colour)];
  return [
    ...lines,
    ...below(signs.join(""), "yellow"),
    ...below(numbers.join(""), "yellow"),
    ...below(`${from} ${to.padStart(tokens.length * repeat - from.length - 1)}`, "dim"),
    ...(legend.join("  ").length > room ? legend : [legend.join("  ")]).flatMap((line) => below(line, "dim")),
  ];
}
