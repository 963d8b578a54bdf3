/** From a profile to its samples. */

import type { PriceTable } from "../../claude/prices.js";
import { isConversation, isMain, UNATTRIBUTED, UNKNOWN_SOURCE } from "../../claude/query-source.js";
import { allTokens, type Basis, promptTokens } from "../../claude/usage.js";
import { type Warning, warning } from "../../facts/warnings.js";
import { paidRates } from "../../profile/paid-rates.js";
import { CARRIED, type Request, type Session } from "../../profile/profile.js";
import type { ClosedProfile } from "../../profile/profiles.js";
import { requestsBy } from "../../profile/remainders.js";
import { REASON_NAMES } from "../../report/causes.js";
import { capitalised, plural } from "../../report/format.js";
import { frameOf } from "../../report/frames.js";
import { isPlaceholderKey, NO_KEY } from "../../report/group-keys.js";
import type { CostCause } from "../../report/report.js";
import type { Calendar } from "../../util/calendar.js";
import { getOrAdd, groupBy } from "../../util/collections.js";
import { carryingsOf } from "../context/carrying.js";
import { AccountSums } from "../sums/account.js";
import { giveCauses, wholeCauseOf } from "../sums/causes.js";
import { agentKey } from "../sums/groups.js";
import { CarriedItems } from "./carried.js";
import { type PackedStacks, StackPacker, unpackStacks } from "./packed.js";
import { type Amount, addAmount, MARK, type Payer, type Sample, type Stack } from "./sample.js";
import { Stacks } from "./stacks.js";

type Take = (stack: Stack, amount: Amount) => void;

interface SessionSamples {
  stacks: PackedStacks;
  /** Six numbers for each sample: its stack, and then its amount. */
  payers: { day: string; thread: string; amounts: number[] }[];
  lacksItems: boolean;
}

/** Gives the samples of one session at a time, and notes the sessions whose items are not all known. */
export class Sampler {
  private sessionsWithoutItems = 0;

  constructor(
    private readonly prices: PriceTable,
    private readonly calendar: Calendar,
  ) {}

  of(closed: Pick<ClosedProfile, "session" | "open" | "uncut" | "remember">): Sample[] {
    const { project, key, title } = closed.session;
    const found = closed.remember(`samples ${this.calendar.identity()}`, "", () => this.measure(closed));
    if (found.lacksItems) this.sessionsWithoutItems++;
    const { stacks } = unpackStacks(found.stacks);
    const samples: Sample[] = [];
    for (const { day, thread, amounts } of found.payers) {
      const payer: Payer = {
        project: frameOf("project", project ?? NO_KEY),
        session: frameOf("session", key, title),
        day: frameOf("day", day),
        thread: frameOf("thread", thread),
      };
      for (let at = 0; at < amounts.length; )
        samples.push({
          payer,
          stack: stacks[amounts[at++] as number] as Stack,
          usd: amounts[at++] as number,
          tokens: amounts[at++] as number,
          addedTokens: amounts[at++] as number,
          count: amounts[at++] as number,
          marks: amounts[at++] as number,
        });
    }
    return samples;
  }

  private measure(closed: Pick<ClosedProfile, "open" | "uncut">): SessionSamples {
    const { prices, calendar } = this;
    const { open, isInside } = closed.uncut ?? { open: closed.open, isInside: () => true };
    const profile = open();
    const { session, requests } = profile;
    const dayOf = (request: Request): string | null =>
      !isInside(request) ? null : request.endedAt === null ? NO_KEY : calendar.day(request.endedAt);
    const inside = closed.uncut ? (requestsBy(requests, isInside).get(true) ?? []) : requests;
    const lacking = inside.some(lacksItems) ? MARK.sessionLacksItems : 0;

    const stacks = new Stacks(calendar);
    const carryings = carryingsOf(profile, prices);
    if (!profile.items && carryings.length > 0) throw new Error("The profiles were loaded without their items.");
    const places = new Map<Request, number>(carryings.map(({ node }) => [node.request, node.place]));
    const carried = new CarriedItems(carryings, stacks);
    const sessionMarks = lacking | this.marksOf(inside, MARK.sessionIsFloor, MARK.sessionIsEstimate);
    const threadOf = threadNames(session);
    const [ids, payers] = [new StackPacker(), [] as SessionSamples["payers"]];
    for (const [day, ofDay] of requestsBy(requests, dayOf)) {
      if (day === null) continue;
      const marks = sessionMarks | this.marksOf(ofDay, MARK.dayIsFloor, MARK.dayIsEstimate);
      for (const [thread, paying] of groupBy(ofDay, threadOf)) {
        const own = new Map<Stack, Amount>();
        const start = (): Amount => ({ usd: 0, tokens: 0, addedTokens: 0, count: 0, marks });
        const take: Take = (stack, amount) => addAmount(getOrAdd(own, stack, start), amount);
        for (const request of paying) chargeUncarried(request, prices, stacks, take);
        carried.charge(new Set(paying.flatMap((request) => places.get(request) ?? [])), take);
        const amounts: number[] = [];
        for (const [stack, { usd, tokens, addedTokens, count, marks }] of own)
          amounts.push(ids.stackId(stack), usd, tokens, addedTokens, count, marks);
        payers.push({ day, thread, amounts });
      }
    }
    return { stacks: ids.packed, payers, lacksItems: lacking > 0 };
  }

  warnings(): Warning[] {
    const detail = plural(this.sessionsWithoutItems, "session");
    return this.sessionsWithoutItems > 0 ? [warning("needs-transcripts:items", { detail })] : [];
  }

  private marksOf(requests: readonly Request[], floor: number, estimate: number): number {
    const sums = AccountSums.of({ requests, ticks: null, agents: null }, true, this.prices);
    const { costUsd, costIsFloor, basis } = sums.account();
    return (costIsFloor || costUsd === null ? floor : 0) | (basis === "estimated" ? estimate : 0);
  }
}

/** It carried a context, or may have, and no transcript shows what was in that. */
function lacksItems(request: Request): boolean {
  const { source, count, hasLines } = request;
  return wholeCauseOf(request) === "unexplained" || (isConversation(source) && count !== 0 && !hasLines);
}

function threadNames({ agents }: Session): (request: Request) => string {
  const types = new Map(agents.map(({ id, type }) => [id, type]));
  return (request) => {
    const key = agentKey(request, (id) => types.get(id));
    if (isMain(request.source)) return "Main thread";
    if (!isPlaceholderKey(key)) return `Subagent ${key}`;
    if (key === NO_KEY) return "Subagent";
    return request.source === UNATTRIBUTED || request.source === UNKNOWN_SOURCE
      ? "Thread unknown"
      : "Outside any thread";
  };
}

/** All of a request that no item has caused: its reply, a rebuild, or the whole of an extra request. */
function chargeUncarried(request: Request, prices: PriceTable, stacks: Stacks, take: Take): void {
  const { costUsd, usage, parts, model, source, count } = request;
  const add = (cause: CostCause, amount: Partial<Amount>): void => {
    const names: Partial<Record<CostCause, string>> = {
      output: `Replies of ${model ?? NO_KEY}`,
      "cache-rebuild": capitalised(REASON_NAMES[parts?.rebuilt?.reason ?? "unknown"]),
      unexplained: source === UNATTRIBUTED ? "Known only as a total" : `In requests of ${source}`,
    };
    const part = names[cause] ?? source;
    take(stacks.ofPart(cause, part), { usd: 0, tokens: 0, addedTokens: 0, count: 0, marks: 0, ...amount });
  };
  const marks = costUsd === null ? MARK.lacksCost : 0;
  const whole = wholeCauseOf(request);
  if (whole || !usage) add(whole ?? "unexplained", { tokens: usage ? allTokens(usage) : 0, count: count ?? 0, marks });
  else {
    add("output", { tokens: usage.output, count: count ?? 0, marks });
    if (!parts) add("unexplained", { tokens: promptTokens(usage), count: count ?? 0, marks });
    if (parts?.rebuilt) add("cache-rebuild", { count: 1, marks });
  }
  giveCauses(request, costUsd === null ? null : paidRates(request, prices), {
    addTo(cause: CostCause, usd: number, basis: Basis | null): void {
      if (usd !== 0 && !CARRIED.some((each) => each === cause))
        add(cause, { usd, marks: basis === "estimated" ? MARK.causeIsEstimate : 0 });
    },
  });
}
