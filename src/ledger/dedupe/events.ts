import { eventKey, type TelemetryEvent } from "../../facts/events.js";
import type { Input } from "../../facts/input.js";
import { compareText, concat } from "../../util/collections.js";

/** Each event once, by time. Of two with one key, the later export wins, and then the one that kept more attributes. */
export function distinctEvents(inputs: readonly Input[]): TelemetryEvent[] {
  const all = concat(inputs.map(({ facts }) => ("events" in facts ? facts.events : [])));
  const exportedAt = (event: TelemetryEvent): number =>
    (event.name === "api_request" && event.exported?.exportedAt) || 0;
  const kept = (event: TelemetryEvent): number => (event.name === "api_request" && event.attributes?.length) || 0;
  all.sort((a, b) => compareIdentity(a, b) || exportedAt(b) - exportedAt(a) || kept(b) - kept(a));
  return all.filter((event, index) => index === 0 || compareIdentity(all[index - 1] as TelemetryEvent, event) !== 0);
}

export function compareIdentity(a: TelemetryEvent, b: TelemetryEvent): number {
  return (
    a.time - b.time ||
    compareText(a.sessionId, b.sessionId) ||
    (a.sequence ?? -1) - (b.sequence ?? -1) ||
    compareText(eventKey(a), eventKey(b))
  );
}
