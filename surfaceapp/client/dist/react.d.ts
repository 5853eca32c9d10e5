import type { Client } from "./client.js";
import type { Remote, Store } from "./store.js";
import type { Input, Item, LinkState, Name, Output, SurfaceTypes } from "./types.js";
/** Any store's current value. */
export declare function useStore<T>(store: Store<T>): T;
/** The link's state. */
export declare function useLink<S extends SurfaceTypes>(client: Client<S>): LinkState;
/** True once the server is another build than the one that served this page: offer to reload. */
export declare function useOutdated<S extends SurfaceTypes>(client: Client<S>): boolean;
export declare function useCell<S extends SurfaceTypes, N extends Name<S["cells"]>>(client: Client<S>, name: N): Remote<S["cells"][N], S["refusal"]>;
/** A whole collection, by key. Each change gives a new map. */
export declare function useCollection<S extends SurfaceTypes, N extends Name<S["collections"]>>(client: Client<S>, name: N): Remote<ReadonlyMap<string, S["collections"][N]>, S["refusal"]>;
/** One item of a collection. */
export declare function useItem<S extends SurfaceTypes, N extends Name<S["collections"]>>(client: Client<S>, name: N, key: string | undefined): Remote<Item<S["collections"][N]>, S["refusal"]>;
/** A stream, folded into a value. `fold` gets undefined with the first frame of each subscription. */
export declare function useStream<S extends SurfaceTypes, N extends Name<S["streams"]>, T>(client: Client<S>, name: N, input: Input<S["streams"][N]> | undefined, fold: (value: T | undefined, frame: Output<S["streams"][N]>) => T): Remote<T, S["refusal"]>;
/** Calls `handle` for each occurrence. Those that happen while the link is down are missed. */
export declare function useEvent<S extends SurfaceTypes, N extends Name<S["events"]>>(client: Client<S>, name: N, input: Input<S["events"][N]> | undefined, handle: (event: Output<S["events"][N]>) => void): void;
/** The answer of a procedure that only reads. It is asked again for a new input, on `refresh`, and after a loss. */
export declare function useQuery<S extends SurfaceTypes, N extends Name<S["procedures"]>>(client: Client<S>, name: N, input: Input<S["procedures"][N]> | undefined): Remote<Output<S["procedures"][N]>, S["refusal"]> & {
    refresh(): void;
};
