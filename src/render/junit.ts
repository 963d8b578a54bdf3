import type { Check, Verdict } from "../analysis/budgets/budgets.js";
import { escapeMarkup } from "./safe-text.js";
import { budgetLabel, describeCheck } from "./views/ci.js";

/** One test case for each budget: a failure if it is over, an error if it cannot be judged. */
export function renderJunit({ checks }: Verdict): string {
  const count = (status: Check["status"]): number => checks.filter((check) => check.status === status).length;
  const cases = checks.map((check) =>
    testCase(
      budgetLabel(check),
      { within: "system-out", over: "failure", unknown: "error" }[check.status],
      describeCheck(check),
    ),
  );
  return suite(cases, count("over"), count("unknown"));
}

/** So that a job which collects the file shows why there is no verdict, and never an earlier run's. */
export function renderJunitError(message: string): string {
  return suite([testCase("Budgets", "error", message)], 0, 1);
}

function testCase(name: string, element: string, message: string): string {
  const text = escapeMarkup(message);
  const attribute = element === "system-out" ? "" : ` message="${text}"`;
  return `    <testcase classname="ccunseen" name="${escapeMarkup(name)}">\n      <${element}${attribute}>${text}</${element}>\n    </testcase>\n`;
}

function suite(cases: string[], failures: number, errors: number): string {
  const counts = `name="ccunseen" tests="${cases.length}" failures="${failures}" errors="${errors}"`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites ${counts}>\n  <testsuite ${counts}>\n${cases.join("")}  </testsuite>\n</testsuites>\n`;
}
