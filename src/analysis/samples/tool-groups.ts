/** The groups of `--by tool`. A request carries many tools' results, so these are sums of samples and not of requests. */

import type { Warning } from "../../facts/warnings.js";
import type { Profiles } from "../../profile/profiles.js";
import { frameOf } from "../../report/frames.js";
import { NO_KEY, NO_TOOL } from "../../report/group-keys.js";
import type { CauseSpend, CostCause, Group } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import { AccountSums } from "../sums/account.js";
import { tidy } from "../sums/spend.js";
import { UNKNOWN_CONTENTS } from "./carried.js";
import { costOf, MARK } from "./sample.js";
import { Sampler } from "./samples.js";
import { type Branch, Tree } from "./tree.js";

const [REST, UNKNOWN] = [frameOf("part", NO_TOOL), frameOf("part", NO_KEY)];

export function toolGroupsOf(profiles: Profiles, calendar: Calendar): { groups: Group[]; warnings: Warning[] } {
  const [sampler, tree] = [new Sampler(profiles.prices, calendar), new Tree()];
  for (const closed of profiles.sessions)
    for (const sample of sampler.of(closed)) {
      const [cause, part] = sample.stack.frames;
      const mayBeOfTools =
        part?.name === UNKNOWN_CONTENTS || (cause?.name === "unexplained" && sample.marks & MARK.sessionLacksItems);
      if (cause) tree.add(sample, [part?.kind === "tool" ? part : mayBeOfTools ? UNKNOWN : REST, cause]);
    }
  const groups = tree.branches().map((branch): Group => {
    const isTool = branch.frame.kind === "tool";
    const { costUsd, isEstimate, costIsFloor } = costOf(branch, ["tool"], tree.marks);
    return {
      key: branch.frame.name,
      // What is counted by request is unknown for a tool.
      ...new AccountSums(false).account(),
      costUsd: costUsd && tidy(costUsd),
      basis: costUsd === null ? null : isEstimate ? "estimated" : "priced",
      costIsFloor: costUsd !== null && (costIsFloor || (!isTool && costOf(branch, []).costIsFloor)),
      byCause: branch.branches().flatMap((cause) => causeRow(cause, branch.usd)),
      calls: isTool ? branch.count : null,
    };
  });
  return { groups, warnings: sampler.warnings() };
}

function causeRow(branch: Branch, totalUsd: number): CauseSpend[] {
  const costUsd = tidy(branch.usd);
  const basis = costOf(branch, ["tool"]).isEstimate ? "estimated" : "priced";
  return costUsd === 0
    ? []
    : [{ cause: branch.frame.name as CostCause, costUsd, share: tidy(costUsd / totalUsd), basis }];
}
