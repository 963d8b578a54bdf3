import { runSavings } from "../../api/savings.js";
import { savingsView } from "../../render/views/savings.js";
import { reading } from "../flags.js";
import { EXIT, type Host } from "../host.js";
import { present } from "../output/present.js";
import type { PlanFlags } from "./plan.js";

export async function savingsCommand(host: Host, paths: string[], flags: PlanFlags): Promise<number> {
  const report = await reading(host, flags, (options) => runSavings(paths, options));
  await present(host, flags, {
    json: report,
    view: async () => savingsView(report),
    warnings: report.warnings,
    files: [],
  });
  return EXIT.done;
}
