// Loads the bundle's files with V8's code cache, which saves a third of a short run. The cache fits only one build of
// Node, so it is written beside them on first use. Where that folder is read-only, they are compiled every time.
const { appendFileSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { Script } = require("node:vm");

const FOLDER = join(__dirname, "..", "dist", "bundle");
/** Lists the kinds of run whose functions the caches have. One of all functions would take twice as long to load. */
const KINDS = join(FOLDER, "kinds.v8");
/** V8 forgets the functions that a longer run has not called lately. */
const SHORT_RUN_SECONDS = 2;

const modules = new Map();

function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A number that is the same for runs with the same command, flags and format. */
function kindOfRun() {
  const words = process.argv.slice(2).filter((word) => /^[a-z-]+$/.test(word));
  return ` ${[...words.join()].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 997, 0)} `;
}

// At the end, a cache has the functions that it had, and those that the run has compiled.
process.once("exit", () =>
  attempt(() => {
    const isNew = process.uptime() < SHORT_RUN_SECONDS && !attempt(() => readFileSync(KINDS))?.includes(kindOfRun());
    if (isNew) appendFileSync(KINDS, kindOfRun());
    for (const [path, { script }] of modules) {
      if (!isNew && script.cachedDataRejected === false) continue;
      writeFileSync(`${path}.${process.pid}`, script.createCachedData());
      renameSync(`${path}.${process.pid}`, `${path}.v8`);
    }
  }),
);

function load(path) {
  if (modules.has(path)) return modules.get(path).module.exports;
  const [module, folder] = [{ exports: {} }, dirname(path)];
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(path, "utf8")}\n})`;
  const script = new Script(source, { filename: path, cachedData: attempt(() => readFileSync(`${path}.v8`)) });
  modules.set(path, { module, script });
  const requireFrom = (id) => (id.startsWith("./") ? load(join(folder, id)) : require(id));
  script.runInThisContext()(module.exports, requireFrom, module, path, folder);
  // The bundler exports getters, and each call from another file would run one. No module has an `export let`.
  module.exports = { ...module.exports };
  return module.exports;
}

module.exports = (file) => load(join(FOLDER, file));
