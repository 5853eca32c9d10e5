import { expect, onTestFinished, test } from "vitest";
import { cellStore, collectionStore, queryStore } from "../src/index.ts";
import { serve } from "./serve.ts";

test("a change leaves the earlier value as it was, and shares what did not change", async () => {
  const { client } = await serve();
  const cards = collectionStore(client, "cards");
  onTestFinished(cards.subscribe(() => {}));
  await client.call("cards.upsert", { key: "a", value: { text: "one" } });
  await expect.poll(() => cards.get().value?.size).toBe(1);
  const before = cards.get();
  expect(cards.get()).toBe(before);

  await client.call("cards.upsert", { key: "b", value: { text: "two" } });
  await expect.poll(() => cards.get().value?.size).toBe(2);
  expect(before.value?.size).toBe(1);
  expect(cards.get().value?.get("a")).toBe(before.value?.get("a"));
});

test("a store follows the server only while it has a listener", async () => {
  const { client } = await serve();
  const title = cellStore(client, "title");
  const listen = () => title.subscribe(() => {});
  const [first, second] = [listen(), listen()];
  first();
  first();
  await expect.poll(title.get).toEqual({ value: "untitled", stale: false });
  second();
  await client.call("title.set", "Plans");
  await client.call("say", { text: "" });
  expect(title.get()).toEqual({ value: "untitled", stale: true });
  onTestFinished(listen());
  await expect.poll(title.get).toEqual({ value: "Plans", stale: false });
});

test("a query is stale while it is asked again", async () => {
  const { client } = await serve();
  const echo = queryStore(client, "say", { text: "hi" });
  onTestFinished(echo.subscribe(() => {}));
  await expect.poll(echo.get).toEqual({ value: { text: "hi" }, stale: false });
  echo.refresh();
  expect(echo.get()).toEqual({ value: { text: "hi" }, stale: true });
  await expect.poll(() => echo.get().stale).toBe(false);
});
