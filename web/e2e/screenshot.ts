// Takes the manual's picture of a run.

import { chromium } from "@playwright/test";
import buildOdu, { chromium as executablePath } from "./programs.ts";
import { shop } from "./shop.ts";
import { World } from "./world.ts";

const removeBinary = buildOdu();
const world = await World.create(process.env.ODU_TEST_BIN as string);
const browser = await chromium.launch({ executablePath: executablePath() });
try {
  const checkout = await world.repo("shop", shop({ broken: true, gate: "e2e", pace: 1 }), "Apply coupons before tax");
  await world.git(checkout, "remote", "add", "origin", "https://github.com/acme/shop.git");
  await world.git(checkout, "checkout", "-b", "coupons");
  const page = await browser.newPage({ viewport: { width: 1180, height: 800 }, deviceScaleFactor: 1.5 });
  await page.goto(`${world.origin}/runs/${await world.start(checkout)}`);
  await page.getByRole("log").getByText("AssertionError").waitFor();
  await page.screenshot({ path: "../docs/run-page.png" });
} finally {
  await browser.close();
  await world.close();
  removeBinary();
}
