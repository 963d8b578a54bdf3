import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { expect } from "vitest";
import { main } from "../../src/cli/main.js";
import { locationsFor } from "../../src/sources/locations.js";
import { jsonl } from "./builders.js";
import { BIN, recordedFiles, writeFiles } from "./fixtures.js";

export const IS_WINDOWS = process.platform === "win32";

const folders = [];
const children = [];
const unpacked = new Map();

export function cleanUp() {
  for (const child of children) child.kill("SIGKILL");
  for (const folder of folders) {
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch (error) {
      // Windows does not delete an open database, or the folder of a process that is still ending.
      if (!IS_WINDOWS) throw error;
    }
  }
}

/** A new folder with these files: `{ path: content }`. */
export function scratch(files = {}) {
  // Only `native` expands a short name on Windows, such as RUNNER~1.
  folders.push(realpathSync.native(mkdtempSync(join(tmpdir(), "ccunseen-test-"))));
  return writeFiles(folders.at(-1), Object.entries(files));
}

/** A recording, unpacked. It is shared: a test that changes it must take `copyOf`. */
export function recording(name, ...path) {
  if (!unpacked.has(name)) unpacked.set(name, copyOf(name));
  return join(unpacked.get(name), ...path);
}

export function copyOf(name) {
  return writeFiles(scratch(), recordedFiles(name));
}

/** Never the real home or Claude folder. */
export function environment(env = {}) {
  const home = env.HOME ?? scratch();
  const places = { HOME: home, USERPROFILE: home, CLAUDE_CONFIG_DIR: join(home, ".claude") };
  return { PATH: process.env.PATH, ...places, TZ: "UTC", CCUNSEEN_CHECK: "1", ...env };
}

/** Where this platform keeps our own files in that home. */
export const locationsIn = (HOME) => locationsFor(environment({ HOME }));

function capture(properties) {
  const stream = new Writable({
    write(chunk, _encoding, done) {
      stream.text += chunk;
      done();
    },
  });
  return Object.assign(stream, { text: "" }, properties);
}

/** Starts the whole CLI in this process. */
export function start(args, { env = {}, cwd = scratch(), stdin = [], tty = false } = {}) {
  const screen = tty ? { isTTY: true, columns: 80, rows: 24 } : {};
  const host = Object.assign(new EventEmitter(), {
    argv: ["node", "ccunseen", ...args],
    env: environment(env),
    cwd: () => cwd,
    stdin: Readable.from(stdin),
    stdout: capture(screen),
    stderr: capture(screen),
  });
  return { host, done: main(host).then((status) => ({ status, stdout: host.stdout.text, stderr: host.stderr.text })) };
}

export function cli(args, options = {}) {
  return start(args, options).done;
}

export async function json(args, options = {}) {
  const { status, stdout, stderr } = await cli([...args, "--format", "json"], options);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** The JSON report of these files: `{ path: content }`. */
export function reportOf(files, ...args) {
  return json(["analyze", scratch(files), "--no-cache", ...args]);
}

/** The totals of one file with these records. */
export async function totalsOf(...records) {
  return (await reportOf({ "t.jsonl": jsonl(...records) })).totals;
}

/** Starts the built CLI as a process of its own. */
export function spawnCli(args, { env = {}, cwd = scratch(), bin = BIN } = {}) {
  const child = spawn(process.execPath, [bin, ...args], { env: environment(env), cwd });
  children.push(child);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  return { child, output, done: once(child, "close").then(([status]) => ({ status, ...output })) };
}

export function realCli(args, options = {}) {
  return spawnCli(args, options).done;
}

export const codes = (items) => items.map((item) => item.code);
export const rowOf = (account, source) => account.bySource.find((row) => row.source === source);

export function expectSpend(actual, { requests, tokens, costUsd }) {
  expect({ requests: actual.requests, tokens: actual.tokens }).toEqual({ requests, tokens });
  expect(actual.costUsd).toBeCloseTo(costUsd, 7);
}

export function expectNear(actual, wanted, fraction) {
  expect(actual).toBeTypeOf("number");
  expect(Math.abs(actual - wanted)).toBeLessThanOrEqual(Math.abs(wanted) * fraction);
}
