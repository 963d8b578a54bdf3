/** How `run` gets the client's events without changing where the user's own telemetry goes. */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { asObject, type Json } from "../../facts/values.js";
import { type Warning, warning } from "../../facts/warnings.js";
import { telemetrySettings } from "../../otlp/client-settings.js";
import { type Environment, locationsFor } from "../../sources/locations.js";
import { flagValue } from "./arguments.js";

const MANAGED_SETTINGS: Record<string, string> = {
  darwin: "/Library/Application Support/ClaudeCode/managed-settings.json",
  win32: "C:\\Program Files\\ClaudeCode\\managed-settings.json",
  linux: "/etc/claude-code/managed-settings.json",
};
const MANAGED = "managed settings";
const SHELL = "the environment";
const SWITCH = "CLAUDE_CODE_ENABLE_TELEMETRY";
const OTHER_EXPORTERS = ["OTEL_METRICS_EXPORTER", "OTEL_TRACES_EXPORTER"];
/** With one of these, managed settings discard a user's endpoint. */
const MANAGED_WINS = /^OTEL_EXPORTER_OTLP_(?:ENDPOINT|(?:LOGS_)?(?:HEADERS|CLIENT_\w+))$/;

const isYes = (value: string): boolean => /^(?:1|true|yes|on)$/i.test(value.trim());

export class ClientTelemetry {
  /** The first place that has a variable decides. */
  private readonly places: [string, Json][];

  constructor(
    args: string[],
    private readonly env: Environment,
    cwd: string,
  ) {
    const given = flagValue(args, "--settings") ?? "{}";
    const own = join(locationsFor(env).claudeFolders[0] ?? "", "settings.json");
    this.places = [
      [MANAGED, envOf(() => readText(MANAGED_SETTINGS[process.platform] ?? ""))],
      ["--settings", envOf(() => (given.trimStart().startsWith("{") ? given : readText(resolve(cwd, given))))],
      ["settings.json", envOf(() => readText(own))],
      [SHELL, env],
    ];
  }

  /** Why the events cannot come to us; null if they can. */
  obstacle(): Warning | null {
    const [exporter, isOn] = [this.find("OTEL_LOGS_EXPORTER"), isYes(this.find(SWITCH).value)];
    if (isOn && exporter.value.includes("otlp")) return warning("own-collector", { detail: exporter.where });
    // Settings files outrank the variables that we set.
    const fits: [string, (value: string) => boolean][] = [
      [SWITCH, isYes],
      ["OTEL_LOGS_EXPORTER", (value) => value.includes("otlp")],
      ["OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", () => false],
      ["OTEL_EXPORTER_OTLP_LOGS_PROTOCOL", (value) => value.startsWith("http/")],
    ];
    const managed = Object.keys(this.places[0]?.[1] ?? {}).filter((name) => MANAGED_WINS.test(name));
    const clashing = fits.filter(([name, suits]) => this.find(name).isInFile && !suits(this.find(name).value));
    const [name] = [...managed, ...clashing.map(([each]) => each)];
    if (name !== undefined) return warning("no-events:settings", { detail: this.find(name).where });
    const dormant = OTHER_EXPORTERS.map((each) => this.find(each)).find(
      (each) => each.isInFile && each.value !== "none",
    );
    return dormant && !isOn ? warning("no-events:other-exports", { detail: dormant.where }) : null;
  }

  /** What to add to the client's environment. */
  variables(port: number): Record<string, string> {
    const { env } = this;
    const isOn = isYes(this.find(SWITCH).value);
    const exportsMore = isOn && OTHER_EXPORTERS.some((name) => !["", "none"].includes(this.find(name).value));
    const general = telemetrySettings(`http://127.0.0.1:${port}`);
    const noProxy = [env.NO_PROXY ?? env.no_proxy, "127.0.0.1"].filter(Boolean).join(",");
    const usesProxy = Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name)) && !noProxy.startsWith("*");
    return {
      // Metrics and traces that the user exports go by the general variables.
      ...(!exportsMore && { ...general, ...Object.fromEntries(OTHER_EXPORTERS.map((name) => [name, "none"])) }),
      OTEL_LOGS_EXPORTER: isOn && env.OTEL_LOGS_EXPORTER?.includes("console") ? "console,otlp" : "otlp",
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${general.OTEL_EXPORTER_OTLP_ENDPOINT}/v1/logs`,
      OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: general.OTEL_EXPORTER_OTLP_PROTOCOL as string,
      // A killed client loses its unsent batch, so batches are kept short.
      OTEL_LOGS_EXPORT_INTERVAL: env.OTEL_LOGS_EXPORT_INTERVAL ?? "1000",
      // The events hold the user's e-mail address, and must not take a detour.
      ...(usesProxy && { NO_PROXY: noProxy, no_proxy: noProxy }),
    };
  }

  private find(name: string): { value: string; where: string; isInFile: boolean } {
    const [place = SHELL, variables] = this.places.find(([, each]) => (each[name] ?? "") !== "") ?? [];
    return { value: String(variables?.[name] ?? ""), where: `${name} in ${place}`, isInFile: place !== SHELL };
  }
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
