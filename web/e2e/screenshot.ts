// Takes the manual's pictures: a run's page, and two checks in a terminal.

import { chromium } from "@playwright/test";
import buildOdu, { chromium as executablePath } from "./programs.ts";
import { shop } from "./shop.ts";
import { checkInTerminal } from "./terminal.ts";
import { World } from "./world.ts";

const removeBinary = buildOdu();
const binary = process.env.ODU_TEST_BIN as string;
const world = await World.create(binary);
const browser = await chromium.launch({ executablePath: executablePath() });
try {
  const page = await browser.newPage({ viewport: { width: 1340, height: 800 }, deviceScaleFactor: 1.5 });
  await page.setContent(await checkInTerminal(world, binary));
  await page.locator("pre").screenshot({ path: "../docs/terminal.png", omitBackground: true });

  const checkout = await world.repo("shop", shop({}));
  await world.git(checkout, "remote", "add", "origin", "https://github.com/acme/shop.git");
  // A pass of the default branch lets the page say that the failure is new.
  await world.finish(checkout);
  await world.git(checkout, "checkout", "-b", "coupons");
  world.write(checkout, shop({ broken: true, gate: "e2e", pace: 1 }));
  await world.commit(checkout, "Apply coupons before tax");
  await page.goto(`${world.origin}/runs/${await world.start(checkout)}`);
  await page.getByRole("log").getByText("AssertionError").waitFor();
  await page.screenshot({ path: "../docs/run-page.png" });
} finally {
  await browser.close();
  await world.close();
  removeBinary();
}
