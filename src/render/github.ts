import type { Verdict } from "../analysis/budgets/budgets.js";
import { inert } from "./safe-text.js";
import { describeCheck } from "./views/ci.js";

const FINDINGS_NOTED = 3;

/** `title` is ours; `message` can hold text from the inputs. */
export function annotation(level: "error" | "warning" | "notice", title: string, message: string): string {
  return `::${level} title=${title}::${inert(message).replaceAll("%", "%25")}\n`;
}

export function annotationsOf({ checks, report }: Verdict): string {
  const failed = checks.filter(({ status }) => status !== "within");
  return [
    ...failed.map((check) =>
      annotation(
        "error",
        check.status === "over" ? "ccunseen budget exceeded" : "ccunseen cannot judge a budget",
        describeCheck(check),
      ),
    ),
    ...report.findings
      .slice(0, FINDINGS_NOTED)
      .map(({ code, message, advice }) => annotation("notice", `ccunseen ${code}`, `${message} ${advice}`)),
  ].join("");
}
