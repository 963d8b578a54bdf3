import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { checkGroupKey, runAnalysis } from "../api/analyze.js";
import { loadPrices } from "../api/prices.js";
import type { TelemetryEvent } from "../facts/events.js";
import type { Input } from "../facts/input.js";
import { type Warning, warning } from "../facts/warnings.js";
import { telemetrySettings } from "../otlp/client-settings.js";
import { type Receiver, startReceiver } from "../otlp/receiver.js";
import type { Store } from "../store/store.js";
import { Calendar } from "../util/calendar.js";
import { errorText, fileProblem, UserError } from "../util/errors.js";
import { analysisPresentation } from "./analyze.js";
import { runClient } from "./client-process.js";
import { continuesSession, existingExport, flagValue, isPrintMode, withDebugFile } from "./client-setup.js";
import { type ReadingFlags, reading } from "./flags.js";
import { EXIT, type Host } from "./host.js";
import { checkWritable, refuseToOverwrite } from "./output.js";
import { formatOf, present, say } from "./present.js";

export interface RunFlags extends ReadingFlags {
  store?: string;
}

export async function runCommand(host: Host, command: string[], flags: RunFlags): Promise<number> {
  // A mistake in our own flags should not come to light only after the session.
  checkGroupKey(flags.by, flags.keepAttribute ?? []);
  new Calendar(flags.timezone);
  await loadPrices({ prices: flags.prices, cwd: host.cwd() });
  checkWritable(flags.output, host.cwd());
  const folder = privateFolder(host);
  const events: TelemetryEvent[] = [];
  let store: Store | undefined;
  let receiver: Receiver | undefined;
  try {
    if (flags.store !== undefined) {
      store = (await import("../api/receive.js")).openStore(resolve(host.cwd(), flags.store));
      if (flags.output) refuseToOverwrite(flags.output, host.cwd(), [flags.store]);
    }
    const collector = existingExport(command, host.env, host.cwd());
    const keep = (batch: TelemetryEvent[]): void => {
      for (const event of batch) events.push(event);
    };
    if (!collector)
      receiver = await startReceiver({
        host: "127.0.0.1",
        httpPort: 0,
        grpcPort: null,
        keepAttributes: flags.keepAttribute,
        store: keep,
      });
    const ownLog = flagValue(command, "--debug-file");
    const log = ownLog === undefined ? join(folder, "claude-debug.log") : resolve(host.cwd(), ownLog);
    const since = sizeOf(log) > 0 || continuesSession(command) ? new Date().toISOString() : undefined;
    const env = receiver ? { ...host.env, ...clientSettings(receiver.httpPort, host) } : host.env;
    const status = await runClient(host, ownLog === undefined ? withDebugFile(command, log) : command, env);
    // The client sends its last batch before it exits; this waits for whatever is still arriving.
    await receiver?.close();

    const note = collector
      ? warning("own-collector", { detail: collector })
      : events.length === 0
        ? warning("no-events")
        : null;
    try {
      await report(host, { ...flags, since }, sizeOf(log) > 0 ? [log] : [], events, note, isPrintMode(command));
      saveEvents(store, events, flags);
      return status;
    } catch (error) {
      say(host, `error: ${errorText(error)}`);
      return status || EXIT.failed;
    }
  } finally {
    await receiver?.close();
    store?.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

function privateFolder({ env }: Host): string {
  const parent = env.TMPDIR || tmpdir();
  try {
    return mkdtempSync(join(parent, "ccunseen-"));
  } catch (error) {
    throw new UserError(`cannot make a temporary folder in ${parent} (TMPDIR): ${fileProblem(error)}`);
  }
}

/** After the session, so that a store which is busy or full cannot hold up the client's exports. */
function saveEvents(store: Store | undefined, events: TelemetryEvent[], flags: RunFlags): void {
  try {
    store?.write(events);
  } catch (error) {
    throw new UserError(
      `${flags.store}: this session's events could not be stored (${errorText(error)}). Check the disk, and that nothing holds the store locked.`,
    );
  }
}

function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0;
  }
}

function clientSettings(port: number, { env }: Host): Record<string, string> {
  const settings = telemetrySettings(`http://127.0.0.1:${port}`);
  const noProxy = [env.NO_PROXY ?? env.no_proxy, "127.0.0.1"].filter(Boolean).join(",");
  const usesProxy = Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name)) && !noProxy.startsWith("*");
  return {
    ...settings,
    OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: settings.OTEL_EXPORTER_OTLP_PROTOCOL as string,
    OTEL_METRICS_EXPORTER: "none",
    // A killed client loses its unsent batch, so batches are kept short.
    OTEL_LOGS_EXPORT_INTERVAL: env.OTEL_LOGS_EXPORT_INTERVAL ?? "1000",
    // The events hold the user's e-mail address, and must not take a detour.
    ...(usesProxy && { NO_PROXY: noProxy, no_proxy: noProxy }),
  };
}

async function report(
  host: Host,
  flags: RunFlags,
  logs: string[],
  events: TelemetryEvent[],
  note: Warning | null,
  isPrint: boolean,
): Promise<void> {
  const given: Input = {
    name: "receiver",
    facts: { kind: "events", events },
    warnings: [],
    discovered: events.length === 0,
  };
  const analysis = await reading(host, flags, (options) => runAnalysis(logs, { ...options, given: [given] })).catch(
    (error: unknown) => {
      if (!(error instanceof UserError) || logs.length === 0) throw error;
      say(host, `warning: ${error.message}`);
      return reading(host, flags, (options) => runAnalysis([], { ...options, given: [given] }));
    },
  );
  if (note) analysis.report.warnings.unshift(note);
  const presentation = analysisPresentation(analysis);
  const toStderr = isPrint && flags.output === undefined;
  // JSON holds its warnings, and must have the stream to itself to be parsed.
  if (toStderr && formatOf(flags) === "json") presentation.warnings = [];
  await present(host, flags, presentation, toStderr ? host.stderr : host.stdout);
}
