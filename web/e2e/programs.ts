import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const which = (program: string) => execFileSync("which", [program], { encoding: "utf8" }).trim();

export const chromium = () => process.env.CHROMIUM ?? which("chromium");

/** Builds odu with the app in web/dist, unless ODU_TEST_BIN names one. It returns the function that removes it. */
export default function buildOdu(): () => void {
  if (process.env.ODU_TEST_BIN) return () => {};
  const folder = mkdtempSync(join(tmpdir(), "odu-web-bin-"));
  execFileSync("go", ["build", "-o", folder, "../odu/cmd/odu"], { stdio: "inherit" });
  process.env.ODU_TEST_BIN = join(folder, "odu");
  return () => rmSync(folder, { recursive: true });
}
