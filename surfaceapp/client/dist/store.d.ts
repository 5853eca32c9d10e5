import type { Client } from "./client.js";
import type { SurfaceError } from "./errors.js";
import type { Input, Item, LinkState, Name, Output, SurfaceTypes } from "./types.js";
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
export declare const unknown: Remote<never, never>;
/** Runs the folding of a batch of frames together with its listeners, as Solid's `batch` does. */
export type Batch = (run: () => void) => void;
export declare function cellStore<S extends SurfaceTypes, N extends Name<S["cells"]>>(client: Client<S>, name: N): Store<Remote<S["cells"][N], S["refusal"]>>;
/** A whole collection, by key. Each change gives a new map, in which the other items are the same objects. */
export declare function collectionStore<S extends SurfaceTypes, N extends Name<S["collections"]>>(client: Client<S>, name: N): Store<Remote<ReadonlyMap<string, S["collections"][N]>, S["refusal"]>>;
/** One item of a collection. */
export declare function itemStore<S extends SurfaceTypes, N extends Name<S["collections"]>>(client: Client<S>, name: N, key: string): Store<Remote<Item<S["collections"][N]>, S["refusal"]>>;
/**
 * A stream, folded into a value. `fold` gets undefined with the first frame of
 * each subscription, so nothing from before a reconnect survives the snapshot.
 */
export declare function streamStore<S extends SurfaceTypes, N extends Name<S["streams"]>, T>(client: Client<S>, name: N, input: Input<S["streams"][N]>, fold: (value: T | undefined, frame: Output<S["streams"][N]>) => T, batch?: Batch): Store<Remote<T, S["refusal"]>>;
export interface QueryStore<T> extends Store<T> {
    /** Asks again, if the store has a listener. */
    refresh(): void;
}
/** The answer of a procedure that only reads. It is asked again when the link returns, and is stale until then. */
export declare function queryStore<S extends SurfaceTypes, N extends Name<S["procedures"]>>(client: Client<S>, name: N, input: Input<S["procedures"][N]>): QueryStore<Remote<Output<S["procedures"][N]>, S["refusal"]>>;
/** The link's state. */
export declare function linkStore<S extends SurfaceTypes>(client: Client<S>): Store<LinkState>;
/** True once the server is another build than the one that served this page: offer to reload. */
export declare function outdatedStore<S extends SurfaceTypes>(client: Client<S>): Store<boolean>;
