// Loads the bundle's files with V8's code cache, which saves a quarter of a short run. The cache fits only one build of
// Node, so it is written beside them on first use. Where that folder is read-only, they are compiled every time.
const { readFileSync, renameSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { Script } = require("node:vm");

const modules = new Map();
const uncached = new Map();

function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

// At the end, a cache also has the functions that the run has compiled.
process.once("exit", () => {
  for (const [cache, script] of uncached)
    attempt(() => {
      writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
      renameSync(`${cache}.${process.pid}`, cache);
    });
});

function load(path) {
  if (modules.has(path)) return modules.get(path).exports;
  const [module, folder, cache] = [{ exports: {} }, dirname(path), `${path}.v8`];
  const cachedData = attempt(() => readFileSync(cache));
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(path, "utf8")}\n})`;
  const script = new Script(source, { filename: path, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(cache, script);
  modules.set(path, module);
  const requireFrom = (id) => (id.startsWith("./") ? load(join(folder, id)) : require(id));
  script.runInThisContext()(module.exports, requireFrom, module, path, folder);
  return module.exports;
}

module.exports = (file) => load(join(__dirname, "..", "dist", "bundle", file));
