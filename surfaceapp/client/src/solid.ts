// Solid hooks over the stores. Each subscription lasts as long as its owner.

import { type Accessor, batch, createComputed, createMemo, createSignal, onCleanup, untrack } from "solid-js";
import type { Client } from "./client.js";
import type { SurfaceError } from "./errors.js";
import * as stores from "./store.js";
import type { Input, Item, LinkState, Name, Output, SurfaceTypes } from "./types.js";

/** A value that the server keeps up to date. */
export interface Remote<T, Refusal> {
  /** The latest value; undefined until there is one. It stays through a lost link. */
  value: Accessor<T | undefined>;
  /** Why it ended, when it was refused or broke. */
  error: Accessor<SurfaceError<Refusal> | undefined>;
  /** The value may be out of date: a fresh one is awaited. */
  stale: Accessor<boolean>;
}

/** Any store, as a signal. */
export function useStore<T>(store: stores.Store<T>): Accessor<T> {
  const [value, setValue] = createSignal(store.get());
  onCleanup(store.subscribe((next) => setValue(() => next)));
  return value;
}

/** The link's state. */
export function useLink<S extends SurfaceTypes>(client: Client<S>): Accessor<LinkState> {
  return useStore(stores.linkStore(client));
}

/** True once the server is another build than the one that served this page: offer to reload. */
export function useOutdated<S extends SurfaceTypes>(client: Client<S>): Accessor<boolean> {
  return useStore(stores.outdatedStore(client));
}

export function useCell<S extends SurfaceTypes, N extends Name<S["cells"]>>(
  client: Client<S>,
  name: N,
): Remote<S["cells"][N], S["refusal"]> {
  return follow(noInput, () => stores.cellStore(client, name));
}

/** A whole collection, by key. */
export function useCollection<S extends SurfaceTypes, N extends Name<S["collections"]>>(
  client: Client<S>,
  name: N,
): Remote<ReadonlyMap<string, S["collections"][N]>, S["refusal"]> {
  return follow(noInput, () => stores.collectionStore(client, name));
}

/** One item of a collection. No subscription is held while `key` is undefined. */
export function useItem<S extends SurfaceTypes, N extends Name<S["collections"]>>(
  client: Client<S>,
  name: N,
  key: Accessor<string | undefined>,
): Remote<Item<S["collections"][N]>, S["refusal"]> {
  return follow(key, (current) => stores.itemStore(client, name, current));
}

/** A stream, folded into a value. `fold` gets undefined with the first frame of each subscription. */
export function useStream<S extends SurfaceTypes, N extends Name<S["streams"]>, T>(
  client: Client<S>,
  name: N,
  input: Accessor<Input<S["streams"][N]> | undefined>,
  fold: (value: T | undefined, frame: Output<S["streams"][N]>) => T,
): Remote<T, S["refusal"]> {
  return follow(input, (current) => stores.streamStore(client, name, current, fold, batch));
}

/** Calls `handle` for each occurrence. Those that happen while the link is down are missed. */
export function useEvent<S extends SurfaceTypes, N extends Name<S["events"]>>(
  client: Client<S>,
  name: N,
  input: Accessor<Input<S["events"][N]> | undefined>,
  handle: (event: Output<S["events"][N]>) => void,
): void {
  const next = (events: Output<S["events"][N]>[]) =>
    batch(() => {
      for (const event of events) handle(event);
    });
  forEachInput(input, (current) => {
    if (current !== undefined) onCleanup(client.follow(`surface/${name}/get`, current, { next }));
  });
}

/**
 * The answer of a procedure that only reads. It is asked again when anything
 * that `input` reads changes, and when the link returns. Until the new answer
 * comes, the old one is kept and marked stale.
 */
export function useQuery<S extends SurfaceTypes, N extends Name<S["procedures"]>>(
  client: Client<S>,
  name: N,
  input: Accessor<Input<S["procedures"][N]> | undefined>,
): Remote<Output<S["procedures"][N]>, S["refusal"]> {
  const [remote, show] = createRemote<Output<S["procedures"][N]>, S["refusal"]>();
  createComputed(() => {
    const current = input();
    if (current === undefined) show(stores.unknown);
    else onCleanup(stores.queryStore(client, name, current).subscribe(show));
  });
  return remote;
}

const noInput = () => null;

function createRemote<T, Refusal>() {
  // A fold may change its value in place.
  const [value, setValue] = createSignal<T | undefined>(undefined, { equals: false });
  const [error, setError] = createSignal<SurfaceError<Refusal>>();
  const [stale, setStale] = createSignal(false);
  const show = (next: stores.Remote<T, Refusal>) =>
    batch(() => {
      setStale(next.stale);
      if (next.stale) return; // what is shown stays until the fresh value comes
      setValue(() => next.value);
      setError(next.error);
    });
  const remote: Remote<T, Refusal> = { value, error, stale };
  return [remote, show] as const;
}

/** Runs `use` for the input, and again when it changes. An equal input is no change. */
function forEachInput<In>(input: Accessor<In | undefined>, use: (input: In | undefined) => void): void {
  const encoded = createMemo(() => JSON.stringify(input()) as string | undefined);
  createComputed(() => {
    const text = encoded();
    untrack(() => use(text === undefined ? undefined : JSON.parse(text)));
  });
}

function follow<In, T, Refusal>(
  input: Accessor<In | undefined>,
  open: (input: In) => stores.Store<stores.Remote<T, Refusal>>,
): Remote<T, Refusal> {
  const [remote, show] = createRemote<T, Refusal>();
  forEachInput(input, (current) => {
    if (current === undefined) show(stores.unknown);
    else onCleanup(open(current).subscribe(show));
  });
  return remote;
}
