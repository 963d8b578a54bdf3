/**
 * What reports have worked out of cached profiles. Each question has a file in the cache, with an answer for each session.
 * New answers are added at its end, so a changed session costs only its own.
 */

import { crc32 } from "node:zlib";
import type { Remember } from "../profile/profiles.js";
import { getOrAdd } from "../util/collections.js";
import { MIB } from "../util/limits.js";
import { hashOf } from "../util/strings.js";
import { Cache } from "./cache.js";
import type { Spool, Spooled } from "./spool.js";

const ENDING = ".answers";
/** A plan with all its curves has some 60 questions. */
const MOST_QUESTIONS = 300;
const BLOCK_BYTES = MIB;

/** So short an answer is quicker to parse together with all others. */
const SHORT_BYTES = 256;

/**
 * The first part of a block. Each long answer is null here, and has a part of its own. Questions and terms can quote
 * settings, so it has only checksums of them.
 */
type Contents = [question: number, stamps: string[], terms: number[], answers: unknown[]];

interface Answer {
  terms: number;
  short: unknown;
  long: Spooled | null;
}

export function dropAnswers(cache: Cache): void {
  cache.dropOldFiles(ENDING, 0);
}

export class Answers {
  private readonly sheets = new Map<string, Sheet>();

  /** `current` has the stamps of all sessions in the cache. Answers about any other are outdated. */
  constructor(
    private readonly cache: Cache,
    private readonly spool: Spool,
    private readonly current: ReadonlySet<string>,
  ) {}

  /** `stamp` tells this profile from any other, and from its session's earlier ones. */
  about(stamp: string): Remember {
    return (question, given, work) => {
      const terms = given === "" ? 0 : hashOf(given);
      const sheet = this.sheets.get(question) ?? this.open(question);
      return (sheet.find(stamp, terms) ?? sheet.add(stamp, terms, work())) as ReturnType<typeof work>;
    };
  }

  private open(question: string): Sheet {
    // Reports are synchronous, so this runs once the report is made.
    if (this.sheets.size === 0) queueMicrotask(() => this.close());
    return getOrAdd(this.sheets, question, () => new Sheet(this.cache, this.spool, question, this.current));
  }

  private close(): void {
    const all = [...this.sheets.values()];
    this.sheets.clear();
    for (const sheet of all) sheet.save();
    if (all.some(({ isNew }) => isNew)) this.cache.dropOldFiles(ENDING, MOST_QUESTIONS);
  }
}

/** One question's file. */
class Sheet {
  readonly isNew: boolean;
  private readonly name: string;
  private readonly checksum: number;
  /** By a session's stamp. */
  private readonly answers = new Map<string, Answer>();
  private unsaved: { stamp: string; terms: number; text: string }[] = [];
  private unsavedBytes = 0;

  constructor(
    private readonly cache: Cache,
    private readonly spool: Spool,
    question: string,
    current: ReadonlySet<string>,
  ) {
    this.name = Cache.nameFor(question, ENDING);
    this.checksum = crc32(question);
    let [bytes, outdatedBytes] = [0, 0];
    const isSound = cache.read(this.name, (parts) => {
      const [asked, stamps, terms, shorts]: Contents = JSON.parse(`${parts[0]}`);
      for (let place = 0, part = 1; place < stamps.length; place++) {
        const [stamp, short] = [stamps[place] as string, shorts[place]];
        const long = short === null ? (parts[part++] as Buffer) : null;
        const isCurrent = asked === this.checksum && current.has(stamp);
        const outdated = isCurrent ? this.answers.get(stamp)?.long : long;
        bytes += long?.length ?? SHORT_BYTES;
        if (outdated !== undefined) outdatedBytes += outdated?.length ?? SHORT_BYTES;
        if (isCurrent) this.answers.set(stamp, { terms: terms[place] as number, short, long: long && spool.put(long) });
      }
    });
    this.isNew = bytes === 0;
    // Nothing could be read that is added after damage.
    if (isSound && outdatedBytes <= bytes / 3) return;
    cache.remove(this.name);
    for (const [stamp, { terms, short, long }] of this.answers)
      this.queue(stamp, terms, long === null ? JSON.stringify(short) : spool.get(long));
  }

  /** Null if there is none. */
  find(stamp: string, terms: number): unknown {
    const known = this.answers.get(stamp);
    if (known?.terms !== terms) return null;
    return known.long === null ? known.short : JSON.parse(this.spool.get(known.long));
  }

  add(stamp: string, terms: number, answer: object): object {
    const text = JSON.stringify(answer);
    // Only short ones are asked for twice in a run.
    if (text.length < SHORT_BYTES) this.answers.set(stamp, { terms, short: JSON.parse(text), long: null });
    this.queue(stamp, terms, text);
    return answer;
  }

  save(): void {
    const { unsaved } = this;
    if (unsaved.length === 0) return;
    const [stamps, terms] = [unsaved.map(({ stamp }) => stamp), unsaved.map((each) => each.terms)];
    const shorts = unsaved.map(({ text }) => (text.length < SHORT_BYTES ? text : "null"));
    const longs = unsaved.flatMap(({ text }) => (text.length < SHORT_BYTES ? [] : text));
    const contents = `[${this.checksum},${JSON.stringify(stamps)},[${terms}],[${shorts}]]`;
    this.cache.write(this.name, [[contents, ...longs]], "a");
    [this.unsaved, this.unsavedBytes] = [[], 0];
  }

  private queue(stamp: string, terms: number, text: string): void {
    this.unsaved.push({ stamp, terms, text });
    this.unsavedBytes += text.length;
    if (this.unsavedBytes > BLOCK_BYTES) this.save();
  }
}
