// The package ships this bundle of tsc's output. It starts in half the time of a hundred modules, and needs few installs.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import { licences } from "./licences.js";
import { plainForms } from "./plain-forms.js";

/** They are installed too, but nearly every run loads them. */
const INLINED = ["chalk", "cli-table3", "commander"];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const external = Object.keys(dependencies).filter((name) => !INLINED.includes(name));

const isExternal = (id) => external.some((name) => id === name || id.startsWith(`${name}/`));

/** A call from one file to another is slower, and each file adds to the start. So all that the usual report loads is one file. */
const CORE = [
  "cli/program",
  "cli/help",
  "cli/commands/analyze",
  "sources/transcript/handler",
  "sources/transcript/agent-meta",
  "sources/otlp/json-handler",
  "render/views/analyze",
  "render/terminal",
];
const isCore = (id) => CORE.some((name) => id.replaceAll("\\", "/").endsWith(`/dist/${name}.js`));

/** By library: an import that would take milliseconds of each run, and what it gets instead. */
const REPLACED = {
  // Subcommands that are programs of their own.
  "commander node:child_process": "module.exports = {};",
  // Guessing whether to use colour.
  "chalk #supports-color": "export default {};",
  // Finding emoji in every cell. Ours asks the same library, but only about text that can hold any.
  "cli-table3 string-width": `module.exports = require(${JSON.stringify(resolve("dist/render/wrap.js"))}).widthOf;`,
  // Colouring borders.
  "cli-table3 @colors/colors/safe": "module.exports = {};",
};
const replacedImports = {
  name: "replaced-imports",
  resolveId(id, importer) {
    const key = `${/.*node_modules[/\\]([^/\\]+)/.exec(importer ?? "")?.[1]} ${id}`;
    return key in REPLACED ? `\0${key}` : null;
  },
  load: (id) => REPLACED[id.slice(1)] ?? null,
};

const bundle = (input, dir, moduleSideEffects, groups = []) =>
  build({
    input,
    platform: "node",
    plugins: [plainForms, replacedImports, licences],
    treeshake: { moduleSideEffects },
    external: isExternal,
    // Its default form finds its own files only while it runs.
    resolve: { alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" } },
    checks: { ineffectiveDynamicImport: false },
    output: {
      dir,
      // It starts faster than ES modules.
      format: "cjs",
      strict: true,
      dynamicImportInCjs: false,
      codeSplitting: { groups },
      minify: {
        compress: false,
        mangle: false,
        codegen: { removeWhitespace: true, asciiOnly: true },
      },
      comments: { legal: true, jsdoc: false, annotation: false },
    },
  });

rmSync("dist/bundle", { recursive: true, force: true });
// Of that package we use one small function; its decoders would add to every start.
await bundle(
  {
    main: "dist/cli/main.js",
    thread: "dist/load/worker.js",
    library: "dist/index.js",
    action: "dist/cli/action/main.js",
  },
  "dist/bundle",
  (id) => !id.includes("@exodus"),
  [{ name: "core", test: isCore }],
);
// The status line runs every few seconds, so it has a smaller bundle of its own.
await bundle({ statusline: "dist/cli/statusline.js" }, "dist/bundle/status", false);
// So that threads get the cached code too.
writeFileSync("dist/bundle/worker.js", 'require("../../bin/load.js")("thread.js");\n');
writeFileSync("dist/bundle/package.json", '{ "type": "commonjs" }\n');

// The script of the HTML page goes beside each copy of the module that embeds it.
const { output } = await build({ input: "src/page/main.ts", write: false, output: { format: "iife", minify: true } });
for (const folder of ["dist/render/html", "dist/bundle"]) writeFileSync(`${folder}/page-script.js`, output[0].code);
