import { button, expect, log, node, runIdOf, test, verdict } from "./test.ts";
import { platform } from "./world.ts";

test("retrying one of two failures makes a linked run, and never reads as green", async ({ page, world }) => {
  const justfile = '[metadata("ci")]\nci: a b\na:\n test -e ~/opened/fix\nb:\n test -e ~/opened/fix\n';
  const first = await world.finish(await world.repo("app", { justfile }));
  world.open("fix");
  await page.goto(`/runs/${first}?node=a@${platform}`);
  const icon = () => page.locator("link[rel=icon]").getAttribute("href");
  await expect(verdict(page)).toHaveText("Failed");
  const red = await icon();
  await button(page, "Retry node").click();
  await expect(page.getByText("Retried as this new, linked run: a")).toBeVisible();
  await expect(page.getByText("This retry passed, but the pipeline has not.")).toBeVisible();
  await expect(page).toHaveTitle(/others unresolved/);
  await expect(node(page, "failed b")).toBeVisible();

  await button(page, "Retry failed").click();
  await expect(page).toHaveTitle(/^Passed/);
  expect(await icon()).not.toBe(red);
  const linked = page.getByRole("navigation", { name: "Linked runs" }).getByRole("link");
  await expect(linked).toHaveText(["#1 first run", "#2 retry", "#3 retry"]);

  // From a retry, running again means all that was first asked for.
  await button(page, "Run again").click();
  await expect(linked).toHaveCount(0);
  expect(await world.settle(runIdOf(page))).toMatchObject({ passed: true, fullScope: true });
});

test("the form picks recipes, shows refusals, and offers a busy checkout's run", async ({ page, world }) => {
  const checkout = await world.repo("app", { justfile: "ci: a b\na:\n cat note\nb:\n sh ~/gate b\n", note: "old" });
  const live = await world.start(checkout);
  world.write(checkout, { note: "edited" });
  await page.goto("/new");
  await expect(page.getByText("uncommitted edits", { exact: true })).toBeVisible();
  await page.getByRole("radio", { name: "The commit" }).check();
  await button(page, "Start run").click();
  await expect(page.getByRole("alert")).toContainText("uncommitted edits");

  await page.getByRole("radio", { name: "The working tree" }).check();
  await page.getByRole("checkbox", { name: "a", exact: true }).check();
  await button(page, "Start run").click();
  await expect(page.getByRole("link", { name: "Observe" })).toHaveAttribute("href", `/runs/${live}`);
  await button(page, "Supersede").click();
  await expect(verdict(page)).toHaveText("Passed");
  await expect(page.getByText("only a")).toBeVisible();
  await expect(log(page)).toContainText("edited");
  expect((await world.settle(live)).outcome).toBe("incomplete");
});

test("a run that cannot be replayed says why", async ({ page, world }) => {
  const checkout = await world.repo("app", { justfile: "ci:\n false\n" });
  await page.goto(`/runs/${await world.finish(checkout, { noSnapshot: true })}`);
  await button(page, "Retry failed").click();
  await expect(page.getByRole("alert")).toContainText("not_replayable");
  await page.getByRole("link", { name: "Choose what to test" }).click();
  await expect(page.getByLabel("Checkout", { exact: true })).toHaveValue(checkout);
});

test("shards, hosts and the place in a queue show, and a lane can be cancelled", async ({ page, world }) => {
  world.hosts({ [platform]: { host: "localhost", slots: 2 } });
  const justfile = 'ci: e2e\nbuild:\n echo built\n[metadata("odu:shard=2")]\ne2e: build\n sh ~/gate e2e\n';
  const sharded = await world.start(await world.repo("wide", { justfile }));
  await page.goto(`/runs/${sharded}`);
  await node(page, "running e2e[2-of-2]").click();
  const pane = page.getByRole("region", { name: "Node" });
  await expect(pane).toContainText(/localhost.*shard 2 of 2/);
  await pane.getByRole("link", { name: "ok e2e[2-of-2]::build" }).click();
  await expect(log(page)).toContainText("built");
  await page.goto(`/runs/${sharded}?node=e2e@${platform}`);
  await expect(pane).toContainText("It runs as 2 shards");

  const queued = await world.start(await world.repo("late", { justfile: "ci:\n sh ~/gate late\n" }));
  await page.goto(`/runs/${queued}`);
  await expect(verdict(page)).toHaveText("Queued #1");
  await expect(pane).toContainText("queued #1 for localhost");
  world.open("e2e");
  await expect(node(page, "running ci")).toBeVisible();
  await button(page, `Cancel the ${platform} lane`).click();
  await expect(page.getByText("Cancelled the lane.")).toBeVisible();
  await expect(node(page, "cancelled ci")).toBeVisible();
});

test("statuses that GitHub is owed show, and can be delivered", async ({ page, world }) => {
  const checkout = await world.repo("app", { justfile: '[metadata("ci")]\nci:\n true\n' });
  await world.git(checkout, "remote", "add", "origin", "https://github.com/acme/app.git");
  world.githubStatus = 403;
  await world.finish(checkout);
  await page.goto("/");
  await page.getByRole("link", { name: /status(es)? owed/ }).click();
  await expect(verdict(page)).toHaveText("Passed");
  await page.getByText("GitHub is owed").click();
  await expect(page.locator(".debt")).toContainText("403");
  world.githubStatus = 201;
  await button(page, "Deliver now").click();
  await expect(page.getByText("0 still owed")).toBeVisible();
  await expect(page.getByText("GitHub is owed")).toBeHidden();
});

test("the graph and the timeline follow the dependencies", async ({ page, world }) => {
  const justfile = '[metadata("ci")]\nci: quick last\nquick:\n true\nslow:\n sh ~/gate slow\nlast: slow\n true\n';
  await page.goto(`/runs/${await world.start(await world.repo("app", { justfile }))}?view=graph`);
  const box = (name: string) => page.getByRole("navigation", { name: "Dependency graph" }).getByRole("link", { name });
  await expect(box("ok quick")).toBeVisible();
  const left = async (name: string) => (await box(name).boundingBox())?.x ?? Number.NaN;
  expect(await left("running slow")).toBeLessThan(await left("pending last"));
  world.open("slow");
  await expect(box("ok last")).toBeVisible();
  await page.getByRole("link", { name: "Timeline" }).click();
  const critical = page.getByRole("list", { name: "Timeline" }).getByRole("link", { name: "critical path" });
  await expect(critical).toHaveText([/^setup/, /^slow/, /^last/]);
});

test("the critical path goes through what held a lock, and can be followed", async ({ page, world }) => {
  const locked = (name: string) => `[metadata("odu:lock=db")]\n${name}:\n touch ~/locked; sh ~/gate db\n`;
  const justfile = `[metadata("ci")]\nci: a b quick\n${locked("a")}${locked("b")}quick:\n true\n`;
  await page.goto(`/runs/${await world.start(await world.repo("app", { justfile }))}?view=timeline`);
  await expect(node(page, "ok quick")).toBeVisible();
  await expect.poll(() => world.has("locked")).toBe(true);
  world.open("db");
  await expect(verdict(page)).toHaveText("Passed");
  const critical = page.getByRole("list", { name: "Timeline" }).getByRole("link", { name: "critical path" });
  await expect(critical).toHaveText([/^setup/, /^a/, /^b/]);
  await button(page, "Follow the path").click();
  await expect(critical.first()).toBeFocused();
});
