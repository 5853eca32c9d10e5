import { createSignal, onCleanup } from "solid-js";
import type { LogInput, LogPage } from "../odu.gen.ts";
import { type CallError, odu, pause, whenLive } from "../service.ts";
import type { Page } from "./rows.ts";

export type LogSource = ReturnType<typeof createLogSource>;

/** Reads one attempt's log for as long as its owner lives, and keeps its size and state current. */
export function createLogSource(key: string) {
  const [state, setState] = createSignal<Pick<LogPage, "size" | "open" | "complete">>();
  const [error, setError] = createSignal<CallError>();
  const abort = new AbortController();
  const { signal } = abort;
  onCleanup(() => abort.abort());

  async function read(input: Omit<LogInput, "key">): Promise<Page> {
    const page = await whenLive(() => odu.call("log.read", { ...input, key, base64: true }, signal), signal);
    // Answers overtake each other, and an older one must not shrink or reopen the log.
    setState((known) => (known && (!known.open || (page.open && page.size <= known.size)) ? known : page));
    return { bytes: fromBase64(page.data ?? ""), offset: page.offset, line: page.line ?? 1 };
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

  return { key, state, error, read, guard, watch };
}

function fromBase64(data: string): Uint8Array {
  const text = atob(data);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}
