import { formatCount, formatTokens, lastPathPart, plural } from "../../../report/format.js";
import { firstPlaceWhere, groupBy } from "../../../util/collections.js";
import { onceEach } from "../../../util/searches.js";
import type { CostedItem } from "../../context/items.js";
import type { Thread } from "../../context/thread.js";
import { stepOf } from "../../context/thread.js";
import { pathOf } from "./carried.js";
import type { ContextRule } from "./instructions.js";
import { lessonOf } from "./lessons.js";
import { net } from "./sparing.js";

const LONG_FILE_LINES = 500;
const FEW_LINES = 30;
/** What a search and a ranged Read of the place to change would add. */
const EXCERPT_TOKENS = 500;

export const wholeFileRead: ContextRule = {
  code: "whole-file-read",
  headline: "Long files were read whole for small edits",
  check({ threads, report, sparing }) {
    return threads.flatMap(needlessWholeReads).map(({ read, lines, editedLines }) => {
      const { tokens } = read.item;
      return {
        target: pathOf(read),
        tokens,
        savingUsd: net(sparing.cut(read, EXCERPT_TOKENS), sparing.requestUsd(read)),
        basis: "estimated",
        message: `${lastPathPart(pathOf(read))} was read whole (${formatCount(lines)} lines, ${formatTokens(tokens)} tokens, re-read ${plural(read.timesReread, "time")}) to change ${plural(editedLines, "line")}.`,
        advice: "Have Claude search for the place, and Read only that range.",
        teaches: lessonOf("read-ranges", read.item, report.project),
      };
    });
  },
};

export function needlessWholeReads({
  incoming,
  accesses,
}: Thread): { read: CostedItem; lines: number; editedLines: number }[] {
  const longReads = incoming.filter(
    ({ item: { file, tokens } }) =>
      file?.action === "read" && file.whole && file.lines > LONG_FILE_LINES && tokens > EXCERPT_TOKENS,
  );
  if (longReads.length === 0) return [];
  const changes = accesses.filter(({ file }) => file.action !== "read");
  const byPath = groupBy(changes, ({ file }) => file.path);
  const changesTo = onceEach((path: string) => linesToChange(byPath.get(path) ?? []));
  return longReads.flatMap((read) => {
    const { file } = read.item;
    if (file?.action !== "read") return [];
    const ofFile = changesTo(file.path);
    const editedLines = ofFile[firstPlaceWhere(ofFile, ({ step }) => step >= stepOf(read))]?.lines ?? 0;
    return editedLines > 0 && editedLines <= FEW_LINES ? [{ read, lines: file.lines, editedLines }] : [];
  });
}

/** By step: the lines that each change and all later ones edit. Writing the file anew counts as endless. */
function linesToChange(changes: Thread["accesses"]): { step: number; lines: number }[] {
  let lines = 0;
  const lastFirst = changes.toSorted((a, b) => b.step - a.step);
  return lastFirst
    .map(({ step, file }) => {
      lines += file.action === "edit" ? file.lines : Number.POSITIVE_INFINITY;
      return { step, lines };
    })
    .reverse();
}
