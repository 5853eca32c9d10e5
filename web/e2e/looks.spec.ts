import { inspect } from "./inspect.ts";
import { shop } from "./shop.ts";
import { button, expect, log, test, verdict } from "./test.ts";

const long = "a-name-that-goes-on-for-much-longer-than-any-phone-is-wide";

test("the board and the form", async ({ page, world }) => {
  await page.goto("/");
  await expect(page.getByText("No runs yet")).toBeVisible();
  await inspect(page, "empty board");

  const checkout = await world.repo(long, { justfile: `ci: ${long}\n${long}:\n test ! -e edit\n` }, long.repeat(3));
  await world.git(checkout, "checkout", "-b", long);
  await world.finish(checkout);
  world.write(checkout, { edit: "" });
  const runId = await world.finish(checkout, { noStrict: true, selectors: [long] });
  await expect(page.getByRole("link", { name: "Failed" })).toBeVisible();
  await inspect(page, "board");

  await page.goto("/new");
  await page.getByText("More options").click();
  await page.getByRole("radio", { name: "The commit" }).check();
  await button(page, "Start run").click();
  await expect(page.getByRole("alert")).toBeVisible();
  await inspect(page, "new run");

  await page.goto(`/runs/${runId}`);
  await button(page, "Retry failed").click();
  await expect(page.getByRole("link", { name: "failed #3 retry" })).toBeVisible();
  await inspect(page, "linked run");
});

test("the run page", async ({ page, world }) => {
  await page.goto(`/runs/${await world.start(await world.repo("shop", shop({ broken: true, gate: "e2e" })))}`);
  await expect(verdict(page)).toHaveText("Failing");
  await expect(log(page)).toContainText("AssertionError");
  await page.getByRole("searchbox").fill("cart");
  await page.getByRole("list", { name: "Matches" }).getByRole("button").last().click();
  await page.getByText("Why it failed").click();
  await expect(page.getByRole("list", { name: "Failing tests" })).toBeVisible();
  await inspect(page, "log");

  await page.getByRole("link", { name: "Graph" }).click();
  await expect(page.getByRole("navigation", { name: "Dependency graph" })).toBeVisible();
  await inspect(page, "graph");
  await page.getByRole("link", { name: "Timeline" }).click();
  await inspect(page, "timeline");
  await page.keyboard.press("?");
  await inspect(page, "help");
  await page.keyboard.press("Escape");
  await world.killService();
  await expect(page.getByText("This page is stale")).toBeVisible();
  await inspect(page, "stale");
});

test("the theme can be chosen, and is remembered", async ({ page }) => {
  await page.goto("/");
  await button(page, "Switch between light and dark").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});
