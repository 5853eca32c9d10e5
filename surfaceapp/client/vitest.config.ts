import { defineConfig } from "vitest/config";

export default defineConfig({
  // Under Node, Solid would load its server build, which does not react.
  resolve: { alias: { "solid-js": "solid-js/dist/solid.js" } },
  test: {
    globalSetup: "test/build.ts",
    testTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 10 } },
    poolOptions: { forks: { execArgv: ["--experimental-websocket", "--no-warnings"] } },
  },
});
