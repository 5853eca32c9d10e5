export { Client } from "./client.js";
export { SurfaceError } from "./errors.js";
export { cellStore, collectionStore, itemStore, linkStore, outdatedStore, queryStore, streamStore, } from "./store.js";
