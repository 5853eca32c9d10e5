export { Client, type Observer } from "./client.js";
export type { ClientOptions, Socket } from "./dial.js";
export { type ErrorKind, SurfaceError } from "./errors.js";
export { cellStore, collectionStore, itemStore, linkStore, outdatedStore, type QueryStore, queryStore, type Remote, type Store, streamStore, } from "./store.js";
export type { Delta, Input, Item, LinkState, Name, Output, Subscriptions, SurfaceTypes } from "./types.js";
