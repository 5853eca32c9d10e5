import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    server: string;
  }
}

export default function build(project: TestProject) {
  const folder = mkdtempSync(join(tmpdir(), "surface-client-"));
  execFileSync("go", ["build", "-o", folder, "./test/server"], { stdio: "inherit" });
  project.provide("server", join(folder, "server"));
  return () => rmSync(folder, { recursive: true });
}
