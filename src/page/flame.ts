/** A flame graph of dollars. Each box is a link that zooms into it. */

import { costOf, framesOf } from "../analysis/samples/sample.js";
import { type Branch, Tree } from "../analysis/samples/tree.js";
import { hashOf } from "../render/html/route.js";
import { escapeMarkup } from "../render/safe-text.js";
import { SHORT_CAUSE_NAMES } from "../report/causes.js";
import { capitalised, formatCost, formatShare, lastPathPart } from "../report/format.js";
import { type Frame, labelOf } from "../report/frames.js";
import type { CostCause } from "../report/report.js";
import type { Selection } from "./selection.js";

/** A narrower box could not be seen, so its room stays empty. */
const LEAST_SHARE = 0.003;

export function flameHtml({ route, picked, kinds, samples, around }: Selection): string {
  // Such a level would be one box as wide as the graph.
  const shared = (["project", "session", "thread"] as const).flatMap((level) => {
    const first = samples[0]?.payer[level];
    return first && samples.every(({ payer }) => payer[level] === first) ? first : [];
  });
  const left = new Set([...picked, ...shared]);
  const tree = new Tree();
  for (const sample of samples)
    tree.add(
      sample,
      (route.order === "cause" ? sample.stack.frames : framesOf(sample)).filter((frame) => !left.has(frame)),
    );

  const boxes = (parent: Tree, above: Frame[]): string =>
    parent
      .branches()
      .filter(({ usd }) => usd > 0 && usd >= tree.usd * LEAST_SHARE)
      .map((branch) => box(branch, parent.usd, [...above, branch.frame]))
      .join("");
  const box = (branch: Branch, parentUsd: number, path: Frame[]): string => {
    const { frame, usd } = branch;
    const cost = costOf(branch, [...kinds, ...path.map(({ kind }) => kind)], around);
    const share = formatShare(usd / tree.usd, cost.isEstimate ? "estimated" : null);
    const about = `${wholeLabelOf(frame)}: ${formatCost(cost)}, ${share}`;
    const link = hashOf({ ...route, picked: [...route.picked, ...path] });
    return `<div class="frame${colourOf([frame])}" style="width:${((usd / parentUsd) * 100).toFixed(3)}%"><a href="${escapeMarkup(link)}" tabindex="-1" title="${escapeMarkup(about)}" aria-label="${escapeMarkup(about)}"><span>${escapeMarkup(boxLabelOf(frame))}</span><small>${escapeMarkup(formatCost(cost))}</small></a><div class="below">${boxes(branch, path)}</div></div>`;
  };
  const all = boxes(tree, []);
  return (
    all &&
    `<div class="${colourOf(picked)}"><div class="flame" role="group" aria-label="Flame graph of dollars">${all}</div></div>`
  );
}

function colourOf(frames: Frame[]): string {
  const cause = frames.find(({ kind }) => kind === "cause");
  return cause ? ` cause-${escapeMarkup(cause.name)}` : "";
}

/** A box is narrow, so what tells it from its neighbours comes first. */
function boxLabelOf(frame: Frame): string {
  const { kind, name } = frame;
  if (kind === "cause") return capitalised(SHORT_CAUSE_NAMES[name as CostCause]);
  if (kind === "folder") return name.split("/").slice(-2).join("/");
  return kind === "file" || kind === "project" ? lastPathPart(name) : labelOf(frame);
}

export function wholeLabelOf(frame: Frame): string {
  return ["project", "folder", "file", "command", "item"].includes(frame.kind) ? frame.name : labelOf(frame);
}

/** The box that an arrow key leads to. */
export function boxAfter(key: string, box: Element): Element | null | undefined {
  const frame = box.parentElement;
  const target = {
    ArrowLeft: frame?.previousElementSibling,
    ArrowRight: frame?.nextElementSibling,
    ArrowUp: frame?.parentElement?.closest(".frame"),
    ArrowDown: box.nextElementSibling?.firstElementChild,
  }[key];
  return target?.firstElementChild;
}
