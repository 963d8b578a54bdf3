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

/** The first part of a block. The answers follow. Questions and terms can quote settings, so it has only checksums of them. */
type Contents = [question: number, stamps: string[], terms: number[]];

export class Answers {
  private readonly sheets = new Map<string, Sheet>();

  /** `current` has the stamps of all sessions in the cache. Answers about any other are dropped. */
  constructor(
    private readonly cache: Cache,
    private readonly spool: Spool,
    private readonly current: ReadonlySet<string>,
  ) {}

  /** `stamp` tells this profile from any other, and from its session's earlier ones. */
  about(stamp: string): Remember {
    return (question, given, work) => {
      const terms = hashOf(given);
      const sheet = this.sheets.get(question) ?? this.open(question);
      const known = sheet.find(stamp, terms);
      if (known !== null) return JSON.parse(known);
      const answer = work();
      sheet.add(stamp, terms, JSON.stringify(answer));
      return answer;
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
  private readonly answers = new Map<string, { terms: number; text: Spooled }>();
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
    const isSound = cache.read(this.name, ([first, ...texts]) => {
      const [asked, stamps, terms]: Contents = JSON.parse(`${first}`);
      for (let place = 0; place < texts.length; place++) {
        const [stamp, text] = [stamps[place] as string, texts[place] as Buffer];
        const isCurrent = asked === this.checksum && current.has(stamp);
        bytes += text.length;
        outdatedBytes += (isCurrent ? this.answers.get(stamp)?.text : text)?.length ?? 0;
        if (isCurrent) this.answers.set(stamp, { terms: terms[place] as number, text: spool.put(text) });
      }
    });
    this.isNew = bytes === 0;
    // Nothing could be read that is added after damage.
    if (isSound && outdatedBytes <= bytes / 3) return;
    cache.remove(this.name);
    for (const [stamp, { terms, text }] of this.answers) this.queue(stamp, terms, spool.get(text));
  }

  find(stamp: string, terms: number): string | null {
    const known = this.answers.get(stamp);
    return known?.terms === terms ? this.spool.get(known.text) : null;
  }

  add(stamp: string, terms: number, text: string): void {
    this.answers.set(stamp, { terms, text: this.spool.put(text) });
    this.queue(stamp, terms, text);
  }

  save(): void {
    const { unsaved } = this;
    if (unsaved.length === 0) return;
    const contents: Contents = [this.checksum, unsaved.map(({ stamp }) => stamp), unsaved.map(({ terms }) => terms)];
    this.cache.write(this.name, [[JSON.stringify(contents), ...unsaved.map(({ text }) => text)]], "a");
    [this.unsaved, this.unsavedBytes] = [[], 0];
  }

  private queue(stamp: string, terms: number, text: string): void {
    this.unsaved.push({ stamp, terms, text });
    this.unsavedBytes += text.length;
    if (this.unsavedBytes > BLOCK_BYTES) this.save();
  }
}
