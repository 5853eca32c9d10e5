import { createRoot, createSignal } from "solid-js";
import { expect, onTestFinished, test, vi } from "vitest";
import { useCell, useCollection, useEvent, useItem, useLink, useOutdated, useQuery, useStream } from "../src/solid.ts";
import { serve } from "./serve.ts";

const owned = <T>(make: () => T) =>
  createRoot((dispose) => {
    onTestFinished(dispose);
    return make();
  });

test("state is kept and marked stale while the server is away, then replaced", async () => {
  const { client, kill, restart } = await serve();
  const [link, title, cards] = owned(
    () => [useLink(client), useCell(client, "title"), useCollection(client, "cards")] as const,
  );
  const keys = () => [...(cards.value()?.keys() ?? ["unknown"])];
  await client.call("title.set", "Plans");
  for (const key of ["a", "b"]) await client.call("cards.upsert", { key, value: { text: key } });
  await client.call("cards.delete", { key: "a" });
  await expect.poll(() => [link(), title.value(), keys(), cards.stale()]).toEqual(["live", "Plans", ["b"], false]);

  await kill();
  await expect
    .poll(() => [link(), title.value(), keys(), cards.stale()])
    .toEqual(["reconnecting", "Plans", ["b"], true]);
  await restart();
  await expect.poll(() => [link(), title.value(), keys(), cards.stale()]).toEqual(["live", "untitled", [], false]);
});

test("an item is unknown until the server says that it is absent", async () => {
  const { client } = await serve();
  const item = owned(() => useItem(client, "cards", () => "a"));
  expect(item.value()).toBeUndefined();
  await expect.poll(item.value).toEqual({ present: false });
  await client.call("cards.upsert", { key: "a", value: { text: "hi" } });
  await expect.poll(item.value).toEqual({ present: true, value: { text: "hi" } });
});

test("a stream folds anew for each input, and shows a refusal", async () => {
  const { client } = await serve();
  const [input, setInput] = createSignal({ to: 4 });
  const sum = owned(() => useStream(client, "count", input, (total: number | undefined, n) => (total ?? 0) + n));
  await expect.poll(sum.value).toBe(10);
  setInput({ to: 2 });
  expect(sum.value()).toBeUndefined();
  await expect.poll(sum.value).toBe(3);
  setInput({ to: -1 });
  await expect.poll(() => sum.error()?.code).toBe("bad_input");
});

test("a query follows its input, and is asked again when the link returns", async () => {
  const { client, kill, restart } = await serve();
  const heard: string[] = [];
  const [text, setText] = createSignal("one");
  const echo = owned(() => {
    useEvent(
      client,
      "said",
      () => null,
      (card) => heard.push(card.text),
    );
    return useQuery(client, "say", () => ({ text: text() }));
  });
  await expect.poll(echo.value).toEqual({ text: "one" });
  setText("two");
  expect([echo.value(), echo.stale()]).toEqual([{ text: "one" }, true]);
  await expect.poll(() => [echo.value(), heard.at(-1)]).toEqual([{ text: "two" }, "two"]);

  await kill();
  setText("three");
  await restart();
  await expect.poll(() => [echo.value(), echo.stale()]).toEqual([{ text: "three" }, false]);
});

test("another build makes the page outdated", async () => {
  vi.stubGlobal("document", { querySelector: () => ({ content: "first" }) });
  onTestFinished(() => void vi.unstubAllGlobals());
  const { client, kill, restart } = await serve();
  const outdated = owned(() => useOutdated(client));
  await client.live();
  await client.request("surface/system/identity", {});
  expect(outdated()).toBe(false);
  await kill();
  await restart("-build", "second");
  await expect.poll(outdated).toBe(true);
});
