// The bins run this bundle of tsc's output: loading a hundred ES modules one by one nearly doubles a short run.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

/** These exist only as ES modules, which not every supported Node can `require`. */
const INLINED = ["@exodus/bytes", "chalk", "d3-scale", "d3-shape"];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys(dependencies).filter((name) => !INLINED.includes(name));

const isExternal = (id) => external.some((name) => id === name || id.startsWith(`${name}/`));

const bundle = (input, dir, moduleSideEffects) =>
  build({
    input,
    platform: "node",
    treeshake: { moduleSideEffects },
    external: isExternal,
    output: { dir, cleanDir: true, format: "cjs", dynamicImportInCjs: false },
  });

// Of that package we use one small function; its decoders would add to every start.
await bundle(
  { main: "dist/cli/main.js", worker: "dist/jobs/worker.js" },
  "dist/bundle",
  (id) => !id.includes("@exodus"),
);
await bundle({ statusline: "dist/cli/statusline.js" }, "dist/bundle/status", false);
writeFileSync("dist/bundle/package.json", '{ "type": "commonjs" }\n');
