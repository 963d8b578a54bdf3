import type { RequestEvent } from "../../facts/events.js";
import { firstPlaceWhere, getOrAdd, groupBy } from "../../util/collections.js";

type KeyOf = (event: RequestEvent) => string | number | null | undefined;

/** Events by time, of which ever fewer are free. Thousands can be alike, so no search goes through them all. */
export class EventPool {
  private readonly parts = new Map<KeyOf, Map<ReturnType<KeyOf>, EventPool>>();
  /** From the place of a taken event to where a search in that direction goes on. */
  private readonly skips = { 1: new Map<number, number>(), [-1]: new Map<number, number>() };

  constructor(
    readonly events: readonly RequestEvent[],
    private readonly free: ReadonlySet<RequestEvent>,
  ) {}

  /** Those with this key, free or not, as a list of one pool or none. Each `keyOf` divides the pool once. */
  having(keyOf: KeyOf, key: ReturnType<KeyOf>): EventPool[] {
    const divide = (): Map<ReturnType<KeyOf>, EventPool> =>
      new Map([...groupBy(this.events, keyOf)].map(([own, alike]) => [own, new EventPool(alike, this.free)]));
    const part = getOrAdd(this.parts, keyOf, divide).get(key);
    return part ? [part] : [];
  }

  /** The nearest free event on each side of the time. Of those of one moment, the first. */
  around(time: number): RequestEvent[] {
    const place = this.placeOf(time);
    const before = this.freeFrom(place - 1, -1);
    const sides = [before && this.freeFrom(this.placeOf(before.time), 1), this.freeFrom(place, 1)];
    return sides.filter((event) => event !== undefined);
  }

  private placeOf(time: number): number {
    return firstPlaceWhere(this.events, (event) => event.time >= time);
  }

  private freeFrom(start: number, direction: 1 | -1): RequestEvent | undefined {
    const skips = this.skips[direction];
    const passed: number[] = [];
    let place = start;
    for (let event = this.events[place]; event && !this.free.has(event); event = this.events[place]) {
      passed.push(place);
      place = skips.get(place) ?? place + direction;
    }
    for (const each of passed) skips.set(each, place);
    return this.events[place];
  }
}
