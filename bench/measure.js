import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { ROOT } from "../test/support/fixtures.js";

export const WORK = join(ROOT, "bench", ".work");
export const HOME = join(WORK, "home");
/** Never the real home or Claude folder. */
export const ENV = { PATH: process.env.PATH, HOME, CLAUDE_CONFIG_DIR: join(HOME, ".claude") };
export const MACHINE = `${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.version}`;
mkdirSync(HOME, { recursive: true });

export const quantile = (values, fraction) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];
export const median = (values) => quantile(values, 0.5);

/** Runs a whole process under GNU time, with its output in a file. */
export async function measure(command, env = {}, input = undefined) {
  const [output, usage] = [join(WORK, "output"), join(WORK, "usage")];
  const fd = openSync(output, "w");
  const started = performance.now();
  const child = spawn("/usr/bin/time", ["-f", "%M", "-o", usage, ...command], {
    env: { ...ENV, ...env },
    stdio: [input === undefined ? "ignore" : "pipe", fd, "ignore"],
  });
  child.stdin?.on("error", () => {}).end(input);
  const [status] = await once(child, "exit");
  const seconds = (performance.now() - started) / 1000;
  closeSync(fd);
  if (status !== 0) throw new Error(`${command.join(" ")} exited with ${status}`);
  return { seconds, mib: Number(readFileSync(usage, "utf8")) / 1024, output: () => readFileSync(output, "utf8") };
}

export function printTable(titles, rows) {
  for (const cells of [titles, titles.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
  console.log(`\n${MACHINE}`);
}
