// npm run bench:receiver -- [EVENTS] [CHECKOUT]. On loopback, in batches of 100, from four connections. Linux only: it reads /proc.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { join, resolve } from "node:path";
import { at } from "../test/support/builders.js";
import { BIN, ROOT, recordedFiles } from "../test/support/fixtures.js";
import { ENV, measure, printTable, quantile, WORK } from "./measure.js";

const EVENTS = Number(process.argv[2] ?? 1_000_000);
/** Another build, to compare with. */
const RECEIVER = process.argv[3] ? resolve(process.env.INIT_CWD ?? "", process.argv[3], "bin", "ccunseen.js") : BIN;
const BATCH = 100;
const CONNECTIONS = 4;

/** A batch of one recorded request, with slots for what makes each event a new one. */
function template() {
  const bodies = new Map(recordedFiles("2.1.358-three-agents"))
    .get("otlp/logs.jsonl")
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const [resource] = bodies[0].resourceLogs;
  const record = bodies
    .flatMap((body) => body.resourceLogs[0].scopeLogs[0].logRecords)
    .find((each) => each.body.stringValue === "claude_code.api_request");
  const slots = (index) => ({
    "session.id": { stringValue: "@SESSION" },
    "event.timestamp": { stringValue: "@TIME" },
    "event.sequence": { intValue: index },
  });
  resource.scopeLogs[0].logRecords = Array.from({ length: BATCH }, (_, index) => ({
    ...record,
    attributes: record.attributes.map(({ key, value }) => ({ key, value: slots(index)[key] ?? value })),
  }));
  return JSON.stringify({ resourceLogs: [resource] });
}

function post(port, agent, body) {
  return new Promise((answered, reject) => {
    const options = {
      host: "127.0.0.1",
      port,
      path: "/v1/logs",
      method: "POST",
      agent,
      headers: { "content-type": "application/json" },
    };
    request(options, (response) => response.resume().on("end", () => answered(response.statusCode)))
      .on("error", reject)
      .end(body);
  });
}

async function load(args) {
  const server = spawn(process.execPath, args, { env: ENV });
  let [stdout, said] = ["", ""];
  const port = await new Promise((listening) => {
    const hear = (text) => {
      said += text;
      if (/127\.0\.0\.1:\d+/.test(said)) listening(/127\.0\.0\.1:(\d+)/.exec(said)[1]);
    };
    server.stderr.on("data", hear);
    server.stdout.on("data", hear).on("data", (text) => {
      stdout += text;
    });
  });
  const mib = (field) =>
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  const [body, agent, latencies, memory] = [template(), new Agent({ keepAlive: true }), [], []];
  const batches = EVENTS / BATCH;
  let next = 0;
  const started = performance.now();
  const send = async () => {
    for (let batch = next++; batch < batches; batch = next++) {
      const text = body.replaceAll("@SESSION", `session-${batch % 1000}`).replaceAll("@TIME", at(batch));
      const sent = performance.now();
      assert.equal(await post(port, agent, text), 200);
      if (latencies.push(performance.now() - sent) % (batches / 4) === 0) memory.push(mib("VmRSS").toFixed(0));
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, send));
  const rate = EVENTS / ((performance.now() - started) / 1000);
  agent.destroy();
  let peak = mib("VmHWM");
  const watcher = setInterval(() => {
    peak = Math.max(peak, server.exitCode === null ? mib("VmHWM") : 0);
  }, 50);
  server.kill("SIGINT");
  server.on("exit", () => clearInterval(watcher));
  await once(server, "close");
  return {
    rate,
    stdout,
    cells: [
      Math.round(rate),
      `${quantile(latencies, 0.99).toFixed(0)} ms`,
      `${memory.join(", ")} MiB`,
      `${peak.toFixed(0)} MiB`,
    ],
  };
}

const folder = join(WORK, "receiver");
rmSync(folder, { recursive: true, force: true });
const parsing = await load([join(ROOT, "bench", "parsing-receiver.js")]);
const storing = await load([
  RECEIVER,
  "receive",
  "--http-port",
  "0",
  "--grpc-port",
  "0",
  "--store",
  join(folder, "events.db"),
  "--format",
  "json",
]);
assert.equal(JSON.parse(storing.stdout).totals.requests, EVENTS);
const { seconds, mib } = await measure([process.execPath, RECEIVER, join(folder, "events.db")]);
console.log(
  `${EVENTS} events; storing runs at ${(storing.rate / parsing.rate).toFixed(2)} of the rate of parsing alone.`,
  `Analysing the store takes ${seconds.toFixed(1)} s and ${mib.toFixed(0)} MiB.\n`,
);
printTable(
  ["Server", "Events a second", "p99", "Memory after each quarter", "Peak, with the last report"],
  [
    ["Parsing alone", ...parsing.cells],
    ["`receive`", ...storing.cells],
  ],
);
