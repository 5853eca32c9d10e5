// Live values for any framework, or none. The React and Solid hooks are thin layers over these.

import type { Client } from "./client.js";
import type { SurfaceError } from "./errors.js";
import type { Delta, Input, Item, LinkState, Name, Output, SurfaceTypes } from "./types.js";

/** A value that changes. It uses the link only while it has a listener. Svelte takes it as a store. */
export interface Store<T> {
  /** The latest value. It is the same object until the next change. */
  get(): T;
  /** Calls `listener` now and after each change. It returns the function that stops this. */
  subscribe(listener: (value: T) => void): () => void;
}

/** What is known of a value that the server keeps up to date. */
export interface Remote<T, Refusal = unknown> {
  /** Undefined until the server has spoken. It stays through a lost link, but not when the client is refused. */
  readonly value: T | undefined;
  /** Why it ended, when it was refused or broke. */
  readonly error: SurfaceError<Refusal> | undefined;
  /** The value may be out of date: a fresh one is awaited. */
  readonly stale: boolean;
}

export const unknown: Remote<never, never> = { value: undefined, error: undefined, stale: false };

type Start<T> = (set: (value: T) => void, get: () => T) => () => void;

/**
 * `start` runs for the first listener, and the function that it returns after the last one.
 * A store without a listener hears of no refusal, so it compares `refusals` to know when to forget its value.
 */
function createStore<T>(initial: T, start: Start<T>, refusals = () => 0): Store<T> {
  const listeners = new Set<(value: T) => void>();
  let current = initial;
  let stop: (() => void) | undefined;
  let refusalsWhenStopped: number | undefined;
  const get = () => {
    if (refusalsWhenStopped !== undefined && refusalsWhenStopped !== refusals()) current = initial;
    return current;
  };
  const set = (value: T) => {
    if (value === current) return;
    current = value;
    for (const listener of [...listeners]) {
      if (listeners.has(listener)) listener(current);
    }
  };
  const subscribe = (listener: (value: T) => void) => {
    const own = (value: T) => listener(value); // one function may listen twice
    current = get();
    refusalsWhenStopped = undefined;
    stop ??= start(set, get);
    listeners.add(own);
    own(current);
    return () => {
      if (!listeners.delete(own) || listeners.size > 0) return;
      stop?.();
      stop = undefined;
      refusalsWhenStopped = refusals();
    };
  };
  return { get, subscribe };
}

/** A store of what the server has said. It forgets that after a refusal, since another user may come next. */
function remoteStore<S extends SurfaceTypes, T>(
  client: Client<S>,
  start: Start<Remote<T, S["refusal"]>>,
): Store<Remote<T, S["refusal"]>> {
  return createStore(unknown, start, () => client.refusals);
}

/** Runs the folding of a batch of frames together with its listeners, as Solid's `batch` does. */
export type Batch = (run: () => void) => void;

/** One subscription, whose frames are folded into a value. The fold starts from undefined with each snapshot. */
function followStore<S extends SurfaceTypes, Frame, T>(
  client: Client<S>,
  tag: string,
  input: unknown,
  fold: (value: T | undefined, frames: Frame[]) => T | undefined,
  batch: Batch = (run) => run(),
): Store<Remote<T, S["refusal"]>> {
  return remoteStore<S, T>(client, (set, get) => {
    let folded: T | undefined;
    const stop = client.follow<Frame>(tag, input, {
      opened: () => {
        folded = undefined;
        if (get().error) set({ ...get(), error: undefined });
      },
      next: (frames) =>
        batch(() => {
          folded = fold(folded, frames);
          set({ value: folded, error: undefined, stale: false });
        }),
      lost: () => set({ ...get(), stale: true }),
      // The next token may be another user's.
      refused: (error) => set({ value: undefined, error, stale: false }),
      end: (error) => {
        // After a new token the member may be outside the caller's exposure.
        const value = error?.code === "unknown_member" ? undefined : get().value;
        set({ value, error, stale: false });
      },
    });
    return () => {
      stop();
      if (get().value !== undefined) set({ ...get(), stale: true });
    };
  });
}

export function cellStore<S extends SurfaceTypes, N extends Name<S["cells"]>>(
  client: Client<S>,
  name: N,
): Store<Remote<S["cells"][N], S["refusal"]>> {
  return followStore(client, `surface/${name}/get`, null, (_, values: S["cells"][N][]) => values.at(-1));
}

/** A whole collection, by key. Each change gives a new map, in which the other items are the same objects. */
export function collectionStore<S extends SurfaceTypes, N extends Name<S["collections"]>>(
  client: Client<S>,
  name: N,
): Store<Remote<ReadonlyMap<string, S["collections"][N]>, S["refusal"]>> {
  return followStore(client, `surface/${name}/deltas`, null, applyDeltas<S["collections"][N]>);
}

function applyDeltas<T>(before: ReadonlyMap<string, T> | undefined, deltas: Delta<T>[]): ReadonlyMap<string, T> {
  let items = new Map(before);
  for (const delta of deltas) {
    if (delta.kind === "snapshot") {
      items = new Map(delta.entries);
      continue;
    }
    for (const [key, value] of delta.upserts) items.set(key, value);
    for (const key of delta.removes) items.delete(key);
  }
  return items;
}

/** One item of a collection. */
export function itemStore<S extends SurfaceTypes, N extends Name<S["collections"]>>(
  client: Client<S>,
  name: N,
  key: string,
): Store<Remote<Item<S["collections"][N]>, S["refusal"]>> {
  type T = S["collections"][N];
  return followStore(client, `surface/${name}/get`, { key }, (_, values: (T | undefined)[]): Item<T> => {
    const value = values.at(-1);
    return value === undefined ? { present: false } : { present: true, value };
  });
}

/**
 * A stream, folded into a value. `fold` gets undefined with the first frame of
 * each subscription, so nothing from before a reconnect survives the snapshot.
 */
export function streamStore<S extends SurfaceTypes, N extends Name<S["streams"]>, T>(
  client: Client<S>,
  name: N,
  input: Input<S["streams"][N]>,
  fold: (value: T | undefined, frame: Output<S["streams"][N]>) => T,
  batch?: Batch,
): Store<Remote<T, S["refusal"]>> {
  const foldAll = (value: T | undefined, frames: Output<S["streams"][N]>[]) =>
    frames.reduce((folded, frame) => fold(folded, frame), value);
  return followStore(client, `surface/${name}/get`, input, foldAll, batch);
}

export interface QueryStore<T> extends Store<T> {
  /** Asks again, if the store has a listener. */
  refresh(): void;
}

/** The answer of a procedure that only reads. It is asked again when the link returns, and is stale until then. */
export function queryStore<S extends SurfaceTypes, N extends Name<S["procedures"]>>(
  client: Client<S>,
  name: N,
  input: Input<S["procedures"][N]>,
): QueryStore<Remote<Output<S["procedures"][N]>, S["refusal"]>> {
  let ask: (() => void) | undefined;
  const store = remoteStore<S, Output<S["procedures"][N]>>(client, (set, get) => {
    let asking: AbortController | undefined;
    ask = async () => {
      asking?.abort();
      asking = new AbortController();
      const { signal } = asking;
      if (client.refusal) return set({ value: undefined, error: client.refusal, stale: false });
      set({ ...get(), stale: true });
      if (client.state !== "live") return;
      try {
        const value = await client.call(name, input, signal);
        if (!signal.aborted) set({ value, error: undefined, stale: false });
      } catch (thrown) {
        const error = thrown as SurfaceError<S["refusal"]>;
        if (!signal.aborted && error.kind !== "transport") set({ value: undefined, error, stale: false });
      }
    };
    const unwatch = client.onState(() => ask?.());
    ask();
    return () => {
      unwatch();
      asking?.abort();
      ask = undefined;
    };
  });
  return { ...store, refresh: () => ask?.() };
}

/** The link's state. */
export function linkStore<S extends SurfaceTypes>(client: Client<S>): Store<LinkState> {
  const { subscribe } = createStore(client.state, (set) => {
    set(client.state);
    return client.onState(set);
  });
  return { get: () => client.state, subscribe };
}

/** True once the server is another build than the one that served this page: offer to reload. */
export function outdatedStore<S extends SurfaceTypes>(client: Client<S>): Store<boolean> {
  return createStore(false, (set) => {
    const own = globalThis.document?.querySelector<HTMLMetaElement>('meta[name="surface-build"]')?.content;
    return linkStore(client).subscribe((state) => {
      if (state === "incompatible") set(true);
      if (state !== "live" || !own) return;
      client.request<{ baked?: { buildId?: string } }>("surface/system/identity", {}).then(
        ({ baked }) => set(!!baked?.buildId && baked.buildId !== own),
        () => {}, // the next link asks again
      );
    });
  });
}
