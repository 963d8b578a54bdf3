// The bins run this bundle of tsc's output: loading a hundred ES modules one by one nearly doubles a short run.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "rolldown";
import { plainForms } from "./plain-forms.js";

/** These exist only as ES modules, which not every supported Node can `require`, or nearly every run loads them. */
const INLINED = [
  "@exodus/bytes",
  "chalk",
  "commander",
  "d3-scale",
  "d3-shape",
  "fastest-levenshtein",
  "open",
  "string-width",
  "zstddec",
];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys(dependencies).filter((name) => !INLINED.includes(name));

const isExternal = (id) => external.some((name) => id === name || id.startsWith(`${name}/`));

/**
 * What runs for every line and request, and what the usual report loads. A call from one file to another is slower, and
 * each file adds to the start, so this is one file.
 */
const CORE = [
  "load/job",
  "sources/transcript/handler",
  "sources/transcript/agent-meta",
  "sources/otlp/json-handler",
  "sources/debug-log/reader",
  "cli/program",
  "cli/help",
  "cli/commands/analyze",
  "render/views/analyze",
  "render/terminal",
];
const isCore = (id) => CORE.some((name) => id.replaceAll("\\", "/").endsWith(`/dist/${name}.js`));

const bundle = (input, dir, moduleSideEffects, groups = []) =>
  build({
    input,
    platform: "node",
    plugins: [plainForms],
    treeshake: { moduleSideEffects },
    external: isExternal,
    checks: { ineffectiveDynamicImport: false },
    output: {
      dir,
      cleanDir: true,
      format: "cjs",
      strict: true,
      dynamicImportInCjs: false,
      codeSplitting: { groups },
      minify: {
        compress: false,
        mangle: process.env.PLAIN ? false : { keepNames: true, toplevel: false },
        codegen: { removeWhitespace: true, asciiOnly: true },
      },
      comments: { legal: true, jsdoc: false, annotation: false },
    },
  });

// Of that package we use one small function; its decoders would add to every start.
await bundle(
  { main: "dist/cli/main.js", worker: "dist/load/worker.js" },
  "dist/bundle",
  (id) => !id.includes("@exodus"),
  [{ name: "core", test: isCore }],
);
await bundle({ statusline: "dist/cli/statusline.js" }, "dist/bundle/status", false);
writeFileSync("dist/bundle/package.json", '{ "type": "commonjs" }\n');

// The script of the HTML page goes beside each copy of the module that embeds it.
const { output } = await build({ input: "src/page/main.ts", write: false, output: { format: "iife", minify: true } });
for (const folder of ["dist/render/html", "dist/bundle"]) writeFileSync(`${folder}/page-script.js`, output[0].code);
