/** The history of the Claude folders during one run: it keeps their files' facts, and stands in for files that are gone. */

import { existsSync, realpathSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { type Warning, warning } from "../../facts/warnings.js";
import { HistoryFile, type HistoryRecord, type RecordSource, type Records } from "../../store/history.js";
import { getOrAdd, groupBy } from "../../util/collections.js";
import { fileProblem } from "../../util/errors.js";
import { READER_VERSION } from "../cache-version.js";
import type { FileFacts } from "../file-facts.js";
import { CLAUDE_PARTS, type InputFile } from "../find-files.js";
import { type Environment, fromHome, locationsFor, withHome } from "../locations.js";
import { type FileVersion, holdsAllOf } from "./fuller.js";
import { addRecord, factsIn, isWorthKeeping, type KeptFacts, nameOf } from "./records.js";

/** A file as the history has it. */
export interface KeptFile extends InputFile {
  record: HistoryRecord;
}

type Folder = { given: string; real: string; name: string };

export class HistoryKeeper {
  private readonly history: HistoryFile;
  private readonly folders: Folder[];
  /** Of these Claude folders, by `nameOf`. Those of another folder are another account's, or another person's. */
  private records = new Map<string, HistoryRecord[]>();
  /** The new name of each folder that was moved. */
  private readonly moves = new Map<string, string>();
  private isUsable = true;

  private constructor(
    private readonly env: Environment,
    private readonly warnings: Warning[],
  ) {
    const { historyFile, claudeFolders } = locationsFor(env);
    this.history = new HistoryFile(historyFile);
    this.folders = claudeFolders.map((given) => ({ given, real: real(given), name: fromHome(resolve(given), env) }));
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

  /** Resolves to true if these are the history's first records. */
  async keep(read: ReadonlyMap<InputFile, FileFacts>): Promise<boolean> {
    const changed = [...read].flatMap(([file, kept]) =>
      isWorthKeeping(kept) && this.lacks(file) ? { source: this.sourceOf(file) as RecordSource, kept } : [],
    );
    if (changed.length + this.moves.size === 0) return false;
    try {
      return await this.history.write((records) => {
        const { isUnused } = records;
        for (const [from, to] of this.moves) records.renameFolder(from, to);
        // Another run may have written since.
        this.list(records);
        for (const version of changed) this.keepOne(records, version);
        this.list(records);
        return isUnused;
      });
    } catch (error) {
      this.warnings.push(warning("history-unsaved", { file: this.history.path, detail: fileProblem(error) }));
      await this.reading((records) => this.list(records));
      return false;
    }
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
  async recall(files: readonly KeptFile[]): Promise<[KeptFile, KeptFacts][]> {
    const recalled: [KeptFile, KeptFacts][] = [];
    if (files.length === 0) return recalled;
    await this.reading((records) => {
      this.list(records);
      for (const file of files) {
        const ofFile = this.recordsOf(file.record);
        for (const record of ofFile.some(({ id }) => id === file.record.id) ? [file.record] : ofFile) {
          const kept = factsIn(records, record);
          if (kept) recalled.push([file, kept]);
          else this.warnings.push(warning("history-unread:record", { file: file.shownAs }));
        }
      }
    });
    return recalled;
  }

  private keepOne(records: Records, version: FileVersion): void {
    let isHeld = false;
    for (const record of this.recordsOf(version.source)) {
      const kept = factsIn(records, record);
      if (!kept || holdsAllOf(version, { source: record, kept })) records.remove(record);
      else isHeld ||= holdsAllOf({ source: record, kept }, version);
    }
    if (!isHeld) addRecord(records, version.source, version.kept);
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
    for (const { given, name } of this.folders) {
      const inside = relative(given, shownAs).split(sep);
      if (CLAUDE_PARTS.includes(inside[0] ?? ""))
        return { folder: name, file: inside.join("/"), size, modifiedAt, stamp, reader: READER_VERSION };
    }
    return null;
  }

  private fileOf(record: HistoryRecord, realPaths: Map<string, string>): KeptFile {
    const { size, modifiedAt, stamp } = record;
    const [top = "", ...rest] = record.file.split("/");
    const folder = withHome(record.folder, this.env);
    const root = join(folder, top);
    const path = join(
      getOrAdd(realPaths, root, () => real(root)),
      ...rest,
    );
    const shownAs = join(folder, record.file);
    return { path, shownAs, named: false, size, modifiedAt, stamp, record };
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
