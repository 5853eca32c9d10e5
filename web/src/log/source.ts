import { createSignal, onCleanup } from "solid-js";
import type { LogInput, LogPage } from "../odu.gen.ts";
import { type CallError, odu } from "../service.ts";
import type { Page } from "./rows.ts";

export type LogSource = ReturnType<typeof createLogSource>;

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Reads one attempt's log for as long as its owner lives, and keeps its size and state current. */
export function createLogSource(key: string) {
  const [state, setState] = createSignal<Pick<LogPage, "size" | "open" | "complete">>();
  const [error, setError] = createSignal<CallError>();
  const abort = new AbortController();
  const { signal } = abort;
  onCleanup(() => abort.abort());

  // A read names its offset and changes nothing, so after a lost link it is simply made again.
  async function read(input: Omit<LogInput, "key">): Promise<Page> {
    for (;;) {
      await odu.live(signal);
      try {
        const page = await odu.call("log.read", { ...input, key, base64: true }, signal);
        // Answers overtake each other, and an older one must not shrink or reopen the log.
        setState((known) => (known && (!known.open || (page.open && page.size <= known.size)) ? known : page));
        return { bytes: fromBase64(page.data ?? ""), offset: page.offset, line: page.line ?? 1 };
      } catch (thrown) {
        if ((thrown as CallError).kind !== "transport") throw thrown;
        await pause(250);
      }
    }
  }

  /** Runs work that reads, and shows why it failed. */
  async function guard(work: () => Promise<void>) {
    try {
      await work();
    } catch (thrown) {
      if (!signal.aborted) setError(thrown as CallError);
    }
  }

  const watch = () =>
    guard(async () => {
      for (let known = state(); known?.open; known = state()) {
        await read({ offset: known.size, limit: 1, waitMs: 60_000 });
        await pause(50);
      }
    });

  const download = (name: string) =>
    guard(async () => {
      const parts: Blob[] = [];
      for (let offset = 0, size = state()?.size ?? 0; offset < size; ) {
        const { bytes } = await read({ offset, limit: Math.min(size - offset, 1 << 20) });
        if (bytes.length === 0) throw new Error("The log ended before its stated size, so nothing was saved.");
        parts.push(new Blob([bytes as Uint8Array<ArrayBuffer>]));
        offset += bytes.length;
      }
      const href = URL.createObjectURL(new Blob(parts, { type: "text/plain" }));
      Object.assign(document.createElement("a"), { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });

  return { key, state, error, read, guard, watch, download };
}

function fromBase64(data: string): Uint8Array {
  const text = atob(data);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}
