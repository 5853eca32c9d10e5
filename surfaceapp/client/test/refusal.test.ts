import { expect, onTestFinished, test } from "vitest";
import { cellStore, type LinkState } from "../src/index.ts";
import { serve } from "./serve.ts";

test("a refused token is a state of its own, until a redial is admitted", async () => {
  let token: string | undefined;
  const { client } = await serve({ token: () => token }, "-token", "sésame/+=");
  const states: LinkState[] = [];
  client.onState((state) => states.push(state));
  const title = cellStore(client, "title");
  onTestFinished(title.subscribe(() => {}));

  const refusal = { kind: "refused", code: "unauthenticated", message: "unknown token" };
  await expect(client.call("say", { text: "" })).rejects.toMatchObject(refusal);
  await expect(client.live()).rejects.toMatchObject(refusal);
  expect(title.get().error).toMatchObject(refusal);

  token = "sésame/+=";
  client.redial();
  await expect.poll(title.get).toEqual({ value: "untitled", stale: false });
  expect(states).toEqual(["unauthenticated", "connecting", "live"]);
});

test("a revoked token is replaced if it can be, and otherwise takes the values with it", async () => {
  let token = "first";
  const { client } = await serve({ token: async () => token }, "-token", "first");
  const title = cellStore(client, "title");
  onTestFinished(title.subscribe(() => {}));
  // The link may end before the answer comes.
  const admitOnly = (next: string) => client.call("revoke", next).catch(() => {});
  await expect.poll(() => title.get().value).toBe("untitled");

  token = "second";
  const lost = new Promise((resolve) => client.onState(resolve));
  await admitOnly("second");
  expect(await lost).toBe("reconnecting");
  await client.live();
  await client.call("title.set", "Plans");
  await expect.poll(title.get).toEqual({ value: "Plans", stale: false });

  await admitOnly("third");
  await expect.poll(() => client.state).toBe("unauthenticated");
  expect(title.get()).toMatchObject({ value: undefined, error: { code: "unauthenticated" } });
});

test("a store that had no listener when the token was refused keeps nothing for the next user", async () => {
  let token = "first";
  const { client } = await serve({ token: () => token }, "-token", "first");
  const title = cellStore(client, "title");
  const stop = title.subscribe(() => {});
  await expect.poll(() => title.get().value).toBe("untitled");
  stop();

  await client.call("revoke", "second").catch(() => {});
  await expect.poll(() => client.state).toBe("unauthenticated");
  token = "second";
  client.redial();
  await client.live();
  const shown: unknown[] = [];
  onTestFinished(title.subscribe(({ value }) => shown.push(value)));
  await expect.poll(() => shown).toEqual([undefined, "untitled"]);
});

test("a store drops its value when a new token may not read the member", async () => {
  let token = "first";
  const { client } = await serve({ token: () => token }, "-token", "first");
  const title = cellStore(client, "title");
  onTestFinished(title.subscribe(() => {}));
  await expect.poll(() => title.get().value).toBe("untitled");

  token = "guest";
  await client.call("revoke", "guest").catch(() => {});
  await expect.poll(title.get).toMatchObject({ value: undefined, error: { code: "unknown_member" } });
});

test("a client of another major version is refused when it connects", async () => {
  const newer = await serve({ version: "1.7" });
  await newer.client.live();
  const { client } = await serve({ version: "2.0" });
  await expect(client.call("say", { text: "" })).rejects.toMatchObject({ code: "incompatible_version" });
  expect(client.state).toBe("incompatible");
});
