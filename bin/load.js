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

// A cache has every function, and not only those of the run that happened to be the first.
process.once("exit", () => {
  for (const [cache, { source, filename }] of uncached)
    attempt(() => {
      const temporary = `${cache}.${process.pid}`;
      // In a read-only folder this fails before the work is done.
      writeFileSync(temporary, "");
      const { setFlagsFromString } = require("node:v8");
      setFlagsFromString("--no-lazy");
      const script = new Script(source, { filename });
      setFlagsFromString("--lazy");
      writeFileSync(temporary, script.createCachedData());
      renameSync(temporary, cache);
    });
});

function load(path) {
  if (modules.has(path)) return modules.get(path).exports;
  const [module, folder, cache] = [{ exports: {} }, dirname(path), `${path}.v8`];
  const cachedData = attempt(() => readFileSync(cache));
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(path, "utf8")}\n})`;
  const script = new Script(source, { filename: path, cachedData });
  if (!cachedData || script.cachedDataRejected) uncached.set(cache, { source, filename: path });
  modules.set(path, module);
  const requireFrom = (id) => (id.startsWith("./") ? load(join(folder, id)) : require(id));
  script.runInThisContext()(module.exports, requireFrom, module, path, folder);
  return module.exports;
}

module.exports = (file) => load(join(__dirname, "..", "dist", "bundle", file));
