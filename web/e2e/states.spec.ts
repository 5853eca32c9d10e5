import type { Route } from "@playwright/test";
import { button, expect, log, node, test, verdict } from "./test.ts";

test("a frozen coordinator is stale, and a dead one leaves lost nodes and an incomplete log", async ({
  page,
  world,
}) => {
  const runId = await world.start(await world.repo("app", { justfile: "ci:\n @echo begun; sh ~/gate end\n" }));
  await page.goto(`/runs/${runId}`);
  await expect(log(page)).toHaveText("begun");
  const pid = await world.coordinator(runId);
  process.kill(pid, "SIGSTOP");
  try {
    await expect(page.getByText("This run is stale.")).toBeVisible();
    await expect(verdict(page)).toHaveText("Running");
  } finally {
    process.kill(pid, "SIGKILL");
  }
  await expect(verdict(page)).toHaveText("Owner lost");
  await expect(node(page, "lost ci")).toBeVisible();
  await expect(page.getByText("This log is incomplete.")).toBeVisible();
  await button(page, "Retry failed").click();
  await expect(node(page, "running ci")).toBeVisible();
});

test("unknown and expired runs say so", async ({ page, world }) => {
  for (const path of ["/runs/nothing", "/runs/0aaaaaaaa-aaaaaaaa", "/runs/a%2Fb%20c"]) {
    await page.goto(path);
    await expect(page.getByRole("heading", { name: "Unknown run" })).toBeVisible();
  }
  const runId = await world.finish(await world.repo("app", { justfile: "ci:\n true\n" }));
  await page.goto(`/runs/${runId}`);
  await expect(verdict(page)).toHaveText("Passed");
  await world.odu("history", "prune", "--days", "0");
  await expect(page.getByRole("heading", { name: "This run has expired" })).toBeVisible();
  await page.reload();
  await expect(page.getByRole("heading", { name: "This run has expired" })).toBeVisible();
});

test("a page that cannot reach the service says so, and carries on by itself", async ({ page }) => {
  let reachable = false;
  await page.routeWebSocket("**/rpc/ws", (socket) => (reachable ? socket.connectToServer() : socket.close()));
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "The service is unavailable" })).toBeVisible();
  reachable = true;
  await expect(page.getByRole("heading", { name: "No runs yet" })).toBeVisible();
});

test("a request whose answer was lost acts once when it is pressed again", async ({ page, world }) => {
  const runId = await world.finish(await world.repo("app", { justfile: "ci:\n false\n" }));
  let dropped = false;
  await page.routeWebSocket("**/rpc/ws", (socket) => {
    socket.connectToServer().onMessage((message) => {
      if (dropped || !String(message).includes("effectiveRun")) return socket.send(message);
      dropped = true;
      socket.close();
    });
  });
  await page.goto(`/runs/${runId}`);
  await button(page, "Retry failed").click();
  await expect(page.getByRole("alert")).toContainText("No answer");
  await button(page, "Retry failed").click();
  await expect(page.getByText("Retried as this new, linked run")).toBeVisible();
  expect((await world.call("run_list", {})).total).toBe(2);
});

test("a page from an earlier build offers to reload", async ({ page }) => {
  const earlier = async (route: Route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replace(/(?<="surface-build" content=")/, "old") });
  };
  await page.context().grantPermissions(["local-network-access"]); // Chromium takes a rewritten page for a remote one
  await page.route("/", earlier, { times: 1 });
  await page.goto("/");
  await button(page, "Reload").click();
  await expect(page.getByText("No runs yet")).toBeVisible();
  await expect(page.getByText("Odu was updated.")).toBeHidden();
});
