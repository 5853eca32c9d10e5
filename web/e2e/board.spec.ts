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
