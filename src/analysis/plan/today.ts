/** How the user works now: by their settings, by their client's defaults, and by what their latest sessions show. */

import { LONG_LIFETIME, SHORT_LIFETIME } from "../../claude/cache.js";
import { isAtLeast, newestVersion, RELEASE } from "../../claude/client-version.js";
import { DEFAULT_WINDOW, LARGEST_WINDOW, SMALLEST_WINDOW, WINDOW_MARGIN } from "../../claude/compaction.js";
import { isChosen, modelNamed } from "../../claude/model-names.js";
import type { PriceTable } from "../../claude/prices.js";
import { isMain } from "../../claude/query-source.js";
import type { Lifetime, Settings } from "../../claude/settings.js";
import type { Profile } from "../../profile/profile.js";
import type { Lever, LeverToday } from "../../report/plan.js";
import type { Changes } from "../replay/changes.js";
import { ownTriggerOf, ROUGHNESS } from "../replay/terms.js";
import type { Work } from "../replay/work.js";
import { usualModel } from "../sums/spend.js";
import { type Past, wasUndone } from "./past.js";

/** What one session shows of its settings. */
export interface Setup extends Pick<Work, "lifetimes"> {
  /** Its transcript or its log was read. Events alone can be of a whole team, where one session says nothing of another. */
  isLocal: boolean;
  firstEndedAt: number;
  lastEndedAt: number;
  version: string | null;
  model: string | null;
  effort: string | null;
  summariesOff: boolean;
  /** The main thread's largest prompt, and about where a window made it compact. */
  peak: number;
  compactedAt: number | null;
}

export type LeverInForce = Omit<LeverToday, "savingUsd"> & { changes: Changes };

export interface Today extends Pick<Setup, "version" | "model" | "effort"> {
  settings: Settings;
  /** Of the latest session that wrote to each cache. */
  shownLifetimes: Work["lifetimes"];
  /** The last few sessions that say how the lever stands, the latest first. */
  recent(lever: Lever): Setup[];
  window: number;
  /** The client's, without any setting. */
  defaultWindow: number;
  levers: LeverInForce[];
  /** Of all those levers. */
  changes: Changes;
}

export const LIFETIME_MS: Record<Lifetime, number> = { "5m": SHORT_LIFETIME, "1h": LONG_LIFETIME };
/** One session on another model, or past a subscription's limit, is no change of settings. */
export const SESSIONS_TO_CONFIRM = 3;
export const RECENT_SESSIONS = 5;

export function setupOf({ session, requests, ticks }: Profile, { lanes, lifetimes }: Work, prices: PriceTable): Setup {
  const main = requests.filter(({ source }) => isMain(source));
  const lastLane = lanes.findLast(({ thread, peak }) => thread === "main" && peak > 0);
  return {
    isLocal: session.project !== null || ticks !== null,
    firstEndedAt: requests[0]?.endedAt ?? 0,
    lastEndedAt: requests.at(-1)?.endedAt ?? 0,
    version: session.version,
    model: usualModel(main),
    effort: main.at(-1)?.labels.effort ?? null,
    summariesOff: session.summariesOff,
    lifetimes,
    peak: lastLane?.peak ?? 0,
    compactedAt: lastLane ? ownTriggerOf(lastLane, prices) : null,
  };
}

export function todayOf(all: readonly Setup[], settings: Settings, past: Past, prices: PriceTable): Today {
  const byTime = all.toSorted((a, b) => a.lastEndedAt - b.lastEndedAt);
  const own = byTime.filter(({ isLocal }) => isLocal);
  const known = own.length > 0 ? own : byTime;
  const version = newestVersion(known.map((setup) => setup.version));
  const { model = null, effort = null } = known.findLast((setup) => setup.model !== null) ?? {};
  const showing = (lever: Lever, setups = own): Setup[] =>
    setups.filter(({ firstEndedAt }) => !wasUndone(past, lever, firstEndedAt));
  const shown = (kind: keyof Work["lifetimes"]): number[] =>
    showing(kind === "main" ? "cache-lifetime" : "subagent-cache-lifetime").flatMap(
      ({ lifetimes }) => lifetimes[kind] ?? [],
    );
  const window = windowInForce(showing("compact-window"), settings, version, model && prices.identify(model).canonical);
  const levers = [
    window,
    lifetimeInForce("cache-lifetime", settings.lifetimes.main, shown("main"), version),
    lifetimeInForce("subagent-cache-lifetime", settings.lifetimes.subagent, shown("subagent"), version),
    modelInForce(own, settings, version, prices),
    subagentModelInForce(settings, version, prices),
    summariesInForce(showing("summaries"), settings, version),
    settings.suggestions === "off" ? inForce("suggestions", "off", "settings", { suggestions: "off" }) : null,
  ].filter((lever) => lever !== null);
  return {
    ...{ version, model, effort, settings, levers },
    shownLifetimes: { main: shown("main").at(-1) ?? null, subagent: shown("subagent").at(-1) ?? null },
    recent: (lever) => showing(lever, known).slice(-RECENT_SESSIONS).reverse(),
    window: Number(window?.value ?? LARGEST_WINDOW),
    defaultWindow: defaultWindowOf(version) ?? LARGEST_WINDOW,
    changes: Object.assign({}, ...levers.map(({ changes }) => changes)),
  };
}

function inForce(lever: Lever, value: string | number, from: LeverInForce["from"], changes: Changes): LeverInForce {
  return { lever, value: `${value}`, from, changes };
}

export function defaultWindowOf(version: string | null): number | null {
  return isAtLeast(version, RELEASE.defaultWindow) ? DEFAULT_WINDOW : null;
}

function windowInForce(
  own: readonly Setup[],
  { window, windowByModel, compactionOffBy }: Settings,
  version: string | null,
  model: string | null,
): LeverInForce | null {
  if (compactionOffBy.length > 0) return null;
  const usual = defaultWindowOf(version);
  const byModel = new Map(Object.entries(windowByModel).map(([id, size]) => [id, size ?? usual ?? LARGEST_WINDOW]));
  const shown = shownWindow(own);
  const cap = Math.min(shown ?? LARGEST_WINDOW, usual ?? LARGEST_WINDOW);
  const changes = { window: window ?? undefined, windowByModel: Object.fromEntries(byModel), cap };
  const set = byModel.get(model ?? "") ?? window;
  if (set !== null) return inForce("compact-window", set, "settings", changes);
  if (cap === LARGEST_WINDOW && byModel.size === 0) return null;
  return inForce("compact-window", cap, cap === usual ? "client" : "sessions", changes);
}

/** A variable or a project's file can set a window. It holds until a later session grows past it. */
export function shownWindow(own: readonly Setup[]): number | null {
  const last = own.findLastIndex(({ compactedAt }) => compactedAt !== null);
  const trigger = own[last]?.compactedAt;
  if (!trigger || own.slice(last).some(({ peak }) => peak > trigger + ROUGHNESS.above)) return null;
  return Math.max(SMALLEST_WINDOW, Math.ceil((trigger + WINDOW_MARGIN) / ROUGHNESS.below) * ROUGHNESS.below);
}

/** The default depends on the account, so only sessions show it. Nobody gets the hour by accident. */
function lifetimeInForce(
  lever: Lever,
  set: Settings["lifetimes"]["main"],
  shown: number[],
  version: string | null,
): LeverInForce | null {
  const of = (value: Lifetime, from: LeverInForce["from"]): LeverInForce =>
    inForce(lever, value, from, { [lever === "cache-lifetime" ? "lifetime" : "subagentLifetime"]: LIFETIME_MS[value] });
  if (set && !(set.isNew && isAtLeast(version, RELEASE.cacheLifetimeSettings) === false))
    return of(set.value, "settings");
  if (shown.at(-1) === LONG_LIFETIME) return of("1h", "sessions");
  return shown.length > 0 && !shown.slice(-SESSIONS_TO_CONFIRM).includes(LONG_LIFETIME) ? of("5m", "sessions") : null;
}

/** `/model` writes the key at every switch, so it counts once the latest sessions agree with it. */
function modelInForce(
  own: readonly Setup[],
  { model: name }: Settings,
  version: string | null,
  prices: PriceTable,
): LeverInForce | null {
  const model = name === null ? null : modelNamed(name, prices, version);
  const latest = own.flatMap((setup) => setup.model ?? []).slice(-SESSIONS_TO_CONFIRM);
  if (!model || !latest.every((each) => isChosen(each, model, prices))) return null;
  return inForce("model", model.family ?? prices.identify(model.id).canonical, "settings", { model });
}

export function forcesSubagentModel({ isSubagentModelForced }: Settings, version: string | null): boolean {
  if (isAtLeast(version, RELEASE.subagentModelIsDefault) === false) return true;
  return isSubagentModelForced && isAtLeast(version, RELEASE.forcedSubagentModel) !== false;
}

function subagentModelInForce(settings: Settings, version: string | null, prices: PriceTable): LeverInForce | null {
  const model = settings.subagentModel === null ? null : modelNamed(settings.subagentModel, prices, version);
  if (!model) return null;
  const changes = {
    subagentModel: model,
    earlierSubagentModel: model,
    isForced: forcesSubagentModel(settings, version),
  };
  const lever = settings.isSubagentModelForced ? "forced-subagent-model" : "subagent-model";
  return inForce(lever, model.family ?? prices.identify(model.id).canonical, "settings", changes);
}

function summariesInForce(own: readonly Setup[], settings: Settings, version: string | null): LeverInForce | null {
  const summariesFromNotes = isAtLeast(version, RELEASE.summariesFromNotes) === true;
  const isSet = settings.summaries === "off" && isAtLeast(version, RELEASE.summarySwitch) !== false;
  if (isSet || own.at(-1)?.summariesOff)
    return inForce("summaries", "off", isSet ? "settings" : "sessions", { summaries: "off", summariesFromNotes });
  return summariesFromNotes ? inForce("summaries", "on", "client", { summariesFromNotes }) : null;
}
