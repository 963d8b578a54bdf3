import { runEstimate } from "../../api/estimate.js";
import type { EstimateOptions } from "../../api/options.js";
import { estimateView } from "../../render/views/estimate.js";
import type { OutputFlags } from "../flags.js";
import { EXIT, type Host } from "../host.js";
import { present } from "../output/present.js";

export type EstimateFlags = OutputFlags & Omit<EstimateOptions, "prices">;

export async function estimateCommand(host: Host, flags: EstimateFlags): Promise<number> {
  const estimate = await runEstimate({ ...flags, cwd: host.cwd() });
  await present(host, flags, {
    json: estimate,
    view: async () => estimateView(estimate),
    sheet: (sheets) => sheets.estimateSheet(estimate),
    warnings: [],
    files: [],
  });
  return EXIT.done;
}
