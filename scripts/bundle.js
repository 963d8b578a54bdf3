// The bins run this bundle of tsc's output: loading a hundred ES modules one by one nearly doubles a short run.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

/** These exist only as ES modules, which not every supported Node can `require`. */
const INLINED = ["@exodus/bytes", "chalk", "d3-scale", "d3-shape"];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys(dependencies).filter((name) => !INLINED.includes(name));

await build({
  input: { main: "dist/cli/main.js", worker: "dist/sources/worker.js" },
  platform: "node",
  // Of that package we use one small function; its decoders would add to every start.
  treeshake: { moduleSideEffects: (id) => !id.includes("@exodus") },
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  output: { dir: "dist/bundle", cleanDir: true, format: "cjs", dynamicImportInCjs: false },
});
writeFileSync("dist/bundle/package.json", '{ "type": "commonjs" }\n');
