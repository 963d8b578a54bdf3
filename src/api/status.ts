import { type Live, statusOf } from "../analysis/status.js";
import type { PriceTable } from "../claude/prices.js";
import type { StatusInput } from "../facts/status.js";
import { asObject } from "../facts/values.js";
import { type Listed, nothingListed, withGains } from "../ledger/live/listed.js";
import { startsLate, unseenOf, type Watch, watchOn } from "../ledger/live/unseen.js";
import type { StatusReport } from "../report/status.js";
import { CACHE_VERSION } from "../sources/cache-version.js";
import { locationsFor } from "../sources/locations.js";
import { type Bookmark, readGains } from "../sources/status/gains.js";
import { statusInputOf } from "../sources/status/input.js";
import { StatusMemory } from "../sources/status/memory.js";
import { Calendar } from "../util/calendar.js";
import { errorCode } from "../util/errors.js";
import type { StatusOptions } from "./options.js";
import { loadPrices } from "./prices.js";

interface State {
  bookmarks: Record<string, Bookmark>;
  listed: Listed;
  startsLate: boolean;
  watch: Watch | null;
}

export async function runStatus(given: unknown, options: StatusOptions): Promise<StatusReport> {
  const input = statusInputOf(asObject(given) ?? {});
  const [prices, now] = [await loadPrices(options), Date.now()];
  let live: Live = { main: null, unseen: null };
  try {
    const { cacheFolder } = locationsFor(options.env ?? process.env);
    if (input.transcriptPath) live = follow(input.transcriptPath, input, prices, cacheFolder, now);
  } catch (error) {
    // The other figures need no transcript.
    if (errorCode(error) === null) throw error;
  }
  return statusOf(input, live, { prices, calendar: new Calendar(options.timezone), now });
}

function follow(
  path: string,
  { totalUsd, usage }: StatusInput,
  prices: PriceTable,
  cacheFolder: string,
  now: number,
): Live {
  const memory = new StatusMemory<State>(cacheFolder, `${CACHE_VERSION} ${prices.fingerprint} ${path}`);
  const earlier = memory.load();
  const { gains, bookmarks, isBehind } = readGains(path, earlier?.bookmarks ?? {});
  const listed = withGains(earlier?.listed ?? nothingListed(), gains, prices);
  // Until its first reply, a file does not show whether it is a fork.
  if (!listed.main) return { main: null, unseen: null };
  const isLate = earlier?.startsLate ?? startsLate(gains, totalUsd);
  if (isBehind || totalUsd === null) {
    memory.save({ bookmarks, listed, startsLate: isLate, watch: earlier?.watch ?? null });
    return { main: isBehind ? null : listed.main, unseen: null };
  }
  const call = { now, totalUsd, usage, listed, gains, startsLate: isLate };
  const watch = watchOn(earlier?.watch ?? null, call);
  memory.save({ bookmarks, listed, startsLate: false, watch });
  return { main: listed.main, unseen: unseenOf(watch, call) };
}
