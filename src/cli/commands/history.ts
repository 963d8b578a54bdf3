import { describeHistory, forgetSessions } from "../../api/history.js";
import type { ForgetOptions, HistoryReport } from "../../api/options.js";
import { saveHistory } from "../../api/save-history.js";
import type { Document } from "../../render/document.js";
import { forgetView, historyView } from "../../render/views/history.js";
import { isHistoryOff } from "../../sources/locations.js";
import { type OutputFlags, reading } from "../flags.js";
import { EXIT, type Host, say } from "../host.js";
import { deliver, present } from "../output/present.js";

export type HistoryFlags = Pick<OutputFlags, "format"> & Omit<ForgetOptions, "env">;

async function show(host: Host, { format }: HistoryFlags, report: HistoryReport, view: Document): Promise<number> {
  await present(host, { format }, { json: report, view: async () => view, warnings: report.warnings, files: [] });
  return EXIT.done;
}

export async function historyCommand(host: Host, flags: HistoryFlags): Promise<number> {
  const report = await describeHistory({ ...flags, env: host.env });
  return show(host, flags, report, historyView(report));
}

export async function forgetCommand(host: Host, flags: HistoryFlags): Promise<number> {
  const result = await forgetSessions({ ...flags, env: host.env });
  return show(host, flags, result, forgetView(result));
}

/** It prints no report, so that a hook or a scheduled job is quiet. */
export async function saveCommand(host: Host, { detach }: { detach?: boolean }): Promise<number> {
  if (isHistoryOff(host.env)) say(host, "note: CCUNSEEN_NO_HISTORY is set, so nothing was saved.");
  else if (detach) {
    // A plugin's hook may take only 1.5 seconds.
    const { spawn } = await import("node:child_process");
    const options = { env: host.env, detached: true, stdio: "ignore", windowsHide: true } as const;
    spawn(process.execPath, [host.argv[1] as string, "history", "save"], options).unref();
  } else await deliver(host, {}, [], { warnings: await reading(host, {}, saveHistory), files: [] });
  return EXIT.done;
}
