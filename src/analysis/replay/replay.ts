/**
 * Works out what each request would have been billed under other settings. The replies, results and pauses stay as they
 * were. docs/methods.md has the method.
 */

import { LONG_LIFETIME } from "../../claude/cache.js";
import { CACHED_STARTUP_SHARE, INSTRUCTION_TOKENS } from "../../claude/compaction.js";
import { type Rates, writePrice } from "../../claude/prices.js";
import { forkSummaryUsage, USUAL_NOTES_USAGE } from "../../claude/summary-usage.js";
import { promptTokens, type Tokens } from "../../claude/usage.js";
import type { Changes, Guess } from "./changes.js";
import type { Terms } from "./terms.js";
import type { Role, Row, Work } from "./work.js";

/** Of the work's rows. Their dollars mean something only beside those of another replay of the same work. */
export interface Outcome {
  usd: number;
  compactions: number;
  /** Of the steps. */
  promptTokens: number;
  /** The steps past the window whose thread starts too large to use it. */
  cramped: number;
  /** The cache reads, and all other tokens, as a subscription's limit weighs them. */
  readUnits: number;
  otherUnits: number;
}

/** One row as it would have been, with the requests that it would have set off. */
export interface Replayed extends Tokens {
  row: Row;
  terms: Terms;
  /** What the rates of `terms` are multiplied by. */
  scale: number;
  usd: number;
  /** Of its prompt. */
  size: number;
  /** What it paid for again, though the step before had cached it. */
  rebuilt: number;
  /** `window` and `break` are added, and `real` stayed. */
  compaction: "window" | "break" | "real" | null;
  /** Dollars for a token that came in with it, and for one that the step before held. */
  perNew: number;
  perOld: number;
}

interface Switches extends Guess {
  summaries: NonNullable<Changes["summaries"]> | null;
  summariesFromNotes: boolean;
  suggestions: NonNullable<Changes["suggestions"]> | null;
  extrasOff: readonly Role[];
  usesCache: boolean;
  compactsBeforeBreaks: boolean;
  avoidsMisses: boolean;
}

const NO_ROLES: readonly Role[] = [];

type Rows = Pick<Work, "rows" | "roles">;

/** A smaller rebuild, or a smaller gain from a compaction, is not worth a change of habit. */
export const LEAST_REBUILD = 20_000;
const OUTPUT_WEIGHT = 5;
/** Beside the copy of the thread. */
const SUGGESTION = { input: 370, output: 10 };

/** The changes that are in no lane's terms, with the guess. Changes have many shapes, which would slow down each row. */
function switchesOf(changes: Changes, guess: Guess): Switches {
  return {
    summaries: changes.summaries ?? null,
    summariesFromNotes: changes.summariesFromNotes ?? false,
    suggestions: changes.suggestions ?? null,
    extrasOff: changes.extrasOff ?? NO_ROLES,
    usesCache: changes.usesCache ?? false,
    compactsBeforeBreaks: changes.compactsBeforeBreaks ?? false,
    avoidsMisses: changes.avoidsMisses ?? false,
    reread: guess.reread,
    kept: guess.kept,
    summary: guess.summary,
    countsUnsure: guess.countsUnsure,
  };
}

/** `terms` are those of each lane under `changes`. `replayed`, if given, gets each row as it would have been. */
export function replay(work: Rows, terms: Terms[], changes: Changes, guess: Guess, replayed?: Replayed[]): Outcome {
  const run = new Replay(work, terms, switchesOf(changes, guess), replayed);
  for (let index = 0; index < work.rows.length; index++) run.take(index);
  return run.outcome;
}

class Replay {
  readonly outcome: Outcome = { usd: 0, compactions: 0, promptTokens: 0, cramped: 0, readUnits: 0, otherUnits: 0 };
  /** By step: its prompt. */
  private readonly sizes: number[];
  /** The steps whose real compaction is gone. */
  private readonly uncompacted = new Set<number | null>();
  /** By step: tokens that Claude read again after a compaction that is gone, and that later growth still holds. */
  private readonly spared: number[];
  /** Of the row at hand: the dollars that are paid for each listed one. */
  private scale = 1;
  private current: Replayed | null = null;

  constructor(
    private readonly work: Rows,
    private readonly terms: Terms[],
    private readonly switches: Switches,
    private readonly replayed: Replayed[] | undefined,
  ) {
    this.sizes = new Array(work.rows.length).fill(0);
    this.spared = new Array(work.rows.length).fill(0);
  }

  take(index: number): void {
    const row = this.work.rows[index] as Row;
    const terms = this.terms[row.lane] as Terms;
    this.scale = terms.keepsScale ? row.scale : Math.sign(row.scale);
    if (this.replayed) {
      this.current = blank(row, terms, this.scale);
      this.replayed.push(this.current);
    }
    if (row.role !== "step") this.takeOther(row, terms);
    else {
      const size = this.takeStep(row, index, terms);
      this.sizes[index] = size;
      this.outcome.promptTokens += size;
      if (this.switches.summaries === "added" || this.switches.suggestions === "added")
        this.addSwitchedOn(row, size, terms);
    }
  }

  /** Returns the size of its prompt. */
  private takeStep(row: Row, index: number, terms: Terms): number {
    const { switches } = this;
    const compacted = row.startup + switches.kept + switches.reread;
    const trigger = compacted < terms.trigger ? terms.trigger : terms.triggerWithout;
    if (trigger !== terms.trigger && row.size >= terms.trigger) this.outcome.cramped++;
    const before = row.step === null ? inheritedSize(row, terms, trigger, compacted) : (this.sizes[row.step] as number);
    const isAsItWas = before === row.sizeBefore;
    const ranOut = row.outlasted >= row.lifetimeMs;
    const runsOut = row.outlasted >= (terms.lifetime ?? row.lifetimeMs);

    if (row.compaction === "other" || (row.compaction === "full" && isAsItWas && trigger <= terms.keepsUpTo)) {
      this.noteCompaction("real");
      return this.billStep(row, terms, row.size, row.readable, runsOut && !ranOut ? row.readable : 0);
    }

    // The step that filled a context is in no prompt, so a usual one stands in for it.
    const realGrowth = row.compaction ? terms.lane.growth : row.size - row.sizeBefore;
    const spared = row.step === null ? 0 : (this.spared[row.step] as number);
    const growth = realGrowth - Math.max(0, Math.min(spared, realGrowth));
    const size = Math.max(row.startup, before + growth);
    this.spared[index] = row.compaction ? switches.reread : spared - (realGrowth - growth);
    if (row.compaction) this.uncompacted.add(index);

    const shift = before - row.sizeBefore + (size - row.size) * (row.times - 1);
    const readable = row.compaction ? before : row.readable && Math.max(0, row.readable + shift);
    let lost = row.compaction ? (runsOut ? readable : 0) : lostOf(row, readable);
    if (runsOut !== ranOut && (runsOut || !row.isChanged)) lost = runsOut ? readable : 0;

    if (runsOut && switches.compactsBeforeBreaks && lost >= LEAST_REBUILD) {
      if (terms.lane.thread === "subagent") lost = 0;
      else if (before - compacted >= LEAST_REBUILD) {
        this.billCompaction(row, terms, before, before, "break");
        return this.billStep(row, terms, compacted + Math.max(0, growth), row.startup, row.startup);
      }
    }
    if (!runsOut && switches.avoidsMisses && lost >= LEAST_REBUILD) lost = 0;

    const isFull = size >= trigger && before > 0 && !(isAsItWas && trigger >= terms.addsNoneFrom && !row.compaction);
    if (!isFull || compacted >= trigger) return this.billStep(row, terms, size, readable, lost);
    const read = this.usesCache(row) ? Math.min(size, readable - lost) : 0;
    this.billCompaction(row, terms, size, read, "window");
    const stillCached = Math.min(read, Math.round(row.startup * CACHED_STARTUP_SHARE));
    this.billStep(row, terms, compacted, row.startup, row.startup - stillCached);
    // What came in with this step went into the summary.
    if (this.current) this.current.perNew = ratesAt(terms, size).input * this.scale;
    return compacted;
  }

  private usesCache(row: Row): boolean {
    return row.isUncached ? this.switches.usesCache : row.cacheRead + row.cacheWrite > 0;
  }

  /** Of the `readable` tokens, `lost` were not in the cache. Returns `size`. */
  private billStep(row: Row, terms: Terms, size: number, readable: number, lost: number): number {
    const sent = Math.max(0, row.input + row.cacheRead + row.cacheWrite + (size - row.size) * row.times);
    const usesCache = this.usesCache(row);
    const read = usesCache ? Math.max(0, Math.min(readable - lost, sent)) : 0;
    const input = !usesCache ? sent : row.isUncached ? 0 : Math.min(row.input, sent - read);
    const hourShare = terms.lifetime === null ? row.hourShare : Number(terms.lifetime === LONG_LIFETIME);
    this.bill(terms, size, input, read, sent - read - input, hourShare, row.output);
    this.outcome.usd += row.flatUsd;
    if (this.current) {
      const rates = ratesAt(terms, size);
      const perNew = usesCache ? writePrice(rates, hourShare) : rates.input;
      const lostShare = usesCache ? lost / (readable || 1) : 1;
      this.current.size = size;
      this.current.rebuilt = usesCache ? lost : 0;
      this.current.perNew = perNew * this.scale;
      this.current.perOld = (rates.cacheRead + (perNew - rates.cacheRead) * lostShare) * this.scale;
    }
    return size;
  }

  private billCompaction(row: Row, terms: Terms, size: number, cached: number, why: "window" | "break"): void {
    const read = this.usesCache(row) ? cached : 0;
    this.bill(terms, size, size - read + INSTRUCTION_TOKENS, read, 0, 0, this.switches.summary);
    this.noteCompaction(why);
  }

  private noteCompaction(why: Replayed["compaction"]): void {
    this.outcome.compactions++;
    if (this.current) this.current.compaction = why;
  }

  /** A request outside the threads goes with its switch, and follows the size of the thread that it copies. */
  private takeOther(row: Row, terms: Terms): void {
    const { role, step } = row;
    if (this.isGone(row)) return;
    this.outcome.usd += row.flatUsd;
    if (this.current) this.current.usd = row.flatUsd;
    if (role === "summary" && this.switches.summariesFromNotes && row.cacheRead + row.cacheWrite > 0) {
      const { input, output } = USUAL_NOTES_USAGE;
      const count = Math.max(1, Math.round(promptTokens(row) / (row.size || 1)));
      this.bill(terms, input, input * count, 0, 0, 0, output * count);
      return;
    }
    const copied = role === "compaction" && step !== null ? (this.work.rows[step] as Row).step : step;
    const change =
      copied === null || row.times === 0 ? 0 : (this.sizes[copied] as number) - (this.work.rows[copied] as Row).size;
    const tokens = { input: row.input, cacheRead: row.cacheRead, cacheWrite: row.cacheWrite };
    const most =
      row.cacheRead >= Math.max(row.input, row.cacheWrite)
        ? "cacheRead"
        : row.cacheWrite >= row.input
          ? "cacheWrite"
          : "input";
    tokens[most] = Math.max(0, tokens[most] + Math.round(change * row.times));
    this.bill(terms, row.size + change, tokens.input, tokens.cacheRead, tokens.cacheWrite, row.hourShare, row.output);
  }

  private isGone({ role, step, isUnsure }: Row): boolean {
    const { summaries, suggestions, extrasOff } = this.switches;
    const isDoubted = isUnsure && !this.switches.countsUnsure;
    if (role === "compaction") return this.uncompacted.has(step);
    if (role === "summary") return summaries === "off" || isDoubted;
    // These dollars were spent. Only what for is in doubt.
    if (role === "suggestion") return suggestions === "off" && !isDoubted;
    return extrasOff.includes(role);
  }

  private addSwitchedOn({ summariesDue: due, endsTurn }: Row, size: number, terms: Terms): void {
    const { summaries, summariesFromNotes, suggestions } = this.switches;
    // The client does not suggest after every turn, so the low end of a range has none.
    const suggests = suggestions === "added" && this.switches.countsUnsure;
    if (suggests && endsTurn && terms.lane.thread === "main" && !this.work.roles.includes("suggestion"))
      this.bill(terms, size, SUGGESTION.input, size, 0, 0, SUGGESTION.output);
    if (summaries !== "added" || due === 0 || this.work.roles.includes("summary")) return;
    const { input, cacheRead, output } = summariesFromNotes ? USUAL_NOTES_USAGE : forkSummaryUsage(size, size);
    this.bill(terms, input + cacheRead, input * due, cacheRead * due, 0, 0, output * due);
  }

  /** The counts come one by one, so that a replay makes no object for each request. */
  private bill(
    terms: Terms,
    size: number,
    input: number,
    read: number,
    write: number,
    hourShare: number,
    output: number,
  ): void {
    const { outcome, current, scale } = this;
    const rates = ratesAt(terms, size);
    const usd =
      (input * rates.input + read * rates.cacheRead + write * writePrice(rates, hourShare) + output * rates.output) *
      scale;
    outcome.usd += usd;
    outcome.readUnits += read * rates.input * scale;
    outcome.otherUnits += (input + write + output * OUTPUT_WEIGHT) * rates.input * scale;
    if (!current) return;
    current.usd += usd;
    current.input += input;
    current.cacheRead += read;
    current.cacheWrite += write;
    current.output += output;
  }
}

/** What another session or period left. Under this window it would have been compacted there, each time it was full. */
function inheritedSize({ sizeBefore }: Row, { addsNoneFrom }: Terms, trigger: number, compacted: number): number {
  if (sizeBefore < trigger || compacted >= trigger || trigger >= addsNoneFrom) return sizeBefore;
  return compacted + ((sizeBefore - trigger) % (trigger - compacted));
}

/** A miss of the latest few tokens keeps its size. After any other, what was still read keeps its size. */
function lostOf(row: Row, readable: number): number {
  const rebuilt = row.miss === null ? 0 : row.readable - row.cacheRead;
  return rebuilt < row.cacheRead || rebuilt === 0 ? Math.min(rebuilt, readable) : Math.max(0, readable - row.cacheRead);
}

function ratesAt({ rates, longRates, longFrom }: Terms, size: number): Rates {
  return size > longFrom ? longRates : rates;
}

function blank(row: Row, terms: Terms, scale: number): Replayed {
  return {
    row,
    terms,
    scale,
    usd: 0,
    input: 0,
    output: 0,
    cacheRead: 0,
    cacheWrite: 0,
    size: 0,
    rebuilt: 0,
    compaction: null,
    perNew: 0,
    perOld: 0,
  };
}
