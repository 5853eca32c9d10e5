// Stops a process from the page, in a real browser. The Go test runs it: visit.ts CHROMIUM URL PID

import { chromium, expect } from "@playwright/test";

const [executablePath, url = "", pid] = process.argv.slice(2);
const patient = expect.configure({ timeout: 60_000 });
const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage();
  page.on("dialog", (dialog) => dialog.accept());
  await page.goto(url);
  await patient(page.getByRole("heading")).toHaveText(/^Load \d+\.\d\d$/);
  await page.getByRole("searchbox").fill(`${pid} sleep`);
  const stop = page.getByRole("button", { name: `Stop ${pid}`, exact: true });
  await stop.click({ timeout: 60_000 });
  await patient(stop).toHaveCount(0);
} finally {
  await browser.close();
}
