import { type Dirent, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { type Warning, warning } from "../facts/warnings.js";
import { errorCode, fileProblem, isMissing, UserError } from "../util/errors.js";

export interface InputFile {
  /** Absolute, with links resolved, so that a file reached twice is read once. */
  path: string;
  /** As the user would write it. */
  shownAs: string;
  /** Named on the command line: not being able to read it is an error. */
  named: boolean;
  /** It can be read only once. */
  isPipe: boolean;
  size: number;
  modifiedAt: number;
  /** Changes whenever the content may have. */
  stamp: string;
}

/** `tool-results` and `file-history` hold copies of whatever the agent read, which can look like our inputs. */
const FOREIGN_FOLDERS = new Set(["tool-results", "file-history", "node_modules", ".git"]);

/** The folders of a Claude folder that hold transcripts and debug logs. */
export const CLAUDE_PARTS = ["projects", "debug"];

export function inodeIn(stamp: string): number {
  return Number(stamp.split(" ")[3]);
}

/** Expands files, folders and globs into a list of distinct files. */
export class FileFinder {
  readonly files = new Map<string, InputFile>();
  walkedFolder = false;
  private readonly folders = new Set<string>();
  private readonly listedFolders = new Set<string>();

  constructor(
    readonly cwd: string,
    private readonly warnings: Warning[],
  ) {}

  async addArgument(argument: string): Promise<void> {
    if (argument === "")
      throw new UserError("a path is empty, as when a variable is not set. Name an input, or . for this folder.");
    try {
      this.addPath(resolve(this.cwd, argument), argument, true);
    } catch (error) {
      if (errorCode(error) !== "ENOENT" || !/[*?[{]/.test(argument))
        throw new UserError(`${argument}: ${fileProblem(error)}`);
      const matches = (await import("./glob.js")).matchesOf(argument, this.cwd);
      if (matches.length === 0) throw new UserError(`${argument}: no file matches this pattern. Check the path.`);
      for (const match of matches) this.addIfThere(resolve(this.cwd, match), match);
    }
  }

  /** For what the user did not name: a missing path is no news, an unreadable one is a warning. */
  addIfThere(path: string, shownAs: string = path): void {
    this.attempt(shownAs, () => this.addPath(path, shownAs, false));
  }

  addClaudeFolders(folders: string[]): void {
    for (const folder of folders) for (const part of CLAUDE_PARTS) this.addIfThere(join(folder, part));
  }

  hasWalked(folder: string): boolean {
    return this.folders.has(folder);
  }

  /** The files directly in a folder whose names end so. */
  addSiblings(folder: string, ending: string): void {
    if (this.listedFolders.size === this.listedFolders.add(folder).size) return;
    this.attempt(folder, () => {
      for (const name of readdirSync(folder)) if (name.endsWith(ending)) this.addIfThere(folder + sep + name);
    });
  }

  private attempt(shownAs: string, action: () => void): void {
    try {
      action();
    } catch (error) {
      if (!isMissing(error) && errorCode(error) !== "ELOOP")
        this.warnings.push(warning("unreadable-file", { detail: fileProblem(error), file: shownAs }));
    }
  }

  private addPath(path: string, shownAs: string, named: boolean): void {
    const stats = statSync(path);
    if (stats.isDirectory()) this.walk(realpathSync.native(path), shownAs);
    else if (stats.isFile()) this.addFile(realpathSync.native(path), shownAs, named, stats);
    // A pipe, as from `<(command)`. Inside a folder it could block for ever.
    else if (named) this.addFile(path, shownAs, named, stats);
  }

  private addFile(path: string, shownAs: string, named: boolean, stats: Stats): void {
    const { size, mtimeMs, ctimeMs, ino } = stats;
    if (this.files.has(path) && !named) return;
    this.files.set(path, {
      path,
      shownAs,
      named,
      isPipe: !stats.isFile(),
      size,
      modifiedAt: mtimeMs,
      stamp: `${size} ${mtimeMs} ${ctimeMs} ${ino}`,
    });
  }

  private walk(folder: string, shownAs: string): void {
    if (this.folders.has(folder)) return;
    this.folders.add(folder);
    this.walkedFolder = true;
    const prefix = shownAs.endsWith(sep) ? shownAs : shownAs + sep;
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (!FOREIGN_FOLDERS.has(entry.name)) this.visit(entry, folder + sep + entry.name, prefix + entry.name);
    }
  }

  private visit(entry: Dirent, path: string, shownAs: string): void {
    this.attempt(shownAs, () => {
      if (entry.isDirectory()) this.walk(path, shownAs);
      else if (entry.isFile()) this.addFile(path, shownAs, false, statSync(path));
      else this.addPath(path, shownAs, false);
    });
  }
}
