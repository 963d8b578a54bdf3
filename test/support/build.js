import { execSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./fixtures.js";

/** Runs once before the tests, which load what it writes. */
export function setup() {
  if (process.env.ALREADY_BUILT) return;
  // tsc leaves the output of a deleted file, and a test could go on importing it.
  rmSync(join(ROOT, "dist"), { recursive: true, force: true });
  execSync("npm run -s build", { cwd: ROOT, stdio: "inherit" });
}
