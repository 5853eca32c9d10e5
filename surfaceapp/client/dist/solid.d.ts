import { type Accessor } from "solid-js";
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
export declare function useStore<T>(store: stores.Store<T>): Accessor<T>;
/** The link's state. */
export declare function useLink<S extends SurfaceTypes>(client: Client<S>): Accessor<LinkState>;
/** True once the server is another build than the one that served this page: offer to reload. */
export declare function useOutdated<S extends SurfaceTypes>(client: Client<S>): Accessor<boolean>;
export declare function useCell<S extends SurfaceTypes, N extends Name<S["cells"]>>(client: Client<S>, name: N): Remote<S["cells"][N], S["refusal"]>;
/** A whole collection, by key. */
export declare function useCollection<S extends SurfaceTypes, N extends Name<S["collections"]>>(client: Client<S>, name: N): Remote<ReadonlyMap<string, S["collections"][N]>, S["refusal"]>;
/** One item of a collection. No subscription is held while `key` is undefined. */
export declare function useItem<S extends SurfaceTypes, N extends Name<S["collections"]>>(client: Client<S>, name: N, key: Accessor<string | undefined>): Remote<Item<S["collections"][N]>, S["refusal"]>;
/** A stream, folded into a value. `fold` gets undefined with the first frame of each subscription. */
export declare function useStream<S extends SurfaceTypes, N extends Name<S["streams"]>, T>(client: Client<S>, name: N, input: Accessor<Input<S["streams"][N]> | undefined>, fold: (value: T | undefined, frame: Output<S["streams"][N]>) => T): Remote<T, S["refusal"]>;
/** Calls `handle` for each occurrence. Those that happen while the link is down are missed. */
export declare function useEvent<S extends SurfaceTypes, N extends Name<S["events"]>>(client: Client<S>, name: N, input: Accessor<Input<S["events"][N]> | undefined>, handle: (event: Output<S["events"][N]>) => void): void;
/**
 * The answer of a procedure that only reads. It is asked again when anything
 * that `input` reads changes, and when the link returns. Until the new answer
 * comes, the old one is kept and marked stale.
 */
export declare function useQuery<S extends SurfaceTypes, N extends Name<S["procedures"]>>(client: Client<S>, name: N, input: Accessor<Input<S["procedures"][N]> | undefined>): Remote<Output<S["procedures"][N]>, S["refusal"]>;
