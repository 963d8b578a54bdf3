import { defineConfig } from "vitest/config";

const project = (name, include) => ({
  test: { name, include, setupFiles: ["test/support/setup.ts"], testTimeout: 60_000, hookTimeout: 120_000 },
});

export default defineConfig({
  test: {
    projects: [
      project("unit", ["test/*.test.ts", "test/fuzz/*.test.ts"]),
      project("browser", ["test/browser/*.test.ts"]),
      project("service", ["test/service/*.test.ts"]),
      project("install", ["test/install/*.test.ts"]),
      project("clickhouse", ["test/clickhouse/*.test.ts"]),
    ],
  },
});
