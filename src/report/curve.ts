import { maxBy } from "../util/collections.js";
import type { ContextCurve } from "./why.js";

/** With at most so many points. `kept` are the indexes of those that stand for the others. */
export function thinned<Curve extends ContextCurve>(curve: Curve, most: number): { curve: Curve; kept: number[] } {
  const { tokens, marks } = curve;
  const together = Math.ceil(tokens.length / most);
  const perPoint = curve.perPoint * together;
  const kept = Array.from({ length: Math.ceil(tokens.length / together) }, (_, point) => {
    const [offset = 0] =
      maxBy(tokens.slice(point * together, (point + 1) * together).entries(), ([, size]) => size) ?? [];
    return point * together + offset;
  });
  const distinct = new Map(marks.map((mark) => [`${Math.floor(mark.at / perPoint)} ${mark.kind} ${mark.label}`, mark]));
  return {
    curve: { ...curve, tokens: kept.map((index) => tokens[index]), perPoint, marks: [...distinct.values()] },
    kept,
  };
}
