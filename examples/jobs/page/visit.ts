// A member and an operator use the page in a real browser. The Go test runs it: visit.ts CHROMIUM URL MEMBER OPERATOR

import { chromium, expect as impatient, type Page } from "@playwright/test";

const [executablePath, url = "", memberToken = "", operatorToken = ""] = process.argv.slice(2);
const expect = impatient.configure({ timeout: 60_000 });
const browser = await chromium.launch({ executablePath });
const addresses: string[] = [];
const errors: string[] = [];

async function open(): Promise<Page> {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  page.on("request", (request) => addresses.push(request.url()));
  page.on("websocket", (socket) => addresses.push(socket.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  await page.goto(url);
  return page;
}

async function enter(page: Page, label: string, text: string) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press("Enter");
}

try {
  const member = await open();
  await enter(member, "Token", "a guess");
  await expect(member.getByRole("alert")).toContainText("send a valid token");
  await enter(member, "Token", memberToken);
  const operator = await open();
  await enter(operator, "Token", operatorToken);

  await enter(operator, "New job", "Rotate the keys");
  await expect(operator.getByRole("row", { name: "Rotate the keys" })).toBeVisible();
  await enter(member, "New job", "x".repeat(201));
  await expect(member.getByRole("status")).toContainText("title");
  await expect(member.getByLabel("New job")).toHaveValue("x".repeat(201));
  await enter(member, "New job", "Make it <b>bold</b>");
  const own = member.getByRole("row", { name: "Make it <b>bold</b>" });
  await expect(own.getByRole("button")).toHaveText(["Cancel"]);
  await expect(member.getByRole("row")).toHaveCount(2);

  await operator.getByRole("row", { name: "bold" }).getByRole("button", { name: "Finish" }).click();
  await expect(own).toContainText("done");
  await member.reload();
  await expect(own).toContainText("done");

  await fetch(`${url}rpc/user_revoke`, {
    method: "POST",
    headers: { Authorization: `Bearer ${operatorToken}`, "Content-Type": "application/json" },
    body: JSON.stringify({ name: "design" }),
  });
  await expect(member.getByRole("alert")).toContainText("refused");
  await expect(member.getByRole("row")).toHaveCount(0);
  await operator.getByRole("button", { name: "Sign out" }).click();
  await expect(operator.getByLabel("Token")).toBeVisible();

  expect(addresses.filter((address) => address.includes(memberToken))).toEqual([]);
  expect(errors).toEqual([]);
} finally {
  await browser.close();
}
