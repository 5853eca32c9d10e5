// Runs that reach beyond this machine, and a browser that is not Chromium.

import puppeteer from "puppeteer-core";
import { which } from "./programs.ts";
import { startSshd } from "./sshd.ts";
import { button, expect, log, node, test, verdict } from "./test.ts";
import { platform } from "./world.ts";

test("a run on two platforms shows each lane's host, log and failure", async ({ page, world }) => {
  const stop = await startSshd(world);
  const other = platform.startsWith("x86_64") ? "aarch64-linux" : "x86_64-linux";
  // A host with a wrap may emulate its platform, so this machine can stand for the other.
  world.hosts({ [platform]: "localhost", [other]: { host: "far", wrap: ["env", "FAR=away"] } });
  const justfile = 'ci:\n @echo "on $ODU_PLATFORM"; ! printenv FAR\n';
  await page.goto(`/runs/${await world.start(await world.repo("app", { justfile }))}`);
  await expect(verdict(page)).toHaveText("Failed");
  stop();
  await expect(page.getByRole("region", { name: "Node" })).toContainText(new RegExp(`${other}.*far`));
  await expect(page.getByRole("region", { name: "Cause" })).toContainText("away");
  await node(page, "ok ci").click();
  await expect(log(page)).toHaveText(`on ${platform}`);
});

test("New run posts statuses, for a ref too", async ({ page, world }) => {
  const checkout = await world.repo("app", { justfile: "ci:\n true\n" }, "The first");
  await world.git(checkout, "remote", "add", "origin", "https://github.com/acme/app.git");
  await world.git(checkout, "tag", "v1");
  const tagged = await world.git(checkout, "rev-parse", "HEAD");
  world.write(checkout, { justfile: "ci:\n false\n" });
  await world.commit(checkout, "The second");
  await world.finish(checkout); // a page has no token but that of the checkout's last command
  expect(world.statuses).toEqual([]);

  await page.goto("/new");
  await page.getByRole("radio", { name: "Another ref" }).check();
  await page.getByLabel("Ref", { exact: true }).fill("v1");
  await expect(page.getByText("The first", { exact: true })).toBeVisible();
  await page.getByText("More options").click();
  await page.getByRole("combobox", { name: "GitHub statuses" }).selectOption("Post");
  await button(page, "Start run").click();
  await expect(verdict(page)).toHaveText("Passed");
  await expect
    .poll(() => world.statuses.at(-1))
    .toMatchObject({ path: `/repos/acme/app/statuses/${tagged}`, context: `ci@${platform}`, state: "success" });
});

test("Firefox starts a run, finds its failure and retries it", async ({ world }) => {
  const checkout = await world.repo("app", { justfile: "ci:\n @seq 500; test -e ~/opened/fix\n" });
  // Playwright drives only its own build of Firefox.
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: which("firefox-esr") });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    const press = (text: string) => page.locator(`button::-p-text(${text})`).click();
    const shows = (selector: string, text: string) => page.waitForSelector(`${selector}::-p-text(${text})`);
    await page.goto(`${world.origin}/new?checkout=${checkout}`);
    await press("Start run");
    await shows(".verdict", "Failed");
    await page.locator(".log-bar input").fill("123");
    await page.locator(".matches li button::-p-text(123)").click();
    const mark = await shows(".marked mark", "123");
    await expect.poll(() => mark?.isIntersectingViewport()).toBe(true);
    world.open("fix");
    await press("Retry failed");
    await shows(".verdict", "Passed");
  } finally {
    await browser.close();
  }
});
