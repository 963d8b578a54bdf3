/** Runs the Action's steps and the example jobs as their runners would, from the files as they are written. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { environment, scratch } from "./cli.js";
import { ROOT } from "./fixtures.js";

export const textOf = (...path) => readFileSync(join(ROOT, ...path), "utf8");
export const example = (name) => textOf("docs", "examples", name);
export const ACTION = parse(textOf("action.yml"));

/** The shell blocks of a page that hold this text. */
export function documented(page, part) {
  const blocks = [...textOf(page).matchAll(/```(?:ba)?sh\n([^`]*)```/g)].map(([, block]) => block);
  const found = blocks.filter((block) => block.includes(part));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} blocks with "${part}"`);
  return found[0];
}

export async function shell(script, { cwd = scratch(), env = environment() } = {}) {
  const child = spawn("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", script], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const read = async (stream) => Buffer.concat(await stream.toArray()).toString();
  const [stdout, stderr, [status]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, "close")]);
  return { status, stdout, stderr };
}

/** A folder for `PATH`, with a shell script for each `{ name: body }`. */
export function commands(bodies) {
  const folder = scratch(
    Object.fromEntries(Object.entries(bodies).map(([name, body]) => [name, `#!/bin/sh\n${body}\n`])),
  );
  for (const name of Object.keys(bodies)) chmodSync(join(folder, name), 0o755);
  return folder;
}

/** Fills in `${{ name }}`. As on GitHub, what is not set is empty. */
export const filled = (text, context) => String(text).replace(/\$\{\{ (\S+) \}\}/g, (_, name) => context[name] ?? "");

export async function runAction(inputs, { cwd = scratch(), env = {}, event = {}, path = ROOT, ref = "main" } = {}) {
  const unknown = Object.keys(inputs).filter((name) => !(name in ACTION.inputs));
  if (unknown.length > 0) throw new Error(`action.yml has no input ${unknown}`);
  const temp = scratch({ "event.json": JSON.stringify(event), summary: "" });
  const context = { "github.token": "the-token", "github.action_repository": "org/ccunseen", "github.action_ref": ref };
  for (const [name, declared] of Object.entries(ACTION.inputs))
    context[`inputs.${name}`] = name in inputs ? String(inputs[name]) : filled(declared.default ?? "", context);
  const runner = environment({
    ...{ GITHUB_ACTIONS: "true", GITHUB_ACTION_PATH: path, RUNNER_TEMP: temp, GITHUB_REPOSITORY: "org/shop" },
    ...{ GITHUB_EVENT_PATH: join(temp, "event.json"), GITHUB_STEP_SUMMARY: join(temp, "summary") },
    ...{
      GITHUB_WORKFLOW: "Review",
      GITHUB_JOB: "review",
      GITHUB_RUN_ID: "12",
      GITHUB_SERVER_URL: "http://127.0.0.1:1",
    },
    ...env,
  });
  const result = { status: 0, log: "" };
  for (const step of ACTION.runs.steps) {
    const GITHUB_OUTPUT = join(scratch({ output: "" }), "output");
    const own = Object.entries(step.env).map(([name, value]) => [name, filled(value, context)]);
    const { status, stdout, stderr } = await shell(filled(step.run, context), {
      cwd,
      env: { ...runner, ...Object.fromEntries(own), GITHUB_OUTPUT },
    });
    Object.assign(result, { status, log: result.log + stdout + stderr });
    for (const [, name, value] of readFileSync(GITHUB_OUTPUT, "utf8").matchAll(/^([^=]+)=(.*)\n/gm))
      context[`steps.${step.id}.outputs.${name}`] = value;
    if (status !== 0) break;
  }
  const outputs = Object.entries(ACTION.outputs).map(([name, { value }]) => [name, filled(value, context)]);
  return { ...result, outputs: Object.fromEntries(outputs), summary: readFileSync(runner.GITHUB_STEP_SUMMARY, "utf8") };
}
