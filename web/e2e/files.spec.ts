import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "./inspect.ts";
import { button, byKeyboard, expect, test, verdict } from "./test.ts";

const script = '<script>localStorage.setItem("ran", "yes")</script>';

test("edits, changes and artifacts are shown, and no artifact runs anything", async ({ page, world }) => {
  const checkout = await world.repo("app", {
    justfile: '[metadata("odu:artifact=out")]\nci:\n cp -r made out; echo tidy > code.txt\n',
    ".gitignore": "out\n",
    "code.txt": "messy\n",
    "made/page.html": script,
    "made/logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="60" height="40">${script}<circle r="30"/></svg>`,
  });
  world.write(checkout, { "notes.txt": "<b>mine</b>\n" });
  await page.goto(`/runs/${await world.finish(checkout, { noStrict: true })}?view=files`);
  const changes = page.getByRole("region", { name: "What the recipes changed" });
  await expect(changes.locator(".removed, .added")).toHaveText(["-messy", "+tidy"]);
  await expect(page.getByRole("region", { name: "uncommitted edits" }).locator(".added")).toHaveText("+<b>mine</b>");
  const image = page.getByRole("img", { name: "logo.svg" });
  await expect(image).toHaveJSProperty("naturalWidth", 60);
  await inspect(page, "files");

  // Even when its address is opened by itself, as an image or not, a file is only saved.
  const html = await page.getByRole("link", { name: "out/page.html" }).getAttribute("href");
  for (const href of [await image.getAttribute("src"), html, `${html}?as=svg`, `${html}?as=html`]) {
    const download = page.waitForEvent("download");
    await page.evaluate((address) => location.assign(address as string), href);
    expect(readFileSync(await (await download).path(), "utf8")).toContain(script);
  }
  expect(await page.evaluate(() => localStorage.getItem("ran"))).toBeNull();

  await byKeyboard(button(page, "Apply to the checkout"));
  await expect(page.getByText("Changed 1 file")).toBeVisible();
  expect(readFileSync(join(checkout, "code.txt"), "utf8")).toBe("tidy\n");
});

test("a run shows what was reused and whose failure it is, and its pipeline has a page", async ({ page, world }) => {
  const justfile = `[metadata("ci", "odu:cache")]\nci: docs unit\ndocs:\n cat doc\nunit *flags:\n echo {{flags}}; sh t\n`;
  const checkout = await world.repo("app", { justfile, doc: "", t: "true" });
  await world.finish(checkout);
  world.write(checkout, { t: "false" });
  await world.commit(checkout, "Break it");
  await page.goto(`/runs/${await world.finish(checkout)}`);
  await expect(page.getByRole("region", { name: "Cause" })).toContainText(/New It did not fail.*Changed since: t\b/);
  await expect(page.getByText("Why it ran:")).toBeVisible();
  await inspect(page, "history");
  await page.keyboard.press("k");
  await expect(page.getByText(/Reused from run \w{7}#1/)).toBeVisible();

  await byKeyboard(page.getByRole("link", { name: "ci over time" }));
  await byKeyboard(button(page, "Most failures"));
  const recipes = page.getByRole("list", { name: "Recipes" }).getByRole("listitem");
  await expect(recipes).toHaveText([/^unit.*1 of 2 failed/, /^docs.*no failures/]);
  await inspect(page, "pipeline");

  await byKeyboard(page.getByRole("main").getByRole("link", { name: "New run" }));
  await byKeyboard(page.getByRole("checkbox", { name: "unit" }), "Space");
  await page.getByLabel("Arguments").fill("-v\nonly-this");
  await byKeyboard(page.getByText("More options"));
  await byKeyboard(page.getByRole("checkbox", { name: "Run everything" }), "Space");
  await byKeyboard(button(page, "Start run"));
  await expect(verdict(page)).toHaveText("Failed");
  await expect(page.getByRole("log")).toContainText("-v only-this");
});
