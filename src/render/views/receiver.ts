import { formatCount, formatShare, formatTotal, shortId } from "../../report/format.js";
import type { Report } from "../../report/report.js";
import { type Document, table, text } from "../document.js";
import { headline } from "./headline.js";
import { requestsOf } from "./parts.js";
import { sourceTable } from "./sources.js";

/** The same variables for a POSIX shell, PowerShell and settings.json. Never wrapped, so that they can be pasted. */
export function settingsToPaste(settings: Record<string, string>): string {
  const pairs = Object.entries(settings);
  return [
    "Shell:",
    ...pairs.map(([name, value]) => `  export ${name}=${/^[\w:/.-]+$/.test(value) ? value : `"${value}"`}`),
    "PowerShell:",
    ...pairs.map(([name, value]) => `  $env:${name} = "${value.replace("$", () => "$env:")}"`),
    "~/.claude/settings.json (a project's settings cannot turn telemetry on):",
    ...JSON.stringify({ env: settings }, null, 2)
      .replace(/\$\w+/, "YOUR_TOKEN")
      .split("\n")
      .map((line) => `  ${line}`),
  ].join("\n");
}

/** At most `height` lines, so that it can be redrawn in place. */
export function liveView({ totals, sessions, scope }: Report, status: string, height: number): Document {
  if (scope.sessions === 0) return { title: "", blocks: [text(status, "dim")] };
  const room = Math.max(1, Math.floor((height - 12) / 2));
  const recent = sessions.toSorted((a, b) => Date.parse(b.end ?? "") - Date.parse(a.end ?? "")).slice(0, room);
  const rows = recent.map((session) => ({
    cells: [
      shortId(session.id),
      session.end?.slice(11, 19) ?? "",
      requestsOf(session),
      formatTotal(session),
      formatCount(session.summaries.sent),
      formatShare(session.summaryShare, session.summaryShareBasis),
    ],
  }));
  return {
    title: "",
    blocks: [
      text(headline(totals, false), "strong"),
      table(["Session", "Last request", "Requests", "Cost", "Summaries", "Share"], rows),
      sourceTable(totals, room),
      text(status, "dim"),
    ],
  };
}
