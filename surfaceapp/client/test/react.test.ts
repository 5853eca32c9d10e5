import { Window } from "happy-dom";
import { createElement, type FunctionComponent, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Client } from "../src/index.ts";
import { useCell, useCollection, useEvent, useItem, useLink, useQuery, useStream } from "../src/react.ts";
import type { Surface } from "./board.gen.ts";
import { serve } from "./serve.ts";

// Only the window is simulated. The WebSocket stays Node's own.
const window = new Window();
vi.stubGlobal("window", window);

function mount() {
  const container = window.document.createElement("div");
  const root = createRoot(container as unknown as Element);
  onTestFinished(() => root.unmount());
  const render = <P extends object>(component: FunctionComponent<P>, props?: P) =>
    root.render(createElement(StrictMode, null, createElement(component, props)));
  return { render, text: () => container.textContent };
}

function Heading({ client }: { client: Client<Surface> }) {
  const title = useCell(client, "title");
  const cards = useCollection(client, "cards");
  return `${title.value}: ${cards.value?.size} cards${cards.stale ? " (stale)" : ""}`;
}

test("a component shows live state, and marks it stale while the server is away", async () => {
  const { client, kill, restart } = await serve();
  const { render, text } = mount();
  render(() => [useLink(client), " ", createElement(Heading, { client, key: "heading" })]);
  await client.call("cards.upsert", { key: "a", value: { text: "one" } });
  await expect.poll(text).toBe("live untitled: 1 cards");
  await kill();
  await expect.poll(text).toBe("reconnecting untitled: 1 cards (stale)");
  await restart();
  await expect.poll(text).toBe("live untitled: 0 cards");
});

type PanelProps = { client: Client<Surface>; heard: string[]; to: number; card?: string; mark: string };

function Panel({ client, heard, to, card, mark }: PanelProps) {
  useEvent(client, "said", null, (said) => heard.push(mark + said.text));
  const sum = useStream(client, "count", { to }, (total: number | undefined, n) => (total ?? 0) + n);
  const item = useItem(client, "cards", card);
  const echo = useQuery(client, "say", { text: `to ${to}` });
  return `${mark}${sum.value} ${item.value?.present} ${echo.value?.text}`;
}

test("inputs and functions written in place subscribe only when an input's content changes", async () => {
  const { client } = await serve();
  const follow = vi.spyOn(client, "follow");
  const heard: string[] = [];
  const { render, text } = mount();
  render(Panel, { client, heard, to: 4, mark: "-" });
  await expect.poll(text).toBe("-10 undefined to 4");

  follow.mockClear();
  render(Panel, { client, heard, to: 4, mark: "+" });
  await expect.poll(text).toBe("+10 undefined to 4");
  expect(follow).not.toHaveBeenCalled();

  render(Panel, { client, heard, to: 2, card: "a", mark: "+" });
  await expect.poll(() => [text(), heard.at(-1)]).toEqual(["+3 false to 2", "+to 2"]);
});
