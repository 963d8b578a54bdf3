/** How a session shows each lever, and how a replay takes that lever back. */

import { LARGEST_WINDOW, WINDOW_MARGIN } from "../../claude/compaction.js";
import { isChosen, modelNamed } from "../../claude/model-names.js";
import type { PriceTable } from "../../claude/prices.js";
import type { Lifetime, Settings } from "../../claude/settings.js";
import type { Lever } from "../../report/plan.js";
import { groupBy, maxBy } from "../../util/collections.js";
import type { ReplayableSession } from "../cost/replayable.js";
import type { Situation } from "../plan/levers.js";
import type { MadeLever } from "../plan/past.js";
import { defaultWindowOf, forcesSubagentModel, LIFETIME_MS } from "../plan/today.js";
import type { Changes } from "../replay/changes.js";
import { ownTriggerOf, ROUGHNESS, takesSubagentModel } from "../replay/terms.js";
import type { Lane, Outline } from "../replay/work.js";

/** One lever of a change, held against a session that started since. */
export interface Trial extends MadeLever {
  session: ReplayableSession;
  /** The model that each type of subagent mostly had before the change. Null for the main thread's. */
  earlierModels: ReadonlyMap<string | null, string | null>;
  /** What takes back the later changes. */
  later: Changes;
  settings: Settings;
  prices: PriceTable;
}

interface Trace {
  /** For the journal, where no setting says what it is now. */
  usual(situation: Situation): string | null;
  /** Null if the session cannot tell. */
  shows(trial: Trial): boolean | null;
  /** Null if it is unknown what it was before. */
  without(trial: Trial): Changes | null;
}

/** Of equally common ones, the first. */
function commonest<T>(values: T[]): T | null {
  return (
    maxBy(
      groupBy(values, (value) => value),
      ([, alike]) => alike.length,
    )?.[0] ?? null
  );
}

function windowBefore({ before, session }: Trial): number {
  return Number(before ?? defaultWindowOf(session.setup.version) ?? LARGEST_WINDOW);
}

const compactWindow: Trace = {
  usual: () => null,
  shows(trial) {
    const { session, value, prices } = trial;
    const [now, was] = [Number(value) - WINDOW_MARGIN, windowBefore(trial) - WINDOW_MARGIN];
    const { lanes } = session.work;
    const passed = (trigger: number): boolean => lanes.some(({ peak }) => peak > trigger + ROUGHNESS.above);
    // Several large results at once can fill a context from far below.
    const compactedNear = (trigger: number): boolean =>
      lanes.some((lane) => {
        const gap = trigger - (ownTriggerOf(lane, prices) ?? Number.NaN);
        return gap >= -ROUGHNESS.above && gap <= 2 * ROUGHNESS.above;
      });
    if (now > was) return passed(was) ? !passed(now) : compactedNear(was) ? false : null;
    return compactedNear(now) ? true : passed(now) ? false : null;
  },
  without(trial) {
    // Another model's own window was not changed.
    const own = Object.entries(trial.settings.windowByModel).filter(([, size]) => size && `${size}` !== trial.value);
    return { window: windowBefore(trial), windowByModel: Object.fromEntries(own) as Record<string, number> };
  },
};

export function lifetimeNamed(ms: number | null): string | null {
  return Object.entries(LIFETIME_MS).find(([, each]) => each === ms)?.[0] ?? null;
}

function cacheLifetime(kind: keyof Outline["lifetimes"]): Trace {
  return {
    usual: ({ today }) =>
      lifetimeNamed(
        commonest(
          today
            .recent(kind === "main" ? "cache-lifetime" : "subagent-cache-lifetime")
            .flatMap(({ lifetimes }) => lifetimes[kind] ?? []),
        ),
      ) ?? (kind === "subagent" ? "5m" : null),
    shows({ session, value }) {
      const shown = lifetimeNamed(session.work.lifetimes[kind]);
      return shown === null ? null : shown === value;
    },
    without: ({ before }) =>
      before === null ? null : { [kind === "main" ? "lifetime" : "subagentLifetime"]: LIFETIME_MS[before as Lifetime] },
  };
}

const model: Trace = {
  usual: ({ today, prices }) =>
    commonest(today.recent("model").flatMap(({ model: id }) => (id === null ? [] : prices.identify(id).canonical))),
  shows: ({ session: { setup }, value, prices }) =>
    setup.model === null ? null : isChosen(setup.model, modelNamed(value, prices), prices),
  without({ session, before, prices }) {
    const choice = before === null ? null : modelNamed(before, prices, session.setup.version);
    return choice && { model: choice };
  },
};

export function earlierModelsOf(earlier: readonly ReplayableSession[]): Trial["earlierModels"] {
  const lanes = earlier.flatMap(({ work }) =>
    work.lanes.filter(({ thread, peak }) => thread === "subagent" && peak > 0),
  );
  const mostly = (some: Lane[]): string | null =>
    commonest(some.map(({ inherits, model: id }) => (inherits ? null : id)));
  return new Map([...groupBy(lanes, ({ agentType }) => agentType)].map(([type, own]) => [type, mostly(own)]));
}

/** The subagents that the setting is for: those that it moved, and those that stayed on another model. */
function agentsOf(trial: Trial): { moved: Lane[]; unmoved: Lane[] } {
  const { session, lever, value, settings, earlierModels, prices } = trial;
  const choice = modelNamed(value, prices) ?? undefined;
  const isSubagentModelForced = lever === "forced-subagent-model";
  const isForced = forcesSubagentModel({ ...settings, isSubagentModelForced }, session.setup.version);
  const own = session.work.lanes.filter(
    (lane) => lane.peak > 0 && takesSubagentModel(lane, { isForced, earlierSubagentModel: choice }, prices),
  );
  // An agent's file can name this model. That shows before the change, unless the type had not run yet.
  const isMoved = ({ model: id, inherits, agentType }: Lane): boolean =>
    isChosen(id, choice, prices) &&
    !inherits &&
    (earlierModels.has(agentType) || agentType === "general-purpose") &&
    !isChosen(earlierModels.get(agentType) ?? null, choice, prices);
  const unmoved = own.filter((lane) => !isChosen(lane.model, choice, prices));
  const cannotBe = session.setup.model === null || (isForced && unmoved.length > 0);
  return { moved: cannotBe ? [] : own.filter(isMoved), unmoved };
}

const subagentModel: Trace = {
  usual: () => null,
  shows(trial) {
    const { moved, unmoved } = agentsOf(trial);
    return moved.length > 0 ? true : unmoved.length > 0 ? false : null;
  },
  without(trial) {
    const { session, before, earlierModels, later, prices } = trial;
    const { version, model: main } = session.setup;
    const modelByLane: Changes["modelByLane"] = new Map();
    for (const lane of later.modelByLane?.keys() ?? agentsOf(trial).moved) {
      const name =
        (earlierModels.has(lane.agentType) ? earlierModels.get(lane.agentType) : before) ?? later.model?.id ?? main;
      const choice = name === null ? null : modelNamed(name, prices, version);
      if (!choice) return null;
      modelByLane.set(lane, choice);
    }
    return { modelByLane };
  },
};

export function summariesOf({ setup, work }: ReplayableSession): "on" | "off" | null {
  return setup.summariesOff ? "off" : switchOf(work.wereSent.summary);
}

function switchOf(isOn: boolean | null): "on" | "off" | null {
  return isOn === null ? null : isOn ? "on" : "off";
}

function sideRequests(
  field: "summaries" | "suggestions",
  usual: Trace["usual"],
  shownBy: (session: ReplayableSession) => string | null,
): Trace {
  return {
    usual,
    shows: ({ session, value }) => (shownBy(session) === null ? null : shownBy(session) === value),
    without({ before, session }) {
      if (before === null) return null;
      return { [field]: before === shownBy(session) ? undefined : before === "on" ? "added" : "off" };
    },
  };
}

/** Not every account gets suggestions, so only sessions show whether they were on. */
function usualSuggestions({ works }: Situation): string | null {
  if (works.some(({ roles }) => roles.includes("suggestion"))) return "on";
  return works.some(({ wereSent }) => wereSent.suggestion === false) ? "off" : null;
}

/** `model` comes before the subagents' models, which can follow it. */
export const TRACES: Record<Lever, Trace> = {
  "compact-window": compactWindow,
  "cache-lifetime": cacheLifetime("main"),
  "subagent-cache-lifetime": cacheLifetime("subagent"),
  model,
  "subagent-model": subagentModel,
  "forced-subagent-model": subagentModel,
  summaries: sideRequests("summaries", () => "on", summariesOf),
  suggestions: sideRequests("suggestions", usualSuggestions, ({ work }) => switchOf(work.wereSent.suggestion)),
};
