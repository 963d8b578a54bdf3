import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Analysis } from "../../api/analyze.js";
import { checkGroupKey, runAnalysis } from "../../api/analyze.js";
import { loadPrices } from "../../api/prices.js";
import type { TelemetryEvent } from "../../facts/events.js";
import type { Input } from "../../facts/input.js";
import { type Warning, warning } from "../../facts/warnings.js";
import { startReceiver } from "../../otlp/receiver.js";
import { LONG_WAIT_MS, Store } from "../../store/store.js";
import { Calendar } from "../../util/calendar.js";
import { errorText, fileProblem, UserError } from "../../util/errors.js";
import { continuesSession, flagValue, isPrintMode, withDebugFile } from "../client/arguments.js";
import { PASSED_ON, runClient } from "../client/process.js";
import { ClientTelemetry } from "../client/telemetry.js";
import { type ReadingFlags, reading } from "../flags.js";
import { catchSignals, EXIT, type Host, say } from "../host.js";
import { formatOf, present } from "../output/present.js";
import { checkWritable, refuseToOverwrite } from "../output/write.js";
import { analysisPresentation, needsOf } from "./analyze.js";

export interface RunFlags extends ReadingFlags {
  store?: string;
}

interface Launch {
  status: number;
  events: TelemetryEvent[];
  /** Why there are no events. */
  note: Warning | null;
}

export async function runCommand(host: Host, command: string[], flags: RunFlags): Promise<number> {
  // A mistake in our own flags should not come to light only after the session.
  checkGroupKey(flags.by, flags.keepAttribute ?? []);
  new Calendar(flags.timezone);
  await loadPrices({ prices: flags.prices, cwd: host.cwd() });
  checkWritable(flags.output, host.cwd());
  const store = flags.store === undefined ? undefined : await Store.open(resolve(host.cwd(), flags.store));
  if (flags.store && flags.output) refuseToOverwrite(flags.output, host.cwd(), [flags.store]);

  let status: number = EXIT.done;
  const fail = (error: unknown): null => {
    say(host, `error: ${errorText(error)}`);
    status ||= EXIT.failed;
    return null;
  };
  const analysis = await inPrivateFolder(host, async (folder) => {
    const ownLog = flagValue(command, "--debug-file");
    const log = ownLog === undefined ? join(folder, "claude-debug.log") : resolve(host.cwd(), ownLog);
    const since = sizeOf(log) > 0 || continuesSession(command) ? new Date().toISOString() : undefined;
    const launch = await launchClient(host, ownLog === undefined ? withDebugFile(command, log) : command, flags, store);
    status = launch.status;
    await store?.writeAlone(launch.events, LONG_WAIT_MS).catch((error: unknown) => fail(notStored(flags, error)));
    store?.close();
    return analyzeLaunch(host, { ...flags, since }, sizeOf(log) > 0 ? [log] : [], launch).catch(fail);
  });
  if (analysis) await report(host, flags, analysis, isPrintMode(command)).catch(fail);
  return status;
}

/** No signal ends the work, so that the events are saved and the debug log is deleted whenever one comes. */
async function inPrivateFolder<T>(host: Host, work: (folder: string) => Promise<T>): Promise<T> {
  const parent = host.env.TMPDIR || tmpdir();
  let folder: string;
  try {
    folder = mkdtempSync(join(parent, "ccunseen-"));
  } catch (error) {
    throw new UserError(`cannot make a temporary folder in ${parent} (TMPDIR): ${fileProblem(error)}`);
  }
  const release = catchSignals(host, PASSED_ON);
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
    release();
  }
}

async function launchClient(host: Host, command: string[], flags: RunFlags, store: Store | undefined): Promise<Launch> {
  const telemetry = new ClientTelemetry(command, host.env, host.cwd());
  const obstacle = telemetry.obstacle();
  if (obstacle) return { status: await runClient(host, command, host.env), events: [], note: obstacle };
  const events: TelemetryEvent[] = [];
  const receiver = await startReceiver({
    ...{ host: "127.0.0.1", httpPort: 0, grpcPort: null, keepAttributes: flags.keepAttribute },
    store(batch) {
      for (const event of batch) events.push(event);
      // In case we are killed. The client does not wait for this, and all is written again at the end.
      store?.write(batch).catch(() => {});
    },
  });
  // The client sends its last batch before it exits; closing waits for whatever is still arriving.
  const status = await runClient(host, command, { ...host.env, ...telemetry.variables(receiver.httpPort) }).finally(
    () => receiver.close(),
  );
  return events.some(({ name }) => name !== "batch")
    ? { status, events, note: null }
    : { status, events: [], note: warning("no-events") };
}

function notStored({ store }: RunFlags, error: unknown): UserError {
  return new UserError(
    `${store}: not all of this session's events could be stored (${errorText(error)}). Check the disk, and that nothing holds the store locked.`,
  );
}

function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0;
  }
}

async function analyzeLaunch(host: Host, flags: RunFlags, logs: string[], { events, note }: Launch): Promise<Analysis> {
  const given: Input = {
    name: "receiver",
    facts: { kind: "events", events },
    warnings: [],
    discovered: events.length === 0,
  };
  const analyze = (paths: string[]): Promise<Analysis> =>
    reading(host, flags, (options) => runAnalysis(paths, { ...options, ...needsOf(flags), given: [given] }));
  const analysis = await analyze(logs).catch((error: unknown) => {
    if (!(error instanceof UserError) || logs.length === 0) throw error;
    say(host, `warning: ${error.message}`);
    return analyze([]);
  });
  if (note) analysis.report.warnings.unshift(note);
  return analysis;
}

async function report(host: Host, flags: RunFlags, analysis: Analysis, isPrint: boolean): Promise<void> {
  const presentation = analysisPresentation(analysis);
  const toStderr = isPrint && flags.output === undefined;
  // JSON holds its warnings, and must have the stream to itself to be parsed.
  if (toStderr && formatOf(flags) === "json") presentation.warnings = [];
  await present(host, flags, presentation, toStderr ? host.stderr : host.stdout);
}
