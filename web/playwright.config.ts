import { defineConfig } from "@playwright/test";
import { chromium } from "./e2e/programs.ts";

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/programs.ts",
  fullyParallel: true,
  workers: 2,
  forbidOnly: !!process.env.CI,
  // Limits of patience only: no test asserts how long anything takes.
  timeout: 240_000,
  expect: { timeout: 60_000 },
  reporter: "list",
  use: { launchOptions: { executablePath: chromium() }, viewport: { width: 1280, height: 800 } },
});
