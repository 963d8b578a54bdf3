// Stands in for Claude Code: it replays the recording in RECORDING to wherever its arguments and environment say.
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const { env, argv } = process;
const { RECORDING } = env;
const log = argv[argv.indexOf("--debug-file") + 1];
writeFileSync(join(env.HOME, "seen.json"), JSON.stringify({ args: argv.slice(2), env, log, pid: process.pid }));
appendFileSync(log, readFileSync(join(RECORDING, "claude-debug.log")));
cpSync(join(RECORDING, "projects"), join(env.CLAUDE_CONFIG_DIR, "projects"), { recursive: true });
for (const body of env.SEND_EVENTS
  ? readFileSync(join(RECORDING, "otlp", "logs.jsonl"), "utf8")
      .trim()
      .split("\n")
  : []) {
  await fetch(env.OTEL_EXPORTER_OTLP_LOGS_ENDPOINT, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
}
if (env.WAIT) setTimeout(() => {}, 30_000);
process.exitCode = Number(env.STATUS ?? 0);
console.log("the client's answer");
