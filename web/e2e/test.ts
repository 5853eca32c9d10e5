import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { World } from "./world.ts";

export { expect };

/** Each test has a running service of its own. A script error or a breach of the content security policy fails it. */
export const test = base.extend<{ world: World }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  world: async ({}, use) => {
    const world = await World.create(process.env.ODU_TEST_BIN as string);
    await world.odu("web");
    await use(world);
    await world.close();
  },
  baseURL: ({ world }, use) => use(world.origin),
  page: async ({ page }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(String(error.stack)));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("WebSocket connection")) errors.push(message.text());
    });
    await use(page);
    expect(errors).toEqual([]);
  },
});

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const verdict = (page: Page) => page.getByRole("heading", { level: 1 }).getByRole("status");
export const log = (page: Page) => page.getByRole("log");
export const runIdOf = (page: Page) => new URL(page.url()).pathname.split("/").at(-1) as string;

/** A node in the list, by its status and name, as in "failed unit". */
export const node = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Nodes" }).getByRole("link", { name });

/** Moves the focus to a control with the Tab key alone. */
export async function tabTo(target: Locator) {
  await expect(target).toBeVisible();
  const focused = () => target.evaluate((element) => element === document.activeElement);
  for (let i = 0; i < 40 && !(await focused()); i++) await target.page().keyboard.press("Tab");
  await expect(target).toBeFocused();
}

/** Uses a control as someone without a mouse does. */
export async function byKeyboard(target: Locator, key = "Enter") {
  await tabTo(target);
  await target.page().keyboard.press(key);
}
