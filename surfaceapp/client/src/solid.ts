// Solid hooks over a Client. Each subscription lasts as long as its owner.

import { type Accessor, batch, createComputed, createMemo, createSignal, onCleanup, untrack } from "solid-js";
import type { Client } from "./client.ts";
import type { SurfaceError } from "./errors.ts";
import type { LinkState } from "./link.ts";
import type { Delta, Input, Item, Name, Output, SurfaceTypes } from "./types.ts";

/** A value that the server keeps up to date. */
export interface Remote<T, Refusal> {
  /** The latest value; undefined until there is one. It stays through a lost link. */
  value: Accessor<T | undefined>;
  /** Why it ended, when it was refused or broke. */
  error: Accessor<SurfaceError<Refusal> | undefined>;
  /** The value may be out of date: a fresh one is awaited. */
  stale: Accessor<boolean>;
}

/** The link's state. */
export function useLink(client: Client<SurfaceTypes>): Accessor<LinkState> {
  const [state, setState] = createSignal(client.state);
  onCleanup(client.onState(setState));
  return state;
}

/** True once the server names another build than the one that served this page: offer to reload. */
export function useOutdated(client: Client<SurfaceTypes>): Accessor<boolean> {
  const own = document.querySelector<HTMLMetaElement>('meta[name="surface-build"]')?.content;
  const [outdated, setOutdated] = createSignal(false);
  const link = useLink(client);
  createComputed(() => {
    if (link() !== "live" || !own) return;
    client.request<{ baked?: { buildId?: string } }>("surface/system/identity", {}).then(
      ({ baked }) => setOutdated(!!baked?.buildId && baked.buildId !== own),
      () => {}, // the next link asks again
    );
  });
  return outdated;
}

export function useCell<S extends SurfaceTypes, N extends Name<S["cells"]>>(
  client: Client<S>,
  name: N,
): Remote<S["cells"][N], S["refusal"]> {
  return follow(client, name, "get", noInput, (_, value: S["cells"][N]) => value);
}

/** A whole collection, by key. The map is changed in place, and its readers are told. */
export function useCollection<S extends SurfaceTypes, N extends Name<S["collections"]>>(
  client: Client<S>,
  name: N,
): Remote<ReadonlyMap<string, S["collections"][N]>, S["refusal"]> {
  type T = S["collections"][N];
  return follow(client, name, "deltas", noInput, (items: Map<string, T> = new Map(), frame: Delta<T>) => {
    if (frame.kind === "snapshot") return new Map(frame.entries);
    for (const [key, value] of frame.upserts) items.set(key, value);
    for (const key of frame.removes) items.delete(key);
    return items;
  });
}

/** One item of a collection. No subscription is held while `key` is undefined. */
export function useItem<S extends SurfaceTypes, N extends Name<S["collections"]>>(
  client: Client<S>,
  name: N,
  key: Accessor<string | undefined>,
): Remote<Item<S["collections"][N]>, S["refusal"]> {
  const input = () => (key() === undefined ? undefined : { key: key() });
  return follow(
    client,
    name,
    "get",
    input,
    (_, value: S["collections"][N] | undefined): Item<S["collections"][N]> =>
      value === undefined ? { present: false } : { present: true, value },
  );
}

/**
 * A stream, folded into a value. `fold` gets undefined with the first frame of
 * each subscription, so nothing from before a reconnect survives the snapshot.
 */
export function useStream<S extends SurfaceTypes, N extends Name<S["streams"]>, T>(
  client: Client<S>,
  name: N,
  input: Accessor<Input<S["streams"][N]> | undefined>,
  fold: (value: T | undefined, frame: Output<S["streams"][N]>) => T,
): Remote<T, S["refusal"]> {
  return follow(client, name, "get", input, fold);
}

/** Calls `handle` for each occurrence. Those that happen while the link is down are missed. */
export function useEvent<S extends SurfaceTypes, N extends Name<S["events"]>>(
  client: Client<S>,
  name: N,
  input: Accessor<Input<S["events"][N]> | undefined>,
  handle: (event: Output<S["events"][N]>) => void,
): void {
  follow(client, name, "get", input, (_, event: Output<S["events"][N]>) => handle(event));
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
  const { remote, set, setStale } = createRemote<Output<S["procedures"][N]>, S["refusal"]>();
  const link = useLink(client);
  createComputed(() => {
    const payload = input();
    if (payload === undefined) return set(undefined);
    setStale(true);
    if (link() !== "live") return;
    const abort = new AbortController();
    onCleanup(() => abort.abort());
    client.call(name, payload, abort.signal).then(
      (value) => abort.signal.aborted || set(value),
      (error: SurfaceError<S["refusal"]>) =>
        abort.signal.aborted || error.kind === "transport" || set(undefined, error),
    );
  });
  return remote;
}

const noInput = () => null;

function createRemote<T, Refusal>() {
  const [value, setValue] = createSignal<T | undefined>(undefined, { equals: false });
  const [error, setError] = createSignal<SurfaceError<Refusal>>();
  const [stale, setStale] = createSignal(false);
  const set = (next: T | undefined, failure?: SurfaceError<Refusal>) =>
    batch(() => {
      setValue(() => next);
      setError(failure);
      setStale(false);
    });
  return { remote: { value, error, stale }, set, setStale };
}

function follow<S extends SurfaceTypes, Frame, T>(
  client: Client<S>,
  member: string,
  verb: string,
  input: Accessor<unknown>,
  fold: (value: T | undefined, frame: Frame) => T,
): Remote<T, S["refusal"]> {
  const { remote, set, setStale } = createRemote<T, S["refusal"]>();
  // An equal input keeps the subscription.
  const encoded = createMemo(() => JSON.stringify(input()) as string | undefined);
  createComputed(() => {
    const payload = encoded();
    set(undefined);
    if (payload === undefined) return;
    let folded: T | undefined;
    const stop = client.subscribe<Frame>(member, verb, JSON.parse(payload), {
      opened: () => {
        folded = undefined;
      },
      next: (frames) =>
        batch(() => {
          for (const frame of frames) folded = fold(folded, frame);
          set(folded);
        }),
      lost: () => setStale(true),
      end: (error) => set(untrack(remote.value), error),
    });
    onCleanup(stop);
  });
  return remote;
}
