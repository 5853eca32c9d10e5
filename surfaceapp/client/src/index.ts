export { Client, type ClientOptions, type Observer } from "./client.ts";
export { type ErrorKind, SurfaceError } from "./errors.ts";
export type { LinkState, Socket } from "./link.ts";
export type { Delta, Input, Item, Name, Output, SurfaceTypes } from "./types.ts";
