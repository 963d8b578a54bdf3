import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { cli, json, locationsIn, scratch } from "./cli.js";
import { recordedFiles, writeFiles } from "./fixtures.js";

/** A recording's transcripts and log, where the client keeps them: `[path, bytes]`. */
export function claudeFiles(name) {
  return recordedFiles(name).flatMap(([path, bytes]) => {
    if (path === "claude-debug.log") return [[join("debug", `${name}.txt`), bytes]];
    return path.startsWith("projects") ? [[path, bytes]] : [];
  });
}

/** A home folder whose Claude folder has these files: `[path, content]`. */
export function machine(files = []) {
  const home = scratch();
  const folder = writeFiles(join(home, ".claude"), files);
  const env = { HOME: home };
  const { historyFile, cacheFolder } = locationsIn(home);
  return {
    home,
    folder,
    env,
    history: historyFile,
    cache: cacheFolder,
    cli: (...args) => cli(args, { env }),
    json: (...args) => json(args, { env }),
    write: (...more) => writeFiles(folder, more),
    /** With no paths: all that the client cleans up, and the cache. */
    remove(...paths) {
      for (const path of paths.length > 0 ? paths : ["projects", "debug", cacheFolder])
        rmSync(resolve(folder, path), { recursive: true, force: true });
    },
  };
}
