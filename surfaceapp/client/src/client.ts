import { SurfaceError } from "./errors.ts";
import { Link, type LinkState, type Socket } from "./link.ts";
import type { Input, Name, Output, SurfaceTypes } from "./types.ts";
import { type Exit, failure, headers, type ServerFrame } from "./wire.ts";

export interface ClientOptions {
  /** Opens a socket. By default: a WebSocket to `/rpc/ws` on the page's own origin. */
  dial?: () => Socket;
}

/** Receives a subscription's frames. After `opened`, the next frame is a snapshot that replaces all earlier ones. */
export interface Observer<T, Refusal> {
  /** Frames in order, as many as arrived together. A collection's `get` gives undefined for an absent key. */
  next(frames: T[]): void;
  /** The subscription was sent, at first or after a loss. */
  opened?(): void;
  /** The link dropped. The subscription will be opened again. */
  lost?(): void;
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
  readonly #pending = new Map<number, Pending>();
  readonly #watchers = new Set<(state: LinkState) => void>();
  #state: LinkState = "connecting";
  #nextId = 0;

  constructor({ dial = dialOwnOrigin }: ClientOptions = {}) {
    this.#link = new Link(dial, {
      state: (state) => this.#setState(state),
      line: (line) => this.#receive(JSON.parse(line)),
    });
  }

  get state(): LinkState {
    return this.#state;
  }

  /** Tells `watcher` the result of every dial and every loss. It returns the function that stops this. */
  onState(watcher: (state: LinkState) => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** Resolves when the link is live: at once, if it is. */
  live(signal?: AbortSignal): Promise<void> {
    return this.#until((state) => state === "live", signal);
  }

  /** Dials now instead of waiting for the backoff. */
  redial(): void {
    this.#link.redial();
  }

  /** Calls a procedure. While the link is down it fails at once; only the first dial is waited for. */
  call<N extends Name<S["procedures"]>>(
    name: N,
    input: Input<S["procedures"][N]>,
    signal?: AbortSignal,
  ): Promise<Output<S["procedures"][N]>> {
    return this.request(`surface/${name.replaceAll(".", "/")}`, input, signal);
  }

  /** `call`, by wire tag: for reserved members and siblings. */
  async request<T>(tag: string, payload: unknown, signal?: AbortSignal): Promise<T> {
    if (this.#state === "connecting") await this.#until((state) => state !== "connecting", signal);
    signal?.throwIfAborted();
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

  /** Follows `surface/MEMBER/VERB` across reconnects. It returns the function that stops this. */
  subscribe<T>(member: string, verb: string, payload: unknown, observer: Observer<T, S["refusal"]>): () => void {
    let interrupt: (() => void) | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const open = () => {
      clearTimeout(timer);
      if (this.#state === "closed") {
        stop();
        observer.end?.(closed());
      }
      if (interrupt || this.#state !== "live") return;
      observer.opened?.();
      interrupt = this.#send(`surface/${member}/${verb}`, payload, {
        chunk: (values) => observer.next(values as T[]),
        exit: (error) => {
          interrupt = undefined;
          if (error?.kind === "transport" && this.#state !== "closed") {
            // A server that is stopping ends its subscriptions before the link, and may yet go on.
            timer = setTimeout(open, resubscribeMs);
            observer.lost?.();
          } else {
            stop();
            observer.end?.(error);
          }
        },
      });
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
    this.#link.close();
    this.#setState("closed");
  }

  #until(reached: (state: LinkState) => boolean, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = () => {
        if (signal?.aborted) reject(signal.reason);
        else if (reached(this.#state)) resolve();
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

  #send(tag: string, payload: unknown, pending: Pending): () => void {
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

  #setState(state: LinkState): void {
    this.#state = state;
    if (state !== "live") {
      const orphans = [...this.#pending.values()];
      this.#pending.clear();
      const error = new SurfaceError("transport", "The connection dropped before the server answered.");
      for (const pending of orphans) pending.exit(error);
    }
    for (const watcher of this.#watchers) watcher(state);
  }
}

function dialOwnOrigin(): Socket {
  return new WebSocket(`${location.origin.replace(/^http/, "ws")}/rpc/ws`);
}
