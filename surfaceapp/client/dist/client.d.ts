import { type ClientOptions } from "./dial.js";
import { SurfaceError } from "./errors.js";
import type { Input, LinkState, Name, Output, Subscriptions, SurfaceTypes } from "./types.js";
/** Receives a subscription's frames. After `opened`, the next frame is a snapshot that replaces all earlier ones. */
export interface Observer<T, Refusal> {
    /** Frames in order, as many as arrived together. A collection's `get` gives undefined for an absent key. */
    next(frames: T[]): void;
    /** The subscription was sent, at first or after a loss. */
    opened?(): void;
    /** The link dropped. The subscription will be opened again. */
    lost?(): void;
    /** The server turned this client away. The subscription is opened again if a `redial` is admitted. */
    refused?(error: SurfaceError<Refusal>): void;
    /** It is over, for good: refused, broken, or finished when there is no error. */
    end?(error?: SurfaceError<Refusal>): void;
}
/**
 * A connection to one surface, typed by the generated `Surface` interface.
 * Subscriptions outlive a lost link. Calls do not: they fail, and are never sent twice.
 */
export declare class Client<S extends SurfaceTypes> {
    #private;
    constructor(options?: ClientOptions);
    get state(): LinkState;
    /** Why the state is `unauthenticated` or `incompatible`. */
    get refusal(): SurfaceError<never> | undefined;
    /** How often the server has turned this client away. What was read before the last time may be another user's. */
    get refusals(): number;
    /** Tells `watcher` the result of every dial and every loss. It returns the function that stops this. */
    onState(watcher: (state: LinkState) => void): () => void;
    /** Resolves when the link is live: at once, if it is. It rejects if the client is refused or closed. */
    live(signal?: AbortSignal): Promise<void>;
    /** Dials now: instead of waiting for the backoff, or after a refusal, as when there is a new token. */
    redial(): void;
    /** Calls a procedure. While the link is down it fails at once; only the state `connecting` is waited out. */
    call<N extends Name<S["procedures"]>>(name: N, input: Input<S["procedures"][N]>, signal?: AbortSignal): Promise<Output<S["procedures"][N]>>;
    /** `call`, untyped and by wire tag: for reserved members and siblings. */
    request<T>(tag: string, payload: unknown, signal?: AbortSignal): Promise<T>;
    /**
     * Follows a member across reconnects, and returns the function that stops this.
     * The verb is `get`, or for a collection also `keys` or `deltas`.
     */
    subscribe<N extends Name<Subscriptions<S>>, V extends Name<Subscriptions<S>[N]>>(name: N, verb: V, input: Input<Subscriptions<S>[N][V]>, observer: Observer<Output<Subscriptions<S>[N][V]>, S["refusal"]>): () => void;
    /** `subscribe`, untyped and by wire tag: for siblings. */
    follow<T>(tag: string, payload: unknown, observer: Observer<T, S["refusal"]>): () => void;
    /** Hangs up for good. Whatever is in flight ends with a transport error. */
    close(): void;
}
