import type { Finding } from "../../../report/report.js";
import { sum } from "../../../util/collections.js";
import type { Planned } from "../../plan/plan.js";
import type { Checked } from "./rule.js";

export const CACHE_LIFETIME = { code: "cache-lifetime", headline: "The other cache lifetime would have been cheaper" };

/** The setting holds for every session, so there is one finding for all of them, if the plan changes it. */
export function lifetimeFindings(sessions: readonly Checked[], { plan }: Planned): Finding[] {
  return plan.changes
    .filter(({ lever }) => lever.endsWith("cache-lifetime") && sessions.length > 0)
    .map(({ lever, value, savingUsd, settings, tradeOff }) => {
      const isOfSubagents = lever !== "cache-lifetime";
      return {
        code: CACHE_LIFETIME.code,
        sessionId: (sessions.length === 1 && sessions[0]?.session.id) || null,
        tokens: sum(sessions, ({ replayer }) => replayer.work.written[isOfSubagents ? "subagent" : "main"]),
        ...{ savingUsd, basis: "estimated", sessions: plan.sample?.of ?? sessions.length, inPlan: true },
        message: `A cache of ${value === "1h" ? "an hour" : "five minutes"} would have cost less${isOfSubagents ? " for subagents" : ""}.`,
        advice: `Put ${JSON.stringify(settings)} in settings.json. ${tradeOff}`,
      };
    });
}
