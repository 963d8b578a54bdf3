import { resolve } from "node:path";
import { buildReport } from "../analysis/report.js";
import { summedReport } from "../analysis/summed-report.js";
import { warning } from "../facts/warnings.js";
import { buildLedger } from "../ledger/build.js";
import { redact } from "../ledger/redact.js";
import { checkExposure, startReceiver } from "../otlp/receiver.js";
import type { Report } from "../report/report.js";
import { locationsFor } from "../sources/locations.js";
import { Store } from "../store/store.js";
import { Calendar, HOUR, parseDuration } from "../util/calendar.js";
import { errorText, fileProblem, UserError } from "../util/errors.js";
import { type Analysis, analysisOf } from "./analysis.js";
import { checkGroupKey } from "./analyze.js";
import type { ReceiveOptions, RunningReceiver } from "./options.js";
import { loadPrices } from "./prices.js";

/** With more events than this, the report is added up in SQL, so that memory stays flat. */
const MOST_ITEMISED_EVENTS = 20_000;

export interface Reception extends RunningReceiver {
  analysis(): Analysis;
  /** Stops listening; the store stays open for a last report. */
  stop(): Promise<void>;
}

export async function startReception(options: ReceiveOptions): Promise<Reception> {
  const { host = "127.0.0.1", httpPort = 4318, grpcPort = 4317, token, keepAttributes, by, onProblem } = options;
  checkExposure({ host, token });
  checkGroupKey(by, keepAttributes ?? []);
  const retentionMs = options.retention === undefined ? null : parseDuration(options.retention);
  if (options.retention !== undefined && !retentionMs)
    throw new UserError(`--retention ${options.retention} is not a length of time. Write it as 90d, 12h or 2w.`);
  const [calendar, prices] = [new Calendar(options.timezone), await loadPrices(options)];
  const path = resolve(
    options.cwd ?? process.cwd(),
    options.store ?? locationsFor(options.env ?? process.env).defaultStore,
  );
  const store = openStore(path);
  const receiver = await startReceiver({
    ...{ host, httpPort, grpcPort, token, keepAttributes },
    store: (events) => store.write(events),
    onRefusal: ({ message }) => onProblem?.(message),
  }).catch((error: unknown) => {
    store.close();
    throw error;
  });

  const sweep = (): void => {
    try {
      if (retentionMs) store.deleteBefore(Date.now() - retentionMs);
    } catch (error) {
      onProblem?.(`Old events could not be deleted (${errorText(error)}).`);
    }
  };
  sweep();
  const sweeper = setInterval(sweep, HOUR).unref();
  const context = { calendar, period: { since: null, until: null }, files: [path] };
  const analysis = (): Analysis => {
    if (store.added > MOST_ITEMISED_EVENTS) {
      const { report, ledger, entries } = summedReport(store.newSums(), prices, { store: 1 }, context);
      if (by !== undefined) report.warnings.push(warning("groups-left-out"));
      return analysisOf(report, { ...context, ledger }, entries);
    }
    const built = buildLedger(
      [{ name: path, facts: { kind: "store", events: store.newEvents() }, warnings: [], discovered: false }],
      { prices },
    );
    const ledger = options.redact ? redact(built) : built;
    return analysisOf(buildReport(ledger, { ...context, by }), { ...context, ledger });
  };
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    clearInterval(sweeper);
    stopped ??= receiver.close();
    return stopped;
  };
  return {
    ...{ host, httpPort: receiver.httpPort, grpcPort: receiver.grpcPort, store: path, analysis, stop },
    eventsStored: () => store.added,
    report: (): Report => analysis().report,
    async close(): Promise<void> {
      await stop();
      store.close();
    },
  };
}

export function openStore(path: string): Store {
  try {
    return new Store(path);
  } catch (error) {
    throw new UserError(`${path}: ${fileProblem(error)}`);
  }
}
