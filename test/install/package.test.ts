/** The package holds a bundle, and lacks most of our packages. Each job must still work from it. It needs the npm registry. */
import { cpSync, existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import * as library from "../../src/index.js";
import { cli, copyOf, expectSpend, realCli, recording, scratch, spawnCli } from "../support/cli.js";
import { expectedOf, FIXTURES, ROOT } from "../support/fixtures.js";
import { mockServer } from "../support/mock-server.js";
import { newUser, outputOf } from "../support/new-user.js";
import { deadLinks } from "../support/pages.js";
import { FREE_PORTS } from "../support/receiver.js";

vi.setConfig({ hookTimeout: 600_000 });

const RUN = "2.1.358-three-agents";
const DAY = join(FIXTURES, "twins", "base");
const project = scratch({ "package.json": '{ "type": "module" }' });
const installed = join(project, "node_modules", "ccunseen");
const bin = join(installed, "bin", "ccunseen.js");

async function run(args, options = {}) {
  const { status, stdout, stderr } = await realCli(args, { ...options, bin });
  expect(status, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  // From a copy without scripts: npm 10 would build again, under the running tests.
  const { scripts, ...manifest } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const copy = scratch({ "package.json": JSON.stringify(manifest) });
  for (const path of ["README.md", "LICENSE", "CHANGELOG.md", "bin", "dist", "docs"])
    cpSync(join(ROOT, path), join(copy, path), { recursive: true, filter: (file) => !/\.v8$|\.js\.\d+$/.test(file) });
  await outputOf(`npm pack --silent "${copy}" && npm install ./*.tgz`, project, newUser());
});

test("with all that it installs, it takes at most 45 MB of the disk", () => {
  const blocks = readdirSync(join(project, "node_modules"), { recursive: true }).map(
    (path) => lstatSync(join(project, "node_modules", path)).blocks,
  );
  expect(blocks.reduce((sum, count) => sum + count * 512, 0)).toBeLessThanOrEqual(45e6);
});

test("it has the licences of what it bundles, and its docs have no dead link", () => {
  const licences = readFileSync(join(installed, "dist", "bundle", "LICENCES.txt"), "utf8");
  for (const name of ["@grpc/grpc-js", "protobufjs", "d3-scale", "jsonc-parser"]) {
    expect(licences).toContain(`\n${name} `);
    expect(existsSync(join(project, "node_modules", name))).toBe(false);
  }
  expect(deadLinks(installed)).toEqual([]);
});

test.each([
  [["analyze", "--by", "day", "--threads", "2"]],
  [["analyze", "--format", "csv"]],
  [["analyze", "--format", "html"]],
  [["plan"]],
  [["why", "all"]],
  [["context", "--format", "html"]],
  [["ci", "--max-cost", "50"]],
  [["compare", DAY]],
])("%j prints what the source does", async (args) => {
  const words = [...args, recording(RUN)];
  expect(await run(words)).toBe((await cli(words)).stdout);
});

test.each(["protobuf", "grpc", "gzip"])("it reads a glob of events in %s", async (wire) => {
  const name = `2.1.358-wire-${wire}`;
  expectSpend(JSON.parse(await run([recording(name, "otlp", "*"), "-f", "json"])).totals, expectedOf(name));
});

test("it applies a plan and undoes it, and keeps a history", async () => {
  const env = { HOME: scratch(), CLAUDE_CONFIG_DIR: copyOf(RUN) };
  const settings = join(env.CLAUDE_CONFIG_DIR, "settings.json");
  writeFileSync(settings, "{}");
  await run(["apply", "--try", "compact-window=200k", "--yes"], { env });
  expect(JSON.parse(readFileSync(settings, "utf8"))).toEqual({ autoCompactWindow: 200_000 });
  for (const args of [["savings"], ["undo", "--yes"], ["history", "save"], ["estimate"], ["-o", "a.pb.gz"]])
    await run(args, { env });
  expect(JSON.parse(readFileSync(settings, "utf8"))).toEqual({});
  expect(await run(["history", "forget", "--all"], { env })).toContain("1 session");
});

test("it runs a client", async () => {
  const env = { RECORDING: recording(RUN), SEND_EVENTS: "1" };
  const [client, report] = [join(ROOT, "test", "support", "fake-client.js"), join(scratch(), "cost.json")];
  await run(["run", "-o", report, "--", process.execPath, client], { env });
  expectSpend(JSON.parse(readFileSync(report, "utf8")).totals, expectedOf(RUN));
});

test.each(["http/json", "http/protobuf", "grpc"])("it exports to its own receiver by %s", async (protocol) => {
  const { child, output, done } = spawnCli(["receive", ...FREE_PORTS, "-f", "json"], { bin });
  const ports = () => /Listening on \S+:(\d+).*?:(\d+)/s.exec(output.stderr).slice(1);
  const port = (await vi.waitFor(ports, { timeout: 30_000 }))[Number(protocol === "grpc")];
  const env = { OTEL_EXPORTER_OTLP_PROTOCOL: protocol };
  await run(["export", recording(RUN), "--endpoint", `http://127.0.0.1:${port}`], { env });
  child.kill("SIGINT");
  expectSpend(JSON.parse((await done).stdout).totals, expectedOf(RUN));
});

test("it asks ClickHouse", async () => {
  const { url } = await mockServer(() => [404, "Code: 60. DB::Exception: No table. (UNKNOWN_TABLE)"]);
  expect((await realCli(["--clickhouse", url], { bin })).stderr).toContain("has no table otel_logs");
});

test("its library has every function, and its own threads and errors", async () => {
  writeFileSync(
    join(project, "use.js"),
    `import * as all from "ccunseen";
     const { totals, warnings } = await all.analyze([${JSON.stringify(recording(RUN))}], { threads: 2 });
     const error = await all.analyze(["missing"]).catch((error) => error);
     console.log(JSON.stringify([Object.keys(all), totals, warnings, error instanceof all.UserError]));`,
  );
  const [names, totals, ...rest] = JSON.parse(await outputOf("node use.js", project, newUser()));
  expect(names).toEqual(expect.arrayContaining(Object.keys(library)));
  expectSpend(totals, expectedOf(RUN));
  expect(rest).toEqual([[], true]);
});
