import type { ForgetResult, HistoryReport } from "../../api/options.js";
import { formatCount, formatTotal, plural } from "../../report/format.js";
import { type Block, type Document, table, text } from "../document.js";

const TITLE = "The history";

function contents({ sessions, from, to, totals }: HistoryReport): string {
  if (sessions === 0) return "It holds no sessions.";
  const [first, last] = [from?.slice(0, 10), to?.slice(0, 10)];
  const period = first === undefined ? "" : first === last ? ` of ${first}` : ` from ${first} to ${last}`;
  return `It holds ${plural(sessions, "session")}${period}, for ${formatTotal(totals)}.`;
}

export function historyView(report: HistoryReport): Document {
  const { path, bytes, folders } = report;
  const size =
    bytes === 0 ? "not made yet" : bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
  const rows = folders.map((each) => ({ cells: [each.path, formatCount(each.files), formatCount(each.goneFiles)] }));
  const blocks: Block[] = [
    { kind: "heading", text: TITLE, detail: [`${path} (${size})`] },
    text(contents(report), "strong"),
    ...(rows.length > 0 ? [table(["Claude folder", "Files kept", "Of those, gone"], rows, ["path"])] : []),
    {
      kind: "notes",
      lines: [
        "Each run without paths brings it up to date, and so does ccunseen history save. It has ids, names, titles, paths, times and counts, and no prompts, commands or output. Name its file as an input for a report on it alone. To remove sessions, use ccunseen history forget.",
      ],
    },
  ];
  return { title: TITLE, blocks };
}

export function forgetView(result: ForgetResult): Document {
  const { forgottenSessions, filesStillThere } = result;
  const again = `The Claude folder still has ${formatCount(filesStillThere)} of their files, and the next run keeps those again. To stop that, delete them, or set CCUNSEEN_NO_HISTORY=1.`;
  const blocks = [
    text(`Removed ${plural(forgottenSessions, "session")} from the history. ${contents(result)}`),
    ...(filesStillThere > 0 ? [text(again, "warn")] : []),
  ];
  return { title: TITLE, blocks };
}
