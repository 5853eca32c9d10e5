// The page's one connection, and what every route derives from it.

import { Client, type SurfaceError } from "@odu-ci/surface-client";
import { useCollection, useLink, useQuery } from "@odu-ci/surface-client/solid";
import { type Accessor, createComputed, createMemo, createRoot, createSignal, on } from "solid-js";
import { type ListInput, type Surface, surfaceVersion } from "./odu.gen.ts";

export type CallError = SurfaceError<Surface["refusal"]>;

export const odu = new Client<Surface>({ version: surfaceVersion });
export const link = createRoot(() => useLink(odu));
export const online = () => link() === "live";

const [now, setNow] = createSignal(Date.now());
// The clock stops with the link, so that a stale page does not look alive.
setInterval(() => online() && !document.hidden && setNow(Date.now()), 1000);

export { now };

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Makes a call that changes nothing. If the link is down or drops, it calls again when the link is back. */
export async function whenLive<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (;;) {
    await odu.live(signal);
    try {
      return await call();
    } catch (thrown) {
      if ((thrown as CallError).kind !== "transport") throw thrown;
      await pause(250);
    }
  }
}

/** A page of run_list, kept live: rows change in place, and the page is asked for again when a run comes, goes or ends. */
export function useListing(input: Accessor<ListInput | undefined>) {
  const recent = useCollection(odu, "runs");
  const membership = createMemo(() =>
    [...(recent.value()?.values() ?? [])]
      .map((row) => row.runId + row.state + row.outcome + !row.unresolvedFailures)
      .join(),
  );
  const listing = useQuery(odu, "run.list", () => {
    membership();
    return recent.value() || recent.error() ? input() : undefined;
  });
  const rows = createMemo(() => listing.value()?.rows.map((row) => recent.value()?.get(row.runId) ?? row));
  // The last answer stays until the next one comes, so this notes which input it was for.
  const [answered, setAnswered] = createSignal<string>();
  createComputed(on(listing.value, () => setAnswered(JSON.stringify(input()))));
  const current = () => !!listing.value() && answered() === JSON.stringify(input());
  return { ...listing, rows, current };
}

/**
 * Guards a control that changes something. One request is in flight at a time.
 * When the link drops under one, pressing again repeats its request id, so the
 * service answers with the first receipt and nothing happens twice.
 */
export function useRequests() {
  const [busy, setBusy] = createSignal(false);
  const [error, setError] = createSignal<CallError>();
  const unanswered = new Map<string, string>();

  async function send<T>(intent: unknown, call: (requestId: string) => Promise<T>): Promise<T | undefined> {
    if (busy()) return undefined;
    const key = JSON.stringify(intent);
    const requestId = unanswered.get(key) ?? `web-${randomHex(12)}`;
    unanswered.delete(key);
    setBusy(true);
    setError(undefined);
    try {
      return await call(requestId);
    } catch (thrown) {
      const failure = thrown as CallError;
      if (failure.kind === "transport") unanswered.set(key, requestId);
      setError(failure);
      return undefined;
    } finally {
      setBusy(false);
    }
  }
  return { send, busy, error, dismiss: () => setError(undefined), ready: () => online() && !busy() };
}

export type Requests = ReturnType<typeof useRequests>;

export function randomHex(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (b) => b.toString(16).padStart(2, "0")).join("");
}
