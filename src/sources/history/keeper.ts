/** The history of the Claude folders during one run: it keeps their files' facts, and stands in for files that are gone. */

import { existsSync, realpathSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { type Warning, warning } from "../../facts/warnings.js";
import { HistoryFile, type HistoryRecord, type RecordSource, type Records } from "../../store/history.js";
import { getOrAdd, groupBy } from "../../util/collections.js";
import { fileProblem } from "../../util/errors.js";
import { MIB } from "../../util/limits.js";
import { READER_VERSION } from "../cache-version.js";
import { CLAUDE_PARTS, type InputFile } from "../find-files.js";
import { type Environment, fromHome, locationsFor, withHome } from "../locations.js";
import { unpack } from "../packed.js";
import type { Loader, Source } from "../source.js";
import { holdsAllOf } from "./fuller.js";
import { factsIn, type KeptFacts, nameOf } from "./records.js";

/** A file as the history has it. */
export interface KeptFile extends Omit<Source, "use"> {
  record: HistoryRecord;
}

const LEAST_WRITTEN_BYTES = 2 * MIB;
const BYTES_PER_LISTED = 2000;

type Folder = { given: string; real: string; name: string };

export class HistoryKeeper {
  private readonly history: HistoryFile;
  private readonly folders: Folder[];
  /** How the paths of the files start, as `FileFinder` shows them. */
  private readonly places: { folder: string; part: string; start: string }[];
  /** Of these Claude folders, by `nameOf`. Those of another folder are another account's, or another person's. */
  private records = new Map<string, HistoryRecord[]>();
  /** The new name of each folder that was moved. */
  private readonly moves = new Map<string, string>();
  private readonly unsaved: { source: RecordSource; text: string }[] = [];
  private unsavedBytes = 0;
  private isUsable = true;
  private hasFailed = false;
  private isNew = false;

  private constructor(
    private readonly env: Environment,
    private readonly warnings: Warning[],
  ) {
    const { historyFile, claudeFolders } = locationsFor(env);
    this.history = new HistoryFile(historyFile);
    this.folders = claudeFolders.map((given) => ({ given, real: real(given), name: fromHome(resolve(given), env) }));
    this.places = this.folders.flatMap(({ given, name }) =>
      CLAUDE_PARTS.map((part) => ({ folder: name, part, start: join(given, part, sep) })),
    );
  }

  /** Every fault of the history becomes a warning. */
  static async open(env: Environment, warnings: Warning[]): Promise<HistoryKeeper> {
    const keeper = new HistoryKeeper(env, warnings);
    await keeper.reading((records) => keeper.list(records));
    return keeper;
  }

  /** Reads every record, so that a damaged one is made again while its file is there. */
  async verify(): Promise<void> {
    await this.reading((records) => {
      for (const [name, own] of this.records)
        this.records.set(
          name,
          own.filter((each) => records.factsOf(each) !== null),
        );
    });
  }

  /** Whether the file has changed since it was kept. */
  lacks(file: InputFile): boolean {
    const source = this.isUsable ? this.sourceOf(file) : null;
    return source !== null && !this.recordsOf(source).some((record) => isUpToDate(record, source));
  }

  /** `text` is `recordText` of the file's facts. It is written with the next few, or by `save`. */
  readonly keep = async (file: InputFile, text: string): Promise<void> => {
    this.unsaved.push({ source: this.sourceOf(file) as RecordSource, text });
    this.unsavedBytes += text.length;
    // Each write lists all records, so a larger history is written in larger steps.
    if (this.unsavedBytes > Math.max(LEAST_WRITTEN_BYTES, this.records.size * BYTES_PER_LISTED)) await this.save();
  };

  /** Resolves to true if this run wrote the history's first records. */
  async save(): Promise<boolean> {
    const changed = this.unsaved.splice(0);
    this.unsavedBytes = 0;
    if (changed.length + this.moves.size === 0 || this.hasFailed) return this.isNew;
    try {
      const wasUnused = await this.history.write((records) => {
        const { isUnused } = records;
        for (const [from, to] of this.moves) records.renameFolder(from, to);
        // Another run may have written since.
        this.list(records);
        for (const { source, text } of changed) this.keepOne(records, source, text);
        this.list(records);
        return isUnused;
      });
      this.isNew ||= wasUnused;
      this.moves.clear();
    } catch (error) {
      this.hasFailed = true;
      this.warnings.push(warning("history-unsaved", { file: this.history.path, detail: fileProblem(error) }));
      await this.reading((records) => this.list(records));
    }
    return this.isNew;
  }

  /** The records that hold what these files do not: the file is gone, shorter or damaged. */
  beyond(files: Iterable<InputFile>): KeptFile[] {
    const sources = [...files].flatMap((file) => this.sourceOf(file) ?? []);
    const stamps = new Map(sources.map((source) => [nameOf(source), source.stamp]));
    const realPaths = new Map<string, string>();
    return [...this.records].flatMap(([name, records]) =>
      records.filter(({ stamp }) => stamp !== stamps.get(name)).map((record) => this.fileOf(record, realPaths)),
    );
  }

  /** A record that another run has replaced since gives way to all that its file has now. */
  private readonly recall: Loader = async (sources) => {
    const recalled: [Source, KeptFacts][] = [];
    await this.reading((records) => {
      for (const source of sources) {
        const { record } = source as Source & KeptFile;
        const kept = factsIn(records, record);
        for (const each of kept ? [kept] : this.successorsOf(record, records)) {
          if (each) recalled.push([source, each]);
          else this.warnings.push(warning("history-unread:record", { file: source.shownAs }));
        }
      }
    });
    return recalled;
  };

  /** Null stands for a damaged one. */
  private successorsOf(record: HistoryRecord, records: Records): (KeptFacts | null)[] {
    this.list(records);
    const ofFile = this.recordsOf(record);
    return ofFile.some(({ id }) => id === record.id) ? [null] : ofFile.map((each) => factsIn(records, each));
  }

  private keepOne(records: Records, source: RecordSource, text: string): void {
    let isHeld = false;
    for (const record of this.recordsOf(source)) {
      const [version, kept] = [{ source, kept: unpack(text) as KeptFacts }, factsIn(records, record)];
      if (!kept || holdsAllOf(version, { source: record, kept })) records.remove(record);
      else isHeld ||= holdsAllOf({ source: record, kept }, version);
    }
    if (!isHeld) records.add(source, text);
  }

  private async reading(work: (records: Records) => void): Promise<void> {
    try {
      if (this.history.exists) await this.history.read(work);
    } catch (error) {
      this.isUsable = false;
      this.records.clear();
      this.warnings.push(warning("history-unread", { file: this.history.path, detail: fileProblem(error) }));
    }
  }

  private list(records: Records): void {
    const byFolder = [...groupBy(records.list(), ({ folder }) => folder)];
    // A folder can be reached by several paths.
    const own = byFolder.flatMap(([stored, alike]) => {
      const path = real(withHome(stored, this.env));
      const same = this.folders.find((each) => each.real === path);
      // A folder that is gone, and whose transcripts are now in one of ours, was moved.
      const holdsOne = ({ real: now }: Folder): boolean =>
        alike.some(({ file }) => file.endsWith(".jsonl") && existsSync(join(now, file)));
      const folder = same ?? (existsSync(path) ? undefined : this.folders.find(holdsOne));
      if (folder && !same) this.moves.set(stored, folder.name);
      return folder ? alike.map((record) => ({ ...record, folder: folder.name })) : [];
    });
    this.records = groupBy(own, nameOf);
  }

  private recordsOf(source: RecordSource): HistoryRecord[] {
    return this.records.get(nameOf(source)) ?? [];
  }

  private sourceOf({ shownAs, size, modifiedAt, stamp }: InputFile): RecordSource | null {
    const place = this.places.find(({ start }) => shownAs.startsWith(start));
    const file = place && `${place.part}/${shownAs.slice(place.start.length).replaceAll(sep, "/")}`;
    return file ? { folder: place.folder, file, size, modifiedAt, stamp, reader: READER_VERSION } : null;
  }

  private fileOf(record: HistoryRecord, realPaths: Map<string, string>): KeptFile {
    const { size, modifiedAt, id } = record;
    const [top = "", ...rest] = record.file.split("/");
    const folder = withHome(record.folder, this.env);
    const root = join(folder, top);
    const path = join(
      getOrAdd(realPaths, root, () => real(root)),
      ...rest,
    );
    const shownAs = join(folder, record.file);
    const stamp = `record ${id} ${record.stamp}`;
    return {
      path,
      shownAs,
      named: false,
      isPipe: false,
      size,
      modifiedAt,
      stamp,
      record,
      fromHistory: true,
      loader: this.recall,
    };
  }
}

function isUpToDate(record: RecordSource, source: RecordSource): boolean {
  return record.stamp === source.stamp && record.reader >= source.reader;
}

/** With links resolved, if it exists. */
function real(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}
