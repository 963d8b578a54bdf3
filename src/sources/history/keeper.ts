/** The history of the Claude folders during one run: it keeps their files' facts, and stands in for files that are gone. */

import { dirname, join, resolve, sep } from "node:path";
import { type Warning, warning } from "../../facts/warnings.js";
import type { HistoryRecord, KeptFolder, RecordSource, Records } from "../../store/history.js";
import { HistoryFile } from "../../store/history-file.js";
import { getOrAdd, groupBy } from "../../util/collections.js";
import { fileProblem } from "../../util/errors.js";
import { MIB } from "../../util/limits.js";
import { READER_VERSION } from "../cache-version.js";
import { CLAUDE_PARTS, type InputFile } from "../find-files.js";
import { type Environment, fromHome, locationsFor, withHome } from "../locations.js";
import { unpack } from "../packed.js";
import type { Loader, Source } from "../source.js";
import { type ClaudeFolder, markOf, markOfClaudeFolder, realPath, recordedAs, sessionFilesOf } from "./folders.js";
import { factsIn, type KeptFacts, recordText } from "./records.js";
import { corrected, holdsAllOf } from "./versions.js";

/** A file as the history has it. */
export interface KeptFile extends Omit<Source, "use"> {
  record: HistoryRecord;
}

const LEAST_WRITTEN_BYTES = 2 * MIB;
const BYTES_PER_LISTED = 2000;

interface Folder extends ClaudeFolder {
  /** What its records are filed under. */
  key: string;
  path: string;
}

const keyOf = ({ folder, file }: RecordSource): string => `${folder}/${file}`;

export class HistoryKeeper {
  private readonly history: HistoryFile;
  private readonly folders: Folder[];
  /** By the file's path. */
  private readonly sources = new Map<string, RecordSource>();
  /** Of these Claude folders, by `keyOf`. Those of another folder are another account's, or another person's. */
  private records = new Map<string, HistoryRecord[]>();
  /** The folders that the history knows under another key, path or count, with the keys that it has for them. */
  private outdated = new Map<Folder, string[]>();
  /** By id: what records would have become, where the history is not written. Null for one that its file replaces. */
  private readonly revised = new Map<number, KeptFacts | null>();
  private readonly unsaved: { source: RecordSource; text: string }[] = [];
  private unsavedBytes = 0;
  private isUsable = true;
  private isNew = false;

  private constructor(
    private readonly env: Environment,
    found: readonly InputFile[],
    private writes: boolean,
    private readonly warnings: Warning[],
  ) {
    const { historyFile, claudeFolders } = locationsFor(env);
    this.history = new HistoryFile(historyFile);
    const distinct = [...groupBy(claudeFolders, realPath)];
    this.folders = distinct.map(([real, [given = real]]) => {
      const [path, mark, files] = [fromHome(resolve(given), env), markOfClaudeFolder(real), filesIn(given, found)];
      const key = mark ?? path;
      for (const [file, { path: at, size, modifiedAt, stamp }] of files)
        this.sources.set(at, { folder: key, file, size, modifiedAt, stamp, reader: READER_VERSION });
      return { key, path, real, mark, files };
    });
  }

  /** `found` are the files that are there now. Every fault of the history becomes a warning. */
  static async open(
    env: Environment,
    found: readonly InputFile[],
    writes: boolean,
    warnings: Warning[],
  ): Promise<HistoryKeeper> {
    const keeper = new HistoryKeeper(env, found, writes, warnings);
    await keeper.reading((records) => keeper.list(records));
    return keeper;
  }

  /** Reads every record, so that a damaged one is made again while its file is there. */
  async verify(): Promise<void> {
    await this.reading((records) => {
      const sound = [...this.records.values()].flat().filter((each) => records.factsOf(each) !== null);
      this.records = groupBy(sound, keyOf);
    });
  }

  /** Whether the file has changed since it was kept. If so, `keep` needs its facts. */
  lacks(file: InputFile): boolean {
    const source = this.isUsable ? this.sources.get(file.path) : undefined;
    if (!source) return false;
    const own = this.recordsOf(source);
    return (this.writes || own.length > 0) && !own.some((record) => isUpToDate(record, source));
  }

  /** `text` is `recordText` of the file's facts. It is written with the next few, or by `save`. */
  readonly keep = async (file: InputFile, text: string): Promise<void> => {
    this.unsaved.push({ source: this.sources.get(file.path) as RecordSource, text });
    this.unsavedBytes += text.length;
    // Each write lists all records, so a larger history is written in larger steps.
    if (this.unsavedBytes > Math.max(LEAST_WRITTEN_BYTES, this.records.size * BYTES_PER_LISTED)) await this.save();
  };

  /** Resolves to true if this run wrote the history's first records. */
  async save(): Promise<boolean> {
    const changed = this.unsaved.splice(0);
    this.unsavedBytes = 0;
    if (this.writes && (changed.length + this.outdated.size > 0 || this.history.isDamaged))
      await this.write(changed).catch((error: unknown) => {
        this.writes = false;
        this.warnings.push(warning("history-unsaved", { file: this.history.path, detail: fileProblem(error) }));
        return this.reading((records) => this.list(records));
      });
    if (!this.writes && changed.length > 0)
      await this.reading((records) => {
        for (const { source, text } of changed)
          for (const [{ id }, kept] of this.revise(records, source, text).revised) this.revised.set(id, kept);
      });
    return this.isNew;
  }

  /** The records that hold what their files do not: the file is gone, shorter or damaged. */
  beyond(): KeptFile[] {
    const stamps = new Map([...this.sources.values()].map((source) => [keyOf(source), source.stamp]));
    const realPaths = new Map<string, string>();
    return [...this.records].flatMap(([key, records]) =>
      records
        .filter(({ id, stamp }) => stamp !== stamps.get(key) && this.revised.get(id) !== null)
        .map((record) => this.fileOf(record, realPaths)),
    );
  }

  private async write(changed: { source: RecordSource; text: string }[]): Promise<void> {
    const wasUnused = await this.history.write((records) => {
      const { isUnused } = records;
      // Another run may have written since.
      this.listAndUpdate(records);
      for (const { source, text } of changed) {
        const { revised, isHeld } = this.revise(records, source, text);
        for (const [record, kept] of revised) {
          records.remove(record);
          if (kept) records.add(record, recordText(kept));
        }
        if (!isHeld) records.add(source, text);
      }
      this.listAndUpdate(records);
      return isUnused;
    });
    this.isNew ||= wasUnused;
  }

  /** What a file's records become beside its new version, and whether one of them holds all of that. */
  private revise(
    records: Records,
    source: RecordSource,
    text: string,
  ): { revised: Map<HistoryRecord, KeptFacts | null>; isHeld: boolean } {
    const revised = new Map<HistoryRecord, KeptFacts | null>();
    let isHeld = false;
    for (const record of this.recordsOf(source)) {
      const [version, was] = [{ source, kept: unpack(text) as KeptFacts }, factsIn(records, record)];
      const older = was && { source: record, kept: corrected(was, version.kept) };
      if (!older || holdsAllOf(version, older)) revised.set(record, null);
      else {
        if (recordText(older.kept) !== recordText(was)) revised.set(record, older.kept);
        isHeld ||= holdsAllOf(older, version);
      }
    }
    return { revised, isHeld };
  }

  /** A record that another run has replaced since gives way to all that its file has now. */
  private readonly recall: Loader = async (sources) => {
    const recalled = await this.reading((records) =>
      sources.flatMap((source) => {
        const { record } = source as Source & KeptFile;
        const kept = this.revised.get(record.id) ?? factsIn(records, record);
        return (kept ? [kept] : this.successorsOf(record, records)).map((each) => [source, each] as const);
      }),
    );
    return (recalled ?? []).flatMap(([source, kept]): [Source, KeptFacts][] => {
      if (!kept) this.warnings.push(warning("history-unread:record", { file: source.shownAs }));
      return kept ? [[source, kept]] : [];
    });
  };

  /** Null stands for a damaged one. */
  private successorsOf(record: HistoryRecord, records: Records): (KeptFacts | null)[] {
    this.list(records);
    const ofFile = this.recordsOf(record);
    return ofFile.some(({ id }) => id === record.id) ? [null] : ofFile.map((each) => factsIn(records, each));
  }

  private async reading<T>(work: (records: Records) => T): Promise<T | undefined> {
    try {
      return this.history.exists ? await this.history.read(work) : undefined;
    } catch (error) {
      [this.isUsable, this.writes] = [false, false];
      this.records.clear();
      this.warnings.push(warning("history-unread", { file: this.history.path, detail: fileProblem(error) }));
      return undefined;
    }
  }

  private list(records: Records): void {
    const machine = markOf(dirname(this.history.path));
    let unclaimed = records.folders().map((each) => ({
      ...each,
      real: realPath(withHome(each.path, this.env)),
      hasMark: each.machine !== null && each.machine === machine,
    }));
    this.outdated = new Map();
    const own = this.folders.flatMap((folder) => {
      const others = new Set(this.folders.flatMap((each) => (each === folder ? [] : each.mark)));
      const known = recordedAs(
        folder,
        unclaimed.filter(({ key }) => !others.has(key)),
      );
      unclaimed = unclaimed.filter((each) => !known.includes(each));
      const now = Object.entries(this.asKept(folder)) as [keyof KeptFolder, unknown][];
      const keys = known.map(({ key }) => key);
      if (folder.mark && known.some((each) => now.some(([name, value]) => each[name] !== value)))
        this.outdated.set(folder, keys);
      return known.flatMap((each) => each.records.map((record) => ({ ...record, folder: folder.key })));
    });
    this.records = groupBy(own, keyOf);
  }

  private listAndUpdate(records: Records): void {
    this.list(records);
    for (const [folder, keys] of this.outdated) records.putFolder(this.asKept(folder), keys);
    this.outdated.clear();
  }

  private asKept(folder: Folder): KeptFolder {
    const { key, path } = folder;
    return { key, path, machine: markOf(dirname(this.history.path)), sessions: sessionFilesOf(folder).length };
  }

  private recordsOf(source: RecordSource): HistoryRecord[] {
    return this.records.get(keyOf(source)) ?? [];
  }

  private fileOf(record: HistoryRecord, realPaths: Map<string, string>): KeptFile {
    const { size, modifiedAt, id } = record;
    const [top = "", ...rest] = record.file.split("/");
    const folder = withHome((this.folders.find(({ key }) => key === record.folder) as Folder).path, this.env);
    const root = join(folder, top);
    const path = join(
      getOrAdd(realPaths, root, () => realPath(root)),
      ...rest,
    );
    return {
      path,
      shownAs: join(folder, record.file),
      named: false,
      isPipe: false,
      size,
      modifiedAt,
      stamp: this.revised.has(id) ? "" : `record ${id} ${record.stamp}`,
      record,
      fromHistory: true,
      loader: this.recall,
    };
  }
}

/** By their paths inside the folder, which is written as `FileFinder` was given it. */
function filesIn(folder: string, found: readonly InputFile[]): Map<string, InputFile> {
  return new Map(
    CLAUDE_PARTS.flatMap((part) => {
      const start = join(folder, part, sep);
      return found
        .filter(({ shownAs }) => shownAs.startsWith(start))
        .map((file) => [`${part}/${file.shownAs.slice(start.length).replaceAll(sep, "/")}`, file] as const);
    }),
  );
}

function isUpToDate(record: RecordSource, source: RecordSource): boolean {
  return record.stamp === source.stamp && record.reader >= source.reader;
}
