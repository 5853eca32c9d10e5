import { type ClientOptions, dialer, type Socket, subprotocol } from "./dial.js";
import { SurfaceError } from "./errors.js";
import { Link } from "./link.js";
import type { Input, LinkState, Name, Output, Subscriptions, SurfaceTypes } from "./types.js";
import { absentHeader, type Exit, failure, type Header, type ServerFrame, versionHeader } from "./wire.js";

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

interface Pending {
  chunk?(values: unknown[]): void;
  exit(error: SurfaceError | undefined, value?: unknown): void;
}

const resubscribeMs = 1_000;
const closed = () => new SurfaceError<never>("transport", "The client is closed.");

/**
 * A connection to one surface, typed by the generated `Surface` interface.
 * Subscriptions outlive a lost link. Calls do not: they fail, and are never sent twice.
 */
export class Client<S extends SurfaceTypes> {
  readonly #link: Link;
  readonly #version: string | undefined;
  readonly #pending = new Map<number, Pending>();
  readonly #watchers = new Set<(state: LinkState) => void>();
  #state: LinkState = "connecting";
  #refusal: SurfaceError<never> | undefined;
  #refusals = 0;
  #nextId = 0;

  constructor(options: ClientOptions = {}) {
    this.#version = options.version;
    this.#link = new Link(dialer(options), {
      opened: (socket) => this.#greet(socket),
      line: (line) => this.#receive(JSON.parse(line)),
      lost: () => this.#setState("reconnecting"),
      refused: (reason) => {
        const message = reason || "The server wants a valid token.";
        this.#setState("unauthenticated", new SurfaceError("refused", message, "unauthenticated"));
      },
    });
    this.#link.dial();
  }

  get state(): LinkState {
    return this.#state;
  }

  /** Why the state is `unauthenticated` or `incompatible`. */
  get refusal(): SurfaceError<never> | undefined {
    return this.#refusal;
  }

  /** How often the server has turned this client away. What was read before the last time may be another user's. */
  get refusals(): number {
    return this.#refusals;
  }

  /** Tells `watcher` the result of every dial and every loss. It returns the function that stops this. */
  onState(watcher: (state: LinkState) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** Resolves when the link is live: at once, if it is. It rejects if the client is refused or closed. */
  live(signal?: AbortSignal): Promise<void> {
    return this.#until((state) => state === "live", signal);
  }

  /** Dials now: instead of waiting for the backoff, or after a refusal, as when there is a new token. */
  redial(): void {
    if (this.#state === "closed") return;
    if (this.#refusal) this.#setState("connecting");
    this.#link.dial();
  }

  /** Calls a procedure. While the link is down it fails at once; only the state `connecting` is waited out. */
  call<N extends Name<S["procedures"]>>(
    name: N,
    input: Input<S["procedures"][N]>,
    signal?: AbortSignal,
  ): Promise<Output<S["procedures"][N]>> {
    return this.request(`surface/${name.replaceAll(".", "/")}`, input, signal);
  }

  /** `call`, untyped and by wire tag: for reserved members and siblings. */
  async request<T>(tag: string, payload: unknown, signal?: AbortSignal): Promise<T> {
    if (this.#state === "connecting") await this.#until((state) => state !== "connecting", signal);
    signal?.throwIfAborted();
    if (this.#refusal) throw this.#refusal;
    if (this.#state !== "live") throw new SurfaceError("transport", "The server is not connected. Nothing was sent.");
    return new Promise((resolve, reject) => {
      const abort = () => {
        interrupt();
        reject(signal?.reason);
      };
      const interrupt = this.#send(tag, payload, {
        exit(error, value) {
          signal?.removeEventListener("abort", abort);
          if (error) reject(error);
          else resolve(value as T);
        },
      });
      signal?.addEventListener("abort", abort, { once: true });
    });
  }

  /**
   * Follows a member across reconnects, and returns the function that stops this.
   * The verb is `get`, or for a collection also `keys` or `deltas`.
   */
  subscribe<N extends Name<Subscriptions<S>>, V extends Name<Subscriptions<S>[N]>>(
    name: N,
    verb: V,
    input: Input<Subscriptions<S>[N][V]>,
    observer: Observer<Output<Subscriptions<S>[N][V]>, S["refusal"]>,
  ): () => void {
    return this.follow(`surface/${name}/${verb}`, input, observer);
  }

  /** `subscribe`, untyped and by wire tag: for siblings. */
  follow<T>(tag: string, payload: unknown, observer: Observer<T, S["refusal"]>): () => void {
    let interrupt: (() => void) | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const exit = (error: SurfaceError | undefined) => {
      interrupt = undefined;
      if (this.#state !== "closed" && error && isPassing(error)) {
        // A server that is stopping ends its subscriptions before the link, and may yet go on.
        timer = setTimeout(open, resubscribeMs);
        observer.lost?.();
      } else {
        stop();
        observer.end?.(error);
      }
    };
    const open = () => {
      clearTimeout(timer);
      if (this.#state === "closed") {
        exit(closed());
      } else if (this.#refusal) {
        observer.refused?.(this.#refusal);
      } else if (this.#state === "live" && !interrupt) {
        observer.opened?.();
        interrupt = this.#send(tag, payload, { chunk: (values) => observer.next(values as T[]), exit });
      }
    };
    const unwatch = this.onState(open);
    const stop = () => {
      unwatch();
      clearTimeout(timer);
      interrupt?.();
    };
    open();
    return stop;
  }

  /** Hangs up for good. Whatever is in flight ends with a transport error. */
  close(): void {
    this.#link.hangUp();
    this.#setState("closed");
  }

  // A server that may still turn the client away is asked first, so that `live` means admitted.
  #greet(socket: Socket): void {
    if (socket.protocol !== subprotocol && !this.#version) {
      this.#setState("live");
      return;
    }
    const exit = (error: SurfaceError | undefined) => {
      if (error?.code === "incompatible_version") {
        this.#link.hangUp();
        this.#setState("incompatible", error as SurfaceError<never>);
      } else if (!error || !isPassing(error)) {
        this.#setState("live");
      }
    };
    this.#send("surface/system/live", {}, { exit }, this.#version ? [[versionHeader, this.#version]] : []);
  }

  #until(reached: (state: LinkState) => boolean, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = () => {
        if (signal?.aborted) reject(signal.reason);
        else if (reached(this.#state)) resolve();
        else if (this.#refusal) reject(this.#refusal);
        else if (this.#state === "closed") reject(closed());
        else return;
        unwatch();
        signal?.removeEventListener("abort", check);
      };
      const unwatch = this.onState(check);
      signal?.addEventListener("abort", check);
      check();
    });
  }

  #send(tag: string, payload: unknown, pending: Pending, headers: Header[] = [absentHeader]): () => void {
    const id = this.#nextId++;
    this.#pending.set(id, pending);
    this.#link.send({ _tag: "Request", id, tag, payload: payload ?? null, headers });
    return () => {
      if (this.#pending.delete(id)) this.#link.send({ _tag: "Interrupt", requestId: id });
    };
  }

  #receive(frame: ServerFrame): void {
    if (frame._tag === "Chunk") {
      const pending = this.#pending.get(frame.requestId);
      if (!pending) return;
      this.#link.send({ _tag: "Ack", requestId: frame.requestId });
      pending.chunk?.(frame.absent ? [undefined] : frame.values);
    } else if (frame._tag === "Exit") {
      this.#finish(frame.requestId, frame.exit);
    }
  }

  #finish(id: number, exit: Exit): void {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    if (exit._tag === "Success") pending?.exit(undefined, exit.value);
    else pending?.exit(failure(exit.cause));
  }

  #setState(state: LinkState, refusal?: SurfaceError<never>): void {
    this.#state = state;
    this.#refusal = refusal;
    if (refusal) this.#refusals++;
    if (state !== "live") {
      const orphans = [...this.#pending.values()];
      this.#pending.clear();
      const error = refusal ?? new SurfaceError("transport", "The connection dropped before the server answered.");
      for (const pending of orphans) pending.exit(error);
    }
    // A watcher may have changed the state again, as by calling redial.
    for (const watcher of this.#watchers) watcher(this.#state);
  }
}

/** Whether an error is about the link and not the request, so that the next link may do better. */
function isPassing(error: SurfaceError): boolean {
  const tokenExpired = error.code === "unauthenticated" && error.refusal === undefined;
  return error.kind === "transport" || tokenExpired;
}
