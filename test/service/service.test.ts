/** Runs the files and commands of docs/service.md with the real programs, in a scratch folder and on free ports. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { logsRequest, requestAttributes } from "../support/builders.js";
import { environment, expectSpend, json, realCli, recording, scratch } from "../support/cli.js";
import { BIN, expectedOf, ROOT } from "../support/fixtures.js";
import { commands, documented, example, shell } from "../support/pipelines.js";

const TOKEN = "Authorization: Bearer secret";
const root = scratch();
const store = `${root}/var/lib/ccunseen/events.db`;
const certificate = `${root}/etc/ssl/ccunseen/cert.pem`;
const bin = commands({ ccunseen: `exec "${process.execPath}" "${BIN}" "$@"` });
const env = environment({ PATH: `${bin}:${process.env.PATH}:/usr/sbin`, CCUNSEEN_TOKEN: "secret" });
const servers = [];
const ports = {};

const moved = (text) => text.replace(/\/(?:etc|var)\//g, `${root}$&`).replaceAll("otel.example.com", "localhost");
const setting = (unit, name) => moved(new RegExp(`^${name}=(.*)`, "m").exec(example(unit))[1].replaceAll("$$", "$"));

async function run(script) {
  const { status, stdout, stderr } = await shell(script, { cwd: root, env });
  expect(status, `${script}\n${stderr}`).toBe(0);
  return stdout;
}

const curl = (path, flags = "") =>
  run(
    `curl -sS --noproxy '*' --cacert ${certificate} -w ' %{http_code}' ${flags} https://localhost:${ports.tls}${path}`,
  );

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function serve(command) {
  servers.push(spawn("sh", ["-c", `exec ${command}`], { env, stdio: ["ignore", "ignore", "inherit"] }));
}

beforeAll(async () => {
  for (const name of ["http", "grpc", "tls"]) ports[name] = await freePort();
  // As root, nginx's workers are another user.
  chmodSync(root, 0o755);
  await run("mkdir -p etc/nginx var/backups var/lib/ccunseen-report");
  await run(moved(documented("docs/service.md", "openssl req")));
  const server = moved(example("nginx.conf"))
    .replace("listen 443", `listen 127.0.0.1:${ports.tls}`)
    .replaceAll(":4318", `:${ports.http}`)
    .replaceAll(":4317", `:${ports.grpc}`);
  const temp = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const main = `daemon off; pid nginx.pid; error_log error.log; events {} http { access_log off; ${temp.join(" ")}\n${server} }`;
  writeFileSync(join(root, "nginx.conf"), main);
  serve(`${setting("ccunseen.service", "ExecStart")} --http-port ${ports.http} --grpc-port ${ports.grpc}`);
  serve(`nginx -p ${root}/ -e error.log -c nginx.conf`);
  await vi.waitFor(async () => expect(await curl("/ready")).toBe('{"status":"ready"} 200'), { timeout: 30_000 });
});

afterAll(() => Promise.all(servers.map((child) => child.kill() && once(child, "exit"))));

test("systemd finds nothing wrong with the units", async () => {
  const { status, stderr } = await shell(`systemd-analyze verify "${ROOT}"/docs/examples/*.{service,timer}`);
  expect([status, stderr.split("\n").filter((line) => line.includes("ccunseen"))]).toEqual([0, []]);
});

test("the unit does not start without a token", async () => {
  const check = setting("ccunseen.service", "ExecStartPre");
  const statusWith = async (CCUNSEEN_TOKEN) => (await shell(check, { env: { ...env, CCUNSEEN_TOKEN } })).status;
  expect([await statusWith(""), await statusWith("secret")]).toEqual([1, 0]);
});

test.each([
  ["http/protobuf", "2.1.358-headless"],
  ["http/json", "2.1.358-busy-agent"],
  ["grpc", "2.1.312-three-agents"],
])("%s passes the proxy only with the certificate and the token", async (protocol, name) => {
  const team = protocol.replace("/", "-");
  const args = [
    "export",
    recording(name),
    "--endpoint",
    `https://localhost:${ports.tls}`,
    "--attribute",
    `team=${team}`,
  ];
  const wary = await realCli(args, { env: { OTEL_EXPORTER_OTLP_PROTOCOL: protocol } });
  expect(wary.stderr).toContain("OTEL_EXPORTER_OTLP_CERTIFICATE");
  const sender = { OTEL_EXPORTER_OTLP_PROTOCOL: protocol, OTEL_EXPORTER_OTLP_CERTIFICATE: certificate };
  expect((await realCli(args, { env: sender })).stderr).toContain("Send the receiver's token");
  await realCli(args, { env: { ...sender, OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Bearer secret" } });
  const { groups } = await json([store, "--by", "team"]);
  expectSpend(
    groups.find(({ key }) => key === team),
    expectedOf(name),
  );
});

test("a batch of 15 MiB passes, and the counters stay private", async () => {
  const batch = logsRequest([requestAttributes(1)], { team: "large", padding: "x".repeat(15 * 1024 * 1024) });
  writeFileSync(join(root, "large.json"), JSON.stringify(batch));
  const flags = `-H '${TOKEN}' -H 'Content-Type: application/json' --data-binary @large.json`;
  expect(await curl("/v1/logs", flags)).toBe("{} 200");
  expect(await curl("/health")).toMatch(/ 404$/);
});

test("the daily report is served, to those with the password", async () => {
  await run(setting("ccunseen-report.service", "ExecStart").replace("--since 7d", ""));
  await run(`echo "team:$(openssl passwd -6 word)" > etc/nginx/ccunseen.htpasswd`);
  expect(await curl("/report/")).toMatch(/ 401$/);
  expect(await curl("/report/", "-u team:word")).toMatch(/By team.*grpc.* 200$/s);
});

test("a backup of the running receiver is private and whole", async () => {
  const backup = await run(`umask 022\n${moved(documented("docs/service.md", "VACUUM INTO"))}\nprintf %s "$backup"`);
  expect(statSync(backup).mode & 0o777).toBe(0o600);
  expect((await json([backup])).totals).toEqual((await json([store])).totals);
});

test("the privacy section's command leaves no address in the file", async () => {
  const sqlite = (sql) => run(`sqlite3 -cmd ".timeout 10000" ${store} "${sql}"`);
  await sqlite("UPDATE events SET attributes = json_patch(attributes, json_object('user.email', 'a@example.com'))");
  const holds = (text) => readFileSync(store).includes(text);
  expect(holds("a@example.com")).toBe(true);
  await run(moved(documented("docs/service.md", "json_remove")));
  expect([holds("a@example.com"), holds('"team":"grpc"')]).toEqual([false, true]);
});
