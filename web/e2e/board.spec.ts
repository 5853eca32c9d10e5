import { button, expect, log, test } from "./test.ts";

test("the board is live, and filters, searches and pages", async ({ page, world }) => {
  const good = await world.repo("good", { justfile: "ci:\n true\n" }, "Keep it green");
  const bad = await world.repo("bad", { justfile: "ci:\n sh ~/gate bad; false\n" }, "Break the build");
  const rows = page.getByRole("list", { name: "Runs" }).getByRole("link");
  await page.goto("/");
  await world.start(bad);
  await expect(rows).toHaveText([/Break the build.*Running/]);
  await rows.focus();
  world.open("bad");
  await expect(rows).toHaveText([/Failed · ci/]);
  await expect(rows).toBeFocused();

  for (let i = 0; i < 25; i++) await world.start(good, { supersede: true });
  await expect(page.getByText("26 runs, page 1")).toBeVisible();
  await expect(rows).toHaveCount(25);
  await button(page, "Older").click();
  await expect(rows).toHaveText([/Break the build/]);
  await button(page, "Newer").click();
  await expect(rows).toHaveCount(25);

  await button(page, "Failed").click();
  await expect(rows).toHaveText([/Break the build/]);
  await button(page, "All").click();
  await page.getByRole("searchbox").fill("break main");
  await expect(rows).toHaveCount(1);
  await page.reload();
  await expect(rows).toHaveText([/Break the build/]);
  await page.getByRole("searchbox").fill("no such thing");
  await expect(page.getByText("No run matches.")).toBeVisible();
});

test("logs, subjects, branches and paths stay text", async ({ page, world }) => {
  const markup = "<i>&amp;<img>";
  const checkout = await world.repo(
    markup,
    { justfile: `ci:\n @printf '\\033[31m%s\\n' '${markup}'; false\n` },
    markup,
  );
  await world.git(checkout, "checkout", "-b", markup);
  await world.finish(checkout);
  await page.goto("/");
  const row = page.getByRole("list", { name: "Runs" }).getByRole("link");
  await expect(row.getByText(markup)).toHaveCount(4);
  await row.click();
  await expect(log(page).locator(".fg-red").first()).toHaveText(markup);
  await expect(page.getByRole("region", { name: "Cause" })).toContainText(markup);
  await expect(page.locator("img")).toHaveCount(0);
});

test("what a row shows can be found, and the board keeps its place", async ({ page, world }) => {
  const long = "test-integration-postgres-with-a-long-name";
  const justfile = `[metadata("ci")]\nci: ${long} slow\n${long}:\n false\nslow:\n sh ~/gate slow\n`;
  const [one, two] = [await world.repo("one/src/app", { justfile }), await world.repo("two/src/app", { justfile })];
  await world.git(two, "checkout", "-b", "main-2");
  await world.start(two);
  for (let i = 0; i < 26; i++) await world.start(one, { supersede: true, selectors: ["slow"] });
  const rows = page.getByRole("list", { name: "Runs" }).getByRole("link");
  const search = page.getByRole("searchbox");
  await page.goto("/");

  await button(page, "Older").click();
  await expect(rows).toHaveCount(2);
  await page.goBack();
  await rows.nth(22).click();
  await expect(log(page).or(page.getByText("It never started"))).toBeVisible();
  await page.goBack();
  await expect(rows.nth(22)).toBeInViewport();
  await expect(rows.nth(22)).toBeFocused();

  const sha = await world.git(one, "rev-parse", "--short=7", "HEAD");
  for (const [words, found] of [
    [`${sha}#2 one/src`, "1 run"],
    ["postgres", "1 run"],
    ["two/src/app", "1 run"],
    ["branch:main", "26 runs, page 1"],
  ] as const) {
    await search.fill(words);
    await expect(page.getByText(found, { exact: true })).toBeVisible();
  }
  await search.press("Escape");
  await expect(search).toHaveValue("branch:main");
  await search.fill("");
  await button(page, "Failed").click();
  await expect(rows).toHaveText([/Failing/]);
  await page.setViewportSize({ width: 1920, height: 1000 });
  expect(await rows.getByText(long).evaluate((name) => name.scrollWidth - name.clientWidth)).toBe(0);

  await page.setViewportSize({ width: 390, height: 800 });
  await button(page, "Live").click();
  await expect(rows.getByText(/src\/app$/)).toHaveText(["one/src/app", "two/src/app"], { useInnerText: true });
  await world.killService();
  await expect(page.getByText("This page is stale")).toBeVisible();
  await button(page, "Passed").click();
  await expect(rows).toHaveCount(0);
  await world.odu("web");
  await expect(page.getByText("No run matches.")).toBeVisible();
});
