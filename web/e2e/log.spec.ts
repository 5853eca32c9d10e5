import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { button, expect, log, test, verdict } from "./test.ts";

const line = (page: Page, text: string | number) => log(page).getByText(String(text), { exact: true });

/** In a log of `seq`, the rows are whole when each holds its own number and follows the one before. */
async function expectWhole(page: Page) {
  const rows = await log(page)
    .locator(".line")
    .evaluateAll((all) => all.map((row) => [Number(row.querySelector("a")?.dataset.line), Number(row.textContent)]));
  const first = rows[0]?.[0] ?? 0;
  expect(rows).toEqual(rows.map((_, i) => [first + i, first + i]));
  return first;
}

test("a million live lines keep the page small and searchable", async ({ page, world }) => {
  const justfile = "ci:\n @sh ~/gate begin; seq 1000000; sh ~/gate end\n";
  await page.goto(`/runs/${await world.start(await world.repo("app", { justfile }))}`);
  await expect(page.getByText("No output yet.")).toBeVisible();
  const seen = await page.evaluateHandle(() => {
    const seen = { elements: 0, changes: 0 };
    new MutationObserver(() => {
      seen.changes++;
      seen.elements = Math.max(seen.elements, document.querySelectorAll("*").length);
    }).observe(document.querySelector(".log-rows") as Node, { childList: true });
    return seen;
  });
  world.open("begin");
  await expect(line(page, 1_000_000)).toBeInViewport();
  await expectWhole(page);

  await page.getByRole("searchbox", { name: "Search this log" }).fill("654321");
  await page.getByRole("list", { name: "Matches" }).getByRole("button").click();
  await expect(line(page, 654_321)).toBeInViewport();
  await expectWhole(page);

  await log(page).evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight / 4));
  await expect.poll(() => expectWhole(page)).toBeLessThan(300_000);
  expect(await expectWhole(page)).toBeGreaterThan(200_000);
  const { elements, changes } = await seen.jsonValue();
  expect(elements).toBeLessThan(3000);
  expect(changes).toBeLessThan(1000);

  await page.reload();
  await expect(log(page).locator(".marked")).toHaveText("654321");
  await expect(line(page, 654_321)).toBeInViewport();
});

test("scrolling up pauses following", async ({ page, world }) => {
  const justfile = "ci:\n @seq 200; sh ~/gate more; seq 201 5000; sh ~/gate end\n";
  await page.goto(`/runs/${await world.start(await world.repo("app", { justfile }))}`);
  await expect(line(page, 200)).toBeInViewport();
  await log(page).hover();
  await page.mouse.wheel(0, -1000);
  await expect(page.getByText("paused")).toBeVisible();
  await expect(line(page, 140)).toBeInViewport();
  world.open("more");
  await expect(page.getByText("23.3 KiB")).toBeVisible();
  await expect(line(page, 140)).toBeInViewport();
  await button(page, "Follow").click();
  await expect(line(page, 5000)).toBeInViewport();
  await expectWhole(page);
});

test("odd output is shown, and downloaded byte for byte", async ({ page, world }) => {
  const odd = Buffer.concat([
    Buffer.from(`${"x".repeat(2_000_000)}\n${Array.from({ length: 9999 }, (_, i) => `${i}\r`).join("")}done\n`),
    Buffer.from("a\xffb\nEND", "latin1"),
  ]);
  const checkout = await world.repo("app", { justfile: "ci:\n @cat odd\n", odd });
  await page.goto(`/runs/${await world.finish(checkout)}`);
  for (const text of ["done", "a\ufffdb", "END"]) await expect(line(page, text)).toBeInViewport();
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the log" }).click();
  expect(readFileSync(await (await download).path()).equals(odd)).toBe(true);
});

test("a search of all logs leads to another node", async ({ page, world }) => {
  const justfile = "ci: a b\na:\n @echo hay; echo needle-7\nb:\n @echo hay; false\n";
  await page.goto(`/runs/${await world.finish(await world.repo("app", { justfile }))}`);
  await page.getByRole("searchbox").fill("needle-(");
  await expect(page.getByText("No match")).toBeVisible();
  await button(page, "Regex").click();
  await expect(page.getByRole("alert")).toContainText("bad_input");
  await page.getByRole("searchbox").fill("needle-\\d");
  await button(page, "All logs").click();
  await page.getByRole("button", { name: "a:2 needle-7" }).click();
  await expect(log(page).locator(".marked")).toHaveText("needle-7");
});

test("killing the service leaves a stale page, which recovers with no gap or repeat", async ({ page, world }) => {
  const justfile =
    "ci:\n @seq 20; printf 2; sh ~/gate down; echo 1; seq 22 60; touch ~/printed; sh ~/gate up; seq 61 90\n";
  await page.goto(`/runs/${await world.start(await world.repo("app", { justfile }))}`);
  await expect(log(page).locator(".line")).toHaveCount(21);
  await world.killService();
  await expect(page.getByText("This page is stale")).toBeVisible();
  await expect(button(page, "Cancel run")).toBeDisabled();
  world.open("down");
  await expect.poll(() => world.has("printed")).toBe(true);
  await expect(log(page).locator(".line")).toHaveCount(21);

  await world.odu("web");
  await expect(page.getByText("Reconnected.")).toBeVisible();
  await expect(line(page, 60)).toBeInViewport();
  world.open("up");
  await expect(verdict(page)).toHaveText("Passed");
  await expect(log(page).locator(".line")).toHaveText(Array.from({ length: 90 }, (_, i) => String(i + 1)));
});
