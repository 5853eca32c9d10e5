import { execFileSync } from "node:child_process";
import { expect, inject, test } from "vitest";
import type { Client } from "../src/index.ts";
import type { Surface } from "./board.gen.ts";
import { serve } from "./serve.ts";

function watchHeld(client: Client<Surface>): number[] {
  const seen: number[] = [];
  client.subscribe("held", "get", null, { next: (frames) => seen.push(...frames) });
  return seen;
}

test("the generated types are current", async () => {
  await expect(execFileSync(inject("server"), ["-types"], { encoding: "utf8" })).toMatchFileSnapshot("board.gen.ts");
});

test("a call made before the first dial ends is answered", async () => {
  const { client } = await serve();
  expect(client.state).toBe("connecting");
  expect(await client.call("say", { text: "héllo\n🙂" })).toEqual({ text: "héllo\n🙂" });
});

test("refusals, bad input and faults are told apart", async () => {
  const { client } = await serve();
  await expect(client.call("say", { text: "x".repeat(21) })).rejects.toMatchObject({
    kind: "refused",
    message: "say less",
    refusal: { _tag: "TooLong", most: 20 },
  });
  // @ts-expect-error the generated types know the fields too
  await expect(client.call("say", { txet: "" })).rejects.toMatchObject({ kind: "refused", code: "bad_input" });
  await expect(client.request("surface/secret", null)).rejects.toMatchObject({ code: "unknown_member" });
  await expect(client.call("crash", null)).rejects.toMatchObject({
    kind: "fault",
    message: expect.not.stringContaining("private"),
  });
});

test("aborting a call ends its handler", async () => {
  const { client } = await serve();
  const held = watchHeld(client);
  const abort = new AbortController();
  const call = client.call("hold", null, abort.signal);
  await expect.poll(() => held.at(-1)).toBe(1);
  abort.abort(new Error("enough"));
  await expect(call).rejects.toThrow("enough");
  await expect.poll(() => held.at(-1)).toBe(0);
});

test("a lost link fails calls and never repeats them, and reopens subscriptions", async () => {
  const { client, kill, restart } = await serve();
  const held = watchHeld(client);
  const call = client.call("hold", null).catch((error) => error);
  await expect.poll(() => held.at(-1)).toBe(1);
  await kill();
  expect(await call).toMatchObject({ kind: "transport" });
  await expect(client.call("say", { text: "" })).rejects.toThrow("Nothing was sent");

  held.length = 0;
  await restart();
  await expect.poll(() => held).not.toEqual([]);
  await client.call("say", { text: "" });
  expect(held).toEqual([0]);
});

test("a long stream arrives whole and in order, and ends", async () => {
  const { client } = await serve();
  const seen: number[] = [];
  const next = (frames: number[]) => frames.map((n) => seen.push(n));
  expect(await new Promise((end) => client.subscribe("count", "get", { to: 100_000 }, { next, end }))).toBeUndefined();
  expect(seen.length).toBe(100_000);
  expect(seen.every((n, i) => n === i + 1)).toBe(true);
});

test("a subscription is typed by its member and verb", async () => {
  const { client } = await serve();
  const keys = await new Promise<string[][]>((next) => client.subscribe("cards", "keys", null, { next }));
  expect(keys).toEqual([[]]);
  const refusals = await Promise.all([
    // @ts-expect-error there is no such member
    new Promise((end) => client.subscribe("titel", "get", null, { next() {}, end })),
    // @ts-expect-error a cell has no keys
    new Promise((end) => client.subscribe("title", "keys", null, { next() {}, end })),
    // @ts-expect-error the input has no such field
    new Promise((end) => client.subscribe("count", "get", { too: 1 }, { next() {}, end })),
  ]);
  expect(refusals).toMatchObject([{ code: "unknown_member" }, { code: "unknown_member" }, { code: "bad_input" }]);
});

test("closing ends subscriptions, also while the link is down", async () => {
  const { client, kill } = await serve();
  await client.live();
  const ended = new Promise((end) => client.subscribe("title", "get", null, { next() {}, end }));
  await kill();
  await expect.poll(() => client.state).toBe("reconnecting");
  client.close();
  expect(client.state).toBe("closed");
  expect(await ended).toMatchObject({ kind: "transport" });
  await expect(client.live()).rejects.toThrow("closed");
});
