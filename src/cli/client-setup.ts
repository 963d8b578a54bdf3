/** What `run` needs to know about the client's arguments and settings before it adds its own. */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { asObject, type Json } from "../facts/values.js";
import { type Environment, locationsFor } from "../sources/locations.js";

const MANAGED_SETTINGS: Record<string, string> = {
  darwin: "/Library/Application Support/ClaudeCode/managed-settings.json",
  win32: "C:\\Program Files\\ClaudeCode\\managed-settings.json",
  linux: "/etc/claude-code/managed-settings.json",
};
const ENDPOINT = /^OTEL_EXPORTER_OTLP_(?:(?:LOGS|METRICS|TRACES)_)?ENDPOINT$/;
const EXPORTER = /^OTEL_(?:LOGS|METRICS|TRACES)_EXPORTER$/;

/** After `--`, everything is the prompt. */
function flagsOf(args: string[]): string[] {
  const end = args.indexOf("--", args.findIndex(isClient) + 1);
  return end < 0 ? args : args.slice(0, end);
}

function isClient(word: string): boolean {
  return /(?:^|[/\\])claude(?:-code)?(?:\.\w+|@[\w.]+)?$/.test(word);
}

export function flagValue(args: string[], flag: string): string | undefined {
  const flags = flagsOf(args);
  const at = flags.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
  return at < 0 ? undefined : flags[at] === flag ? flags[at + 1] : flags[at]?.slice(flag.length + 1);
}

/** Only the flags after the client's name: `sh -c` is not `claude -c`. */
export function continuesSession(command: string[]): boolean {
  const at = command.findIndex(isClient);
  return flagsOf(command)
    .slice(at + 1)
    .some((arg) => /^--(?:continue|resume)(?:=|$)/.test(arg) || (at >= 0 && /^-[cr]$/.test(arg)));
}

export function isPrintMode(args: string[]): boolean {
  return flagsOf(args).some((arg) => arg === "--print" || /^-[cd]*p[cd]*$|claude\s(?:.*\s)?(?:-p|--print)\b/.test(arg));
}

/** Right after the client's name, so that it also works behind `npx` or `env`; failing that, after the other flags. */
export function withDebugFile(command: string[], path: string): string[] {
  const at = command.findIndex(isClient) + 1 || flagsOf(command).length;
  return command.toSpliced(at, 0, "--debug-file", path);
}

/** Where the user's own telemetry settings are, and which one shows it; null if there are none. */
export function existingExport(args: string[], env: Environment, cwd: string): string | null {
  const given = flagValue(args, "--settings");
  const managed = MANAGED_SETTINGS[process.platform];
  const places: [string, Json][] = [
    ["managed settings", managed ? envOf(() => readText(managed)) : {}],
    [
      "--settings",
      given ? envOf(() => (given.trimStart().startsWith("{") ? given : readText(resolve(cwd, given)))) : {},
    ],
    ["settings.json", envOf(() => readText(join(locationsFor(env).claudeFolder, "settings.json")))],
    ["the environment", env],
  ];
  const isOn = places.some(
    ([, { CLAUDE_CODE_ENABLE_TELEMETRY: value }]) => value && value !== "0" && value !== "false",
  );
  for (const [place, variables] of places) {
    const found = Object.entries(variables).find(
      ([name, value]) => value && (ENDPOINT.test(name) || (isOn && EXPORTER.test(name) && value !== "none")),
    );
    if (found) return `${found[0]} in ${place}`;
  }
  return null;
}

function readText(path: string): string {
  const bytes = readFileSync(path);
  return new TextDecoder(getBOMEncoding(bytes) ?? undefined).decode(bytes);
}

function envOf(read: () => string): Json {
  try {
    return asObject(asObject(JSON.parse(read()))?.env) ?? {};
  } catch {
    // The client reports its own settings' faults.
    return {};
  }
}
