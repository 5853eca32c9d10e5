import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Page } from "@playwright/test";
import { inspect } from "./inspect.ts";
import { button, expect, test } from "./test.ts";

const editor = (page: Page) => page.getByRole("textbox", { name: "Script" });
const entry = (page: Page, offset: number) => page.getByRole("article", { name: `Entry ${offset}`, exact: true });
const output = (page: Page, offset: number) => entry(page, offset).locator(".output").last();

// The editor is emptied once the service has taken its script.
const expectEmpty = (page: Page) => expect(page.locator(".cm-placeholder")).toBeVisible();

async function run(page: Page, code: string) {
  await expectEmpty(page);
  await editor(page).fill(code);
  await page.keyboard.press("ControlOrMeta+Enter");
}

test("a console is durable, and shared by two tabs and an agent", async ({ page, context, world }) => {
  await page.goto("/repl");
  await expect(editor(page)).toBeFocused();
  const visited = page.url();
  await button(page, "New").click();
  await expect(page).not.toHaveURL(visited);
  await expect(page.getByText("Ask about your runs")).toBeVisible();
  expect((await world.call("script_list", {})).total).toBe(0);
  expect(world.has("state/console")).toBe(false);

  await run(page, "({ runs: (await odu.run_list({})).total + 20 })");
  await expect(output(page, 1)).toHaveText('{ "runs": 20 }');
  await run(page, "results[0].data.runs + 1");
  await expect(output(page, 2)).toHaveText("21");
  await run(page, "await odu.run_lst({})");
  await expect(output(page, 3)).toContainText(/Type error: nothing ran.*run_lst/);
  await page.reload();
  await expect(page.getByRole("article")).toHaveText([/"runs": 20/, /21$/, /Type error/]);
  await inspect(page, "console");

  const other = await context.newPage();
  await other.goto("/repl");
  await expect(other).toHaveURL(page.url());
  await run(other, "results.byOffset(2).data * 2");
  await expect(output(page, 4)).toHaveText("42");

  const agent = new Client({ name: "agent", version: "1" });
  await agent.connect(new StreamableHTTPClientTransport(new URL("/mcp", world.origin)));
  const input = { session: page.url().split("/").at(-1), requestId: "agent-1", code: "results[0].data + 1" };
  expect((await agent.callTool({ name: "script_run", arguments: input })).structuredContent).toMatchObject({
    data: 43,
  });
  await agent.close();
  for (const tab of [page, other]) await expect(output(tab, 5)).toHaveText("43");
  expect((await world.call("script_list", {})).total).toBe(1);
});

test("the editor completes, examples run, and a script can be cancelled", async ({ page, world }) => {
  const runId = await world.start(await world.repo("app", { justfile: "ci:\n sh ~/gate end\n" }));
  await page.goto("/repl");
  await page.locator(".examples").getByRole("button").first().click();
  await button(page, "Run").click();
  await expect(entry(page, 1).getByRole("img", { name: "succeeded" })).toBeVisible();

  await expectEmpty(page);
  await editor(page).pressSequentially("odu.run_wa");
  await page.getByRole("option", { name: "run_wait" }).click();
  await expect(editor(page)).toHaveText("odu.run_wait");
  await editor(page).fill(`await odu.run_wait({ runId: "${runId}", deadlineMs: 200000 })`);
  await button(page, "Run").click();
  await button(page, "Cancel").click();
  await expect(output(page, 2)).toHaveText("Cancelled.");

  await run(page, '"x".repeat(20_000) + "END"');
  await page.getByRole("button", { name: "Show the result" }).click();
  await expect(output(page, 3)).toContainText("xEND");
});

test("a draft stays, other consoles are listed, and an error's line is marked", async ({ page, world }) => {
  await page.goto("/repl");
  await editor(page).pressSequentially("const total: any = null; total");
  await expect(page.getByRole("option", { name: "total", exact: true })).toBeVisible();
  await page.keyboard.press("Enter");
  await editor(page).pressSequentially("const { a } = total");
  const own = page.url();
  await world.odu("repl", "--session", "elsewhere", "-e", "1");
  await page.goto("/");
  await page.getByRole("link", { name: "Console" }).click();
  await expect(page).toHaveURL(own);
  await button(page, "Run").click();
  await expect(entry(page, 1).locator(".faulty")).toHaveText("const { a } = total");
  await inspect(page, "thrown");

  await page.getByRole("combobox", { name: "Consoles" }).selectOption("elsewhere");
  await expect(output(page, 1)).toHaveText("1");
  await page.goto("/repl/Not%20Valid");
  await expect(page.getByText("No console has this name")).toBeVisible();
});

test("output shows as it comes, and outlives the service", async ({ page, world }) => {
  const runId = await world.start(await world.repo("app", { justfile: "ci:\n sh ~/gate end\n" }));
  await page.goto("/repl");
  await run(page, `console.log("so", "far"); await odu.run_wait({ runId: "${runId}", deadlineMs: 200000 })`);
  await expect(entry(page, 1)).toContainText("so far");
  await run(page, "results.length");
  await expect(entry(page, 2)).toContainText("#1 is still running");
  await world.killService();
  await world.odu("web");
  await expect(entry(page, 1)).toContainText(/so far.*The service ended/);

  world.open("end");
  await page.getByRole("button", { name: "wait for the verdict" }).click();
  await button(page, "Run").click();
  await expect(output(page, 3)).toContainText('"outcome": "passed"');
});

test("entries before the newest hundred can be reached", async ({ page, world }) => {
  for (let i = 1; i <= 101; i++) await world.call("script_run", { session: "long", code: `${i}`, requestId: `r${i}` });
  await page.goto("/repl/long");
  await button(page, "Show earlier entries").click();
  await expect(output(page, 1)).toHaveText("1");
  await expect(button(page, "Show earlier entries")).toBeHidden();
});
