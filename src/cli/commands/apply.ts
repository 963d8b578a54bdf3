import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { prepareApply } from "../../api/apply.js";
import { type Prepared, prepareUndo } from "../../api/change.js";
import { changeView, outcomeOf } from "../../render/views/change.js";
import { FLOOR } from "../../render/views/parts.js";
import type { ChangeReport } from "../../report/change.js";
import { reading } from "../flags.js";
import { EXIT, type Host, say } from "../host.js";
import { deliver, present } from "../output/present.js";
import type { PlanFlags } from "./plan.js";

export interface ChangeFlags extends PlanFlags {
  yes?: boolean;
  dryRun?: boolean;
  rules?: boolean;
}

export async function applyCommand(host: Host, paths: string[], flags: ChangeFlags): Promise<number> {
  return carryOut(host, flags, await reading(host, flags, (options) => prepareApply(paths, options)));
}

export function undoCommand(host: Host, flags: ChangeFlags): Promise<number> {
  return carryOut(host, flags, prepareUndo({ env: host.env }));
}

/** A table is shown before the question. JSON comes last, since it says whether the change was made. */
async function carryOut(
  host: Host,
  { format, yes, dryRun }: ChangeFlags,
  { report, write }: Prepared,
): Promise<number> {
  const show = (shown: ChangeReport): Promise<void> =>
    present(
      host,
      { format },
      {
        json: shown,
        view: async () => changeView(shown),
        warnings: format === "json" ? shown.warnings : [],
        files: [],
      },
    );
  if (format !== "json") {
    // First, so that the change stands right before the question.
    await deliver(host, {}, [], { warnings: report.warnings.filter(({ code }) => code !== FLOOR), files: [] });
    await show(report);
  }
  const canAsk = host.stdin.isTTY === true && host.stdout.isTTY === true && format !== "json";
  const isWanted = write !== null && !dryRun;
  const result = isWanted && (yes || (canAsk && (await isConfirmed(host)))) ? write() : report;
  if (format === "json") await show(result);
  if (!isWanted) return EXIT.done;
  say(
    host,
    result.isWritten ? outcomeOf(result) : `Nothing was written.${canAsk ? "" : " To make the change, add --yes."}`,
  );
  return result.isWritten ? EXIT.done : EXIT.failed;
}

async function isConfirmed({ stdin, stderr }: Host): Promise<boolean> {
  stderr.write("\nMake this change? [y/N] ");
  const input = stdin instanceof Readable ? stdin : Readable.from(stdin);
  const lines = createInterface({ input });
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^y(?:es)?$/i.test(value.trim());
}
