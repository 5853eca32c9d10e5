// React hooks over the stores. Each subscription lasts as long as its component.
// An input is compared by its JSON, so it need not be memoised. While it is undefined, nothing is subscribed to.

import { useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import type { Client } from "./client.js";
import type { Remote, Store } from "./store.js";
import * as stores from "./store.js";
import type { Input, Item, LinkState, Name, Output, SurfaceTypes } from "./types.js";

/** Any store's current value. */
export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get, store.get);
}

/** The link's state. */
export function useLink<S extends SurfaceTypes>(client: Client<S>): LinkState {
  return useStore(useMemo(() => stores.linkStore(client), [client]));
}

/** True once the server is another build than the one that served this page: offer to reload. */
export function useOutdated<S extends SurfaceTypes>(client: Client<S>): boolean {
  return useStore(useMemo(() => stores.outdatedStore(client), [client]));
}

export function useCell<S extends SurfaceTypes, N extends Name<S["cells"]>>(
  client: Client<S>,
  name: N,
): Remote<S["cells"][N], S["refusal"]> {
  return useStore(useMemo(() => stores.cellStore(client, name), [client, name]));
}

/** A whole collection, by key. Each change gives a new map. */
export function useCollection<S extends SurfaceTypes, N extends Name<S["collections"]>>(
  client: Client<S>,
  name: N,
): Remote<ReadonlyMap<string, S["collections"][N]>, S["refusal"]> {
  return useStore(useMemo(() => stores.collectionStore(client, name), [client, name]));
}

/** One item of a collection. */
export function useItem<S extends SurfaceTypes, N extends Name<S["collections"]>>(
  client: Client<S>,
  name: N,
  key: string | undefined,
): Remote<Item<S["collections"][N]>, S["refusal"]> {
  return useStore(useMemo(() => (key === undefined ? idle : stores.itemStore(client, name, key)), [client, name, key]));
}

/** A stream, folded into a value. `fold` gets undefined with the first frame of each subscription. */
export function useStream<S extends SurfaceTypes, N extends Name<S["streams"]>, T>(
  client: Client<S>,
  name: N,
  input: Input<S["streams"][N]> | undefined,
  fold: (value: T | undefined, frame: Output<S["streams"][N]>) => T,
): Remote<T, S["refusal"]> {
  const current = useStable(input);
  const latestFold = useLatest(fold);
  const store = useMemo(() => {
    if (current === undefined) return idle;
    return stores.streamStore<S, N, T>(client, name, current, (value, frame) => latestFold.current(value, frame));
  }, [client, name, current, latestFold]);
  return useStore(store);
}

/** Calls `handle` for each occurrence. Those that happen while the link is down are missed. */
export function useEvent<S extends SurfaceTypes, N extends Name<S["events"]>>(
  client: Client<S>,
  name: N,
  input: Input<S["events"][N]> | undefined,
  handle: (event: Output<S["events"][N]>) => void,
): void {
  const current = useStable(input);
  const latestHandle = useLatest(handle);
  useEffect(() => {
    if (current === undefined) return undefined;
    const next = (events: Output<S["events"][N]>[]) => {
      for (const event of events) latestHandle.current(event);
    };
    return client.follow(`surface/${name}/get`, current, { next });
  }, [client, name, current, latestHandle]);
}

/** The answer of a procedure that only reads. It is asked again for a new input, on `refresh`, and after a loss. */
export function useQuery<S extends SurfaceTypes, N extends Name<S["procedures"]>>(
  client: Client<S>,
  name: N,
  input: Input<S["procedures"][N]> | undefined,
): Remote<Output<S["procedures"][N]>, S["refusal"]> & { refresh(): void } {
  const current = useStable(input);
  const store = useMemo(
    () => (current === undefined ? idle : stores.queryStore(client, name, current)),
    [client, name, current],
  );
  const remote = useStore<Remote<Output<S["procedures"][N]>, S["refusal"]>>(store);
  return useMemo(() => ({ ...remote, refresh: store.refresh }), [remote, store]);
}

const idle: stores.QueryStore<Remote<never, never>> = {
  get: () => stores.unknown,
  subscribe: () => () => {},
  refresh: () => {},
};

/** The same object for as long as the input has the same JSON. */
function useStable<T>(input: T | undefined): T | undefined {
  const text = JSON.stringify(input) as string | undefined;
  return useMemo(() => (text === undefined ? undefined : JSON.parse(text)), [text]);
}

/** Lets a subscription call the newest function without being opened anew at each render. */
function useLatest<T>(value: T): { current: T } {
  const latest = useRef(value);
  useEffect(() => {
    latest.current = value;
  });
  return latest;
}
