import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const DIST = fileURLToPath(new URL("dist", import.meta.url)).replaceAll("\\", "/");

const project = (name, include) => ({
  test: {
    name,
    include,
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // Node loads the compiled form of src/ itself. Through Vitest's module runner, the same tests take half as long again.
    alias: [{ find: /^(?:\.\.\/)+src(\/.*\.js)$/, replacement: `${DIST}$1` }],
    server: { deps: { external: [/\/dist\/.*\.js$/] } },
  },
});

export default defineConfig({
  test: {
    globalSetup: "test/support/build.js",
    projects: [
      project("unit", ["test/*.test.ts", "test/{fuzz,ledger}/*.test.ts"]),
      project("browser", ["test/browser/*.test.ts"]),
      project("service", ["test/service/*.test.ts"]),
      project("install", ["test/install/*.test.ts"]),
      project("clickhouse", ["test/clickhouse/*.test.ts"]),
    ],
  },
});
