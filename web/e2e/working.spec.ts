// Each test changes the run while the user is in the middle of something.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { button, expect, log, node, test, verdict } from "./test.ts";
import { platform } from "./world.ts";

const pane = (page: Page) => page.getByRole("region", { name: "Node" }).getByRole("heading");
const searchBox = (page: Page) => page.getByRole("searchbox", { name: /^Search (this|all)/ });
const twoHeld = '[metadata("ci")]\nci: a b\na:\n sh ~/gate a\nb:\n sh ~/gate b; false\n';

test("typing keeps the page where it is, and no letter becomes a shortcut", async ({ page, world }) => {
  const justfile = '[metadata("ci")]\nci: a b\na:\n sh ~/gate a\nb: c\n false\nc:\n sh ~/gate c\n';
  const runId = await world.start(await world.repo("app", { justfile }));
  await page.goto(`/runs/${runId}`);
  await expect(node(page, "running c")).toBeVisible();
  await expect(searchBox(page)).toBeVisible();
  await page.keyboard.type("/er");
  const shown = await pane(page).textContent();
  world.open("c");
  await expect(node(page, "failed b")).toBeVisible();
  await page.keyboard.type("ror");
  await expect(searchBox(page)).toHaveValue("error");
  await expect(pane(page)).toHaveText(shown ?? "");
  world.open("a");
  expect((await world.settle(runId)).failures).toMatchObject([{ attempt: 1 }]);
});

test("a retry by someone else leaves the attempt that is being searched", async ({ page, world }) => {
  const justfile = '[metadata("ci")]\nci: a b\na:\n @echo try $ODU_ATTEMPT; false\nb:\n sh ~/gate b\n';
  const runId = await world.start(await world.repo("app", { justfile }));
  await page.goto(`/runs/${runId}`);
  await expect(log(page)).toContainText("try 1");
  await searchBox(page).fill("tr");
  await world.call("run_retry", { runId, requestId: randomUUID() });
  await expect(page.getByRole("link", { name: "Attempt 2, failed" })).toBeVisible();
  await expect(searchBox(page)).toBeFocused();
  await expect(log(page)).toContainText("try 1");
  await expect(page.getByRole("region", { name: "Cause" })).toContainText("try 1");
});

test("a cancel is for the attempt that it named", async ({ page, world }) => {
  const runId = await world.start(await world.repo("app", { justfile: twoHeld }));
  await page.goto(`/runs/${runId}`);
  await expect(node(page, "running a")).toBeVisible();
  await expect(node(page, "running b")).toBeVisible();
  await page.keyboard.press("x");
  const shown = (await pane(page).textContent()) as string;
  const other = shown === "a" ? "b" : "a";
  world.open(shown);
  await expect(button(page, "Cancel node")).toBeHidden();
  await page.keyboard.press("Enter");

  const stale = { node: `${other}@${platform}`, attempt: 2 };
  const cancel = { runId, requestId: randomUUID(), scope: { kind: "node", node: other } } as const;
  await expect(world.call("run_cancel", { ...cancel, expectAttempt: stale })).rejects.toThrow("stale_attempt");
  await node(page, `running ${other}`).click();
  await button(page, "Cancel node").click();
  await expect(page.getByText(`Cancelled the node. ${other} has stopped.`)).toBeVisible();
});

for (const name of ["Cancel node", "Cancel run"]) {
  test(`a click that is on its way to ${name} starts nothing when the run ends first`, async ({ page, world }) => {
    const justfile = '[metadata("ci")]\nci:\n sh ~/gate a; false\n';
    const runId = await world.start(await world.repo("app", { justfile }));
    await page.goto(`/runs/${runId}?node=ci`);
    await expect(node(page, "running ci")).toBeVisible();
    await button(page, name).hover();
    // The page itself looks, at the moment of the change, so that a slow machine cannot look too late.
    const watcher = await button(page, name).evaluateHandle((cancel) => ({
      outcome: new Promise<string>((resolve) => {
        const changes = { subtree: true, childList: true, attributes: true };
        new MutationObserver(() => {
          if (!cancel.isConnected) resolve("replaced");
          else if (cancel.ariaDisabled === "true") resolve("disabled");
        }).observe(document.body, changes);
      }),
    }));
    world.open("a");
    expect(await watcher.evaluate(({ outcome }) => outcome)).toBe("disabled");
    await expect(button(page, name)).toBeHidden();
    await expect(button(page, "Retry node")).toBeEnabled();
  });
}

test("superseding replaces only the run that was offered, with what the form shows", async ({ page, world }) => {
  const justfile = "ci: a b\na:\n true\nb:\n sh ~/gate b\n";
  const [checkout, elsewhere] = [await world.repo("app", { justfile }), await world.repo("other", { justfile })];
  await world.start(checkout);
  await page.goto(`/new?checkout=${checkout}`);
  await button(page, "Start run").click();
  await expect(button(page, "Supersede")).toBeVisible();
  await page.getByLabel("Checkout", { exact: true }).fill(elsewhere);
  await expect(button(page, "Supersede")).toBeHidden();

  await page.getByLabel("Checkout", { exact: true }).fill(checkout);
  await button(page, "Start run").click();
  await expect(button(page, "Supersede")).toBeVisible();
  const newer = await world.start(checkout, { supersede: true });
  await button(page, "Supersede").click();
  await expect(page.getByRole("link", { name: "Observe" })).toHaveAttribute("href", `/runs/${newer}`);
  expect((await world.call("run_list", { live: true })).rows).toMatchObject([{ runId: newer }]);

  await page.getByRole("checkbox", { name: "a", exact: true }).check();
  await button(page, "Supersede").click();
  await expect(page.getByText("only a")).toBeVisible();
});

test("the form keeps what was entered, and says what is wrong in its own terms", async ({ page, world }) => {
  const justfile = "ci: a b\na:\n true\nb:\n true\n";
  const checkout = await world.repo("app", { justfile });
  const other = await world.repo("other", { justfile: "a:\n true\n" });
  await world.finish(checkout);
  await page.setViewportSize({ width: 390, height: 700 });
  await page.goto("/new");
  const path = page.getByLabel("Checkout", { exact: true });
  const picked = page.getByRole("checkbox", { name: "a", exact: true });
  const alert = page.getByRole("alert");
  await picked.check();

  await path.fill("/no/such/folder");
  await expect(alert).toContainText("There is no such folder.");
  await path.fill(world.home);
  await expect(alert).toContainText("not in a git repository");
  await path.fill(other);
  await expect(alert).toContainText("Root recipe");
  world.write(checkout, { justfile: "ci: a b\na b c\n" });
  await path.fill("~/code/app");
  await expect(alert.locator("pre")).toContainText("^");
  await expect(alert).toBeInViewport();

  world.write(checkout, { justfile, note: "new" });
  await page.reload();
  await page.getByRole("radio", { name: "The commit" }).check();
  await button(page, "Start run").click();
  await expect(alert).toContainText("Choose “The working tree”");
  await expect(alert).not.toContainText("strict", { ignoreCase: true });
  await expect(alert).toBeInViewport();

  await world.finish(other, { root: "a" });
  await world.killService();
  await world.odu("web");
  await expect(page.getByText("Reconnected.")).toBeVisible();
  await expect(path).toHaveValue("~/code/app");
  await page.getByRole("radio", { name: "The working tree" }).check();
  await path.fill(checkout);
  await button(page, "Start run").click();
  await expect(page.getByText("only a")).toBeVisible();
  await page.goBack();
  await expect(picked).toBeChecked();
});

test("a search is answered again as the log grows, and when the service is back", async ({ page, world }) => {
  const justfile = "ci:\n @echo hay; sh ~/gate more; seq -f needle-%g 150; sh ~/gate end\n";
  await page.goto(`/runs/${await world.start(await world.repo("app", { justfile }))}`);
  await expect(log(page)).toContainText("hay");
  await searchBox(page).fill("needle");
  await expect(page.getByText("No match so far")).toBeVisible();
  world.open("more");
  await page.getByRole("button", { name: "needle-100" }).click();
  await searchBox(page).press("Enter");
  await expect(page.getByText("101 of 150 matches")).toBeVisible();
  await searchBox(page).press("Shift+Enter");
  await expect(log(page).locator(".marked")).toHaveText("needle-100");

  await world.killService();
  await searchBox(page).fill("hay");
  await expect(page.getByText("The search will run when the service is back.")).toBeVisible();
  await world.odu("web");
  await expect(page.getByText("1 match so far")).toBeVisible();
});

test("a match is shown and marked, however deep in a line or across colours", async ({ page, world }) => {
  const out = `${"x".repeat(300_000)}nee\x1b[31mdle-42\x1b[0m${"y".repeat(50_000)}\n${"filler\n".repeat(9000)}`;
  await page.goto(`/runs/${await world.finish(await world.repo("app", { justfile: "ci:\n @cat out\n", out }))}`);
  await searchBox(page).fill("needle");
  await searchBox(page).press("Enter");
  await expect(log(page).locator("mark")).toHaveText(["nee", "dle"]);
  await expect(log(page).locator("mark").first()).toBeInViewport();
  await button(page, "Regex").click();
  await searchBox(page).fill("(?i)DLE-[[:digit:]]+");
  await expect(log(page).locator("mark")).toHaveText(["dle-42"]);
});

test("a retry shows, searches and retries what it took over, and a download outlives its node", async ({
  page,
  world,
}) => {
  const justfile = '[metadata("ci")]\nci: a b\na:\n @false\nb:\n @echo only-in-b; test -e ~/opened/fix\n';
  const first = await world.finish(await world.repo("app", { justfile }));
  const retried = await world.call("run_retry", { runId: first, selector: "a", requestId: randomUUID() });
  await page.goto(`/runs/${retried.effectiveRun}?node=a`);
  await expect(verdict(page)).toHaveText("Failed");
  await searchBox(page).fill("only-in");
  await button(page, "All logs").click();
  await page.getByRole("button", { name: "b:1 only-in-b" }).click();
  await expect(page.getByText("from an earlier run")).toBeVisible();

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the log" }).click();
  world.open("fix");
  await button(page, "Retry node").click();
  await expect(node(page, "ok b")).toBeVisible();
  expect(readFileSync(await (await download).path(), "utf8")).toContain("only-in-b");
});

test("an address takes a short name, and says so when it names nothing", async ({ page, world }) => {
  const names = Array.from({ length: 20 }, (_, i) => `r${i}`);
  const recipes = names.map((name) => `${name}:\n true\n`).join("");
  const justfile = `[metadata("ci")]\nci: ${names.join(" ")} (build "x@y")\n${recipes}build at:\n false\n`;
  const runId = await world.finish(await world.repo("app", { justfile }));
  await page.goto(`/runs/${runId}?node=r7`);
  await expect(pane(page)).toHaveText("r7");
  await page.goto(`/runs/${runId}?node=nothing`);
  await expect(page.getByRole("alert")).toContainText("This run has no node named nothing");
  await page.goto(`/runs/${runId}?node=build&attempt=9`);
  await expect(page.getByRole("alert")).toContainText("no attempt 9");

  const listed = page.getByRole("navigation", { name: "Nodes" }).getByRole("link");
  await page.getByRole("searchbox", { name: "Filter" }).fill("fail");
  await expect(listed).toHaveText([/^build\(x@y\)/]);
  await page.getByRole("searchbox", { name: "Filter" }).fill("passed");
  await expect(listed).toHaveCount(21);
});
