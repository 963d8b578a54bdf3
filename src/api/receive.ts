import { resolve } from "node:path";
import { warning } from "../facts/warnings.js";
import { buildProfiles } from "../ledger/build.js";
import { profilesOfSums } from "../ledger/from-sums.js";
import type { Depth } from "../load/packed.js";
import { checkExposure, startReceiver } from "../otlp/receiver.js";
import { TOOL } from "../report/group-keys.js";
import type { Report } from "../report/report.js";
import { locationsFor } from "../sources/locations.js";
import { Store } from "../store/store.js";
import { ALL_TIME, Calendar, HOUR, parseDuration } from "../util/calendar.js";
import { errorText, UserError } from "../util/errors.js";
import type { Analysis } from "./analyze.js";
import { analysisOf, checkGroupKey } from "./analyze.js";
import type { ReceiveOptions, RunningReceiver } from "./options.js";
import { loadPrices } from "./prices.js";
import { redactorOf } from "./profiles.js";

/** With more events than this, the report is added up in SQL, so that memory stays flat. */
const MOST_ITEMISED_EVENTS = 20_000;

const REPLACED =
  "The store was moved, replaced or deleted. New events go to the file that is now at its path, and the report is of that file.";
const LOST = " Another program was reading it for so long that some of its latest events are in neither file.";

export interface Reception extends RunningReceiver {
  analysis(depth?: Depth): Analysis;
  /** In words. */
  retention: string | null;
}

export async function startReception(options: ReceiveOptions): Promise<Reception> {
  const { host = "127.0.0.1", httpPort = 4318, grpcPort = 4317, token, keepAttributes, onProblem } = options;
  checkExposure({ host, token });
  const by = checkGroupKey(options.by, keepAttributes ?? []);
  const retention = retentionOf(options.retention);
  const [calendar, prices] = [new Calendar(options.timezone), await loadPrices(options)];
  const path = resolve(
    options.cwd ?? process.cwd(),
    options.store ?? locationsFor(options.env ?? process.env).defaultStore,
  );
  const store = await Store.open(path, (mayHaveLost) => onProblem?.(REPLACED + (mayHaveLost ? LOST : "")));
  const receiver = await startReceiver({
    ...{ host, httpPort, grpcPort, token, keepAttributes, onProblem },
    store: (events) => store.write(events),
    checkStore: () => store.check(),
    eventsStored: () => store.added,
    onRefusal: ({ reason, message }) => (options.onRefusal ? options.onRefusal(reason, message) : onProblem?.(message)),
  });

  const sweep = async (): Promise<void> => {
    if (!retention) return;
    const before = Math.max(0, Date.now() - retention.ms);
    try {
      const count = await store.deleteBefore(before);
      if (count > 0) options.onDeleted?.(count, calendar.stamp(before));
    } catch (error) {
      onProblem?.(`Old events could not be deleted (${errorText(error)}).`);
    }
  };
  await sweep();
  const sweeper = setInterval(sweep, HOUR).unref();
  const analysis = (depth?: Depth): Analysis => {
    const isSummed = store.added > MOST_ITEMISED_EVENTS;
    const all = isSummed
      ? profilesOfSums(store.newSums(prices.tiers), prices, { store: 1 })
      : buildProfiles(
          [{ name: path, facts: { kind: "store", events: store.newEvents() }, warnings: [], discovered: false }],
          { prices, detail: depth === "items" || by === TOOL },
        );
    const profiles = redactorOf(options)?.profiles(all) ?? all;
    const made = analysisOf({ profiles, calendar, period: ALL_TIME, files: [path] }, { by: isSummed ? undefined : by });
    if (isSummed && by !== undefined) made.report.warnings.push(warning("groups-left-out"));
    return made;
  };
  let closed: Promise<void> | undefined;
  return {
    ...{ host, httpPort: receiver.httpPort, grpcPort: receiver.grpcPort, store: path, analysis },
    retention: retention?.inWords ?? null,
    eventsStored: () => store.added,
    health: receiver.health,
    report: (): Report => analysis().report,
    close(): Promise<void> {
      clearInterval(sweeper);
      closed ??= receiver.close().then(() => store.close());
      return closed;
    },
  };
}

function retentionOf(text: string | undefined): ReturnType<typeof parseDuration> {
  const duration = text === undefined ? null : parseDuration("--retention", text);
  if (text === undefined || duration?.ms) return duration;
  throw new UserError(`--retention ${text} is not a length of time. Write it as 90d, 2w, 6mo or 1y.`);
}
