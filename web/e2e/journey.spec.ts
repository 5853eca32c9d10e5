// From starting a run to cancelling it, while the command line watches the same state.

import { button, expect, log, node, runIdOf, tabTo, test, verdict } from "./test.ts";
import type { World } from "./world.ts";

const justfile = `
[metadata("ci")]
ci: unit slow

unit:
    #!/bin/sh
    if [ -e ~/opened/fix ]; then echo "all is well"; exit; fi
    seq -f 'noise %g' 300
    echo '--- FAIL: TestTotal (0.00s)'
    echo '    cart_test.go:12: got 41, want 42'
    echo FAIL
    exit 1

slow:
    @echo "still working"; sh ~/gate slow
`;
const files = { justfile, "cart_test.go": `${"\n".repeat(11)}want := 42\n` };

/** Each node as the command line shows it: name, status and attempt. */
async function seenByCli(world: World, runId: string) {
  const { nodes } = JSON.parse(await world.odu("surface", "get", "nodes", JSON.stringify({ runId })));
  return (nodes as { id: string; status: string; attempt: number }[])
    .slice(1)
    .map(({ id, status, attempt }) => `${id.split("@")[0]} ${status} ${attempt}`);
}

test("by mouse: start, early failure, log, retry and cancel", async ({ page, world }) => {
  const checkout = await world.repo("app", files, "Add the cart");
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "No runs yet" })).toBeVisible();
  await page.getByRole("link", { name: "Start a run from here" }).click();
  await page.getByLabel("Checkout", { exact: true }).fill(checkout);
  await button(page, "Read").click();
  await expect(page.getByText(await world.git(checkout, "rev-parse", "HEAD"))).toBeVisible();
  await button(page, "Start run").dblclick();

  await expect(verdict(page)).toHaveText("Failing");
  await expect(page).toHaveTitle(/^Failing · app main/);
  const runId = runIdOf(page);
  await expect(node(page, "running slow")).toBeVisible();
  expect(await seenByCli(world, runId)).toEqual(["unit failed 1", "slow running 1"]);
  expect((await world.call("run_list", {})).total).toBe(1);

  // One click leads from the board to the cause.
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("link", { name: /Add the cart.*Failing · unit/ }).click();
  const cause = page.getByRole("region", { name: "Cause" });
  await expect(cause.getByRole("listitem")).toHaveText(/TestTotal\s*cart_test.go:12/);
  await expect(cause).toContainText("want := 42");
  await cause.getByRole("combobox", { name: "The editor that opens files" }).selectOption("Zed");
  const link = cause.getByRole("link", { name: "cart_test.go:12" }).first();
  await expect(link).toHaveAttribute("href", `zed://file${checkout}/cart_test.go:12`);
  await expect(cause.getByText("got 41, want 42")).toBeInViewport();
  await button(page, "Show in log").click();
  await expect(page).toHaveURL(/line=301/);
  await expect(log(page).locator(".marked")).toHaveText("--- FAIL: TestTotal (0.00s)");

  world.open("fix");
  await button(page, "Retry node").dblclick();
  await expect(page.getByText("Retried in this run: unit (attempt 2)")).toBeVisible();
  await expect(log(page)).toHaveText("all is well");
  await expect(node(page, "ok unit")).toBeVisible();
  expect(await seenByCli(world, runId)).toEqual(["unit ok 2", "slow running 1"]);
  await page.getByRole("link", { name: "Attempt 1, failed" }).click();
  await expect(log(page)).toContainText("got 41, want 42");

  await button(page, "Cancel run").dblclick();
  await expect(page.getByText("Cancelled the run.")).toBeVisible();
  await expect(verdict(page)).toHaveText("Incomplete");
  expect(await seenByCli(world, runId)).toEqual(["unit ok 2", "slow cancelled 1"]);
  expect((await world.call("run_list", {})).total).toBe(1);
});

test("by keyboard alone: start, early failure, log, retry and cancel", async ({ page, world }) => {
  const checkout = await world.repo("app", files);
  const { keyboard } = page;
  await page.goto("/");
  await expect(page.getByText("No runs yet")).toBeVisible();
  await keyboard.press("n");
  await tabTo(page.getByLabel("Checkout", { exact: true }));
  await keyboard.insertText(checkout);
  await keyboard.press("Enter");
  await tabTo(button(page, "Start run"));
  await keyboard.press("Enter");
  await expect(verdict(page)).toHaveText("Failing");
  const runId = runIdOf(page);

  await keyboard.press("b");
  await expect(page.getByRole("link", { name: "Failing · unit" })).toBeVisible();
  await keyboard.press("j");
  await keyboard.press("Enter");
  await expect(page.getByRole("region", { name: "Cause" })).toContainText("got 41, want 42");
  await keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Next failure");
  await keyboard.press("Escape");

  await keyboard.press("g");
  await expect(log(page).getByText("noise 1", { exact: true })).toBeInViewport();
  await keyboard.press("/");
  await keyboard.type("NOISE 250");
  await keyboard.press("Enter");
  await expect(log(page).locator(".marked")).toHaveText("noise 250");
  await keyboard.press("Escape");
  await keyboard.press("j");
  await expect(log(page)).toHaveText("still working");
  await keyboard.press("f");
  await expect(page.getByRole("region", { name: "Cause" })).toBeVisible();

  world.open("fix");
  await keyboard.press("r");
  await expect(node(page, "ok unit")).toBeVisible();
  await expect(page.getByText("Retried in this run")).toBeVisible();
  expect(await seenByCli(world, runId)).toEqual(["unit ok 2", "slow running 1"]);

  await keyboard.press("j");
  await expect(button(page, "Cancel node")).toBeEnabled();
  await keyboard.press("x");
  await keyboard.press("Enter");
  await expect(page.getByText("Cancelled the node.")).toBeVisible();
  await expect(verdict(page)).toHaveText("Incomplete");
  expect(await seenByCli(world, runId)).toEqual(["unit ok 2", "slow cancelled 1"]);
});
