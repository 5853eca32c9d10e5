import { readFileSync } from "node:fs";
import { createEffect, createRoot } from "solid-js";
import { expect, onTestFinished, test } from "vitest";
import { Client, collectionStore, type SurfaceError } from "../src/index.ts";
import { useCell, useCollection } from "../src/solid.ts";
import { type Surface, surfaceVersion } from "./board.gen.ts";
import { serve } from "./serve.ts";

test("the manual's examples work", async () => {
  const { address } = await serve({}, "-token", "secret");
  const url = `http://${address}`;
  const currentToken = async () => "secret";
  const client = new Client<Surface>({ url, version: surfaceVersion, token: currentToken });
  onTestFinished(() => client.close());
  const shown: string[] = [];
  const show = (text: string) => shown.push(text);

  await client.call("cards.upsert", { key: "a", value: { text: "Ship it" } });
  try {
    await client.call("say", { text: "A sentence that is too long" }, AbortSignal.timeout(60_000));
  } catch (thrown) {
    const error = thrown as SurfaceError<Surface["refusal"]>;
    if (error.refusal?._tag === "TooLong") show(`At most ${error.refusal.most} letters`);
  }
  expect(shown).toEqual(["At most 20 letters"]);

  const stop = collectionStore(client, "cards").subscribe(({ value }) => show(`${value?.size} cards`));
  await expect.poll(() => shown.at(-1)).toBe("1 cards");
  stop();

  createRoot((dispose) => {
    onTestFinished(dispose);
    const title = useCell(client, "title");
    const cards = useCollection(client, "cards");
    createEffect(() => show(`${title.value()}: ${cards.value()?.size} cards${cards.stale() ? " (stale)" : ""}`));
  });
  await expect.poll(() => shown.at(-1)).toBe("untitled: 1 cards");
});

test("they are the ones in the manual", () => {
  const read = (path: string) => readFileSync(new URL(path, import.meta.url), "utf8").replace(/^ +/gm, "");
  const examples = read("../../../docs/surface-browser.md").match(/(?<=```ts\n).*?(?=```)/gs) ?? [];
  expect(examples).toHaveLength(5);
  for (const example of examples) expect(read("manual.test.ts") + read("react.test.ts")).toContain(example);
});
