import { dialer, subprotocol } from "./dial.js";
import { SurfaceError } from "./errors.js";
import { Link } from "./link.js";
import { absentHeader, failure, versionHeader } from "./wire.js";
const resubscribeMs = 1_000;
const closed = () => new SurfaceError("transport", "The client is closed.");
/**
 * A connection to one surface, typed by the generated `Surface` interface.
 * Subscriptions outlive a lost link. Calls do not: they fail, and are never sent twice.
 */
export class Client {
    #link;
    #version;
    #pending = new Map();
    #watchers = new Set();
    #state = "connecting";
    #refusal;
    #refusals = 0;
    #nextId = 0;
    constructor(options = {}) {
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
    get state() {
        return this.#state;
    }
    /** Why the state is `unauthenticated` or `incompatible`. */
    get refusal() {
        return this.#refusal;
    }
    /** How often the server has turned this client away. What was read before the last time may be another user's. */
    get refusals() {
        return this.#refusals;
    }
    /** Tells `watcher` the result of every dial and every loss. It returns the function that stops this. */
    onState(watcher) {
        this.#watchers.add(watcher);
        return () => this.#watchers.delete(watcher);
    }
    /** Resolves when the link is live: at once, if it is. It rejects if the client is refused or closed. */
    live(signal) {
        return this.#until((state) => state === "live", signal);
    }
    /** Dials now: instead of waiting for the backoff, or after a refusal, as when there is a new token. */
    redial() {
        if (this.#state === "closed")
            return;
        if (this.#refusal)
            this.#setState("connecting");
        this.#link.dial();
    }
    /** Calls a procedure. While the link is down it fails at once; only the state `connecting` is waited out. */
    call(name, input, signal) {
        return this.request(`surface/${name.replaceAll(".", "/")}`, input, signal);
    }
    /** `call`, untyped and by wire tag: for reserved members and siblings. */
    async request(tag, payload, signal) {
        if (this.#state === "connecting")
            await this.#until((state) => state !== "connecting", signal);
        signal?.throwIfAborted();
        if (this.#refusal)
            throw this.#refusal;
        if (this.#state !== "live")
            throw new SurfaceError("transport", "The server is not connected. Nothing was sent.");
        return new Promise((resolve, reject) => {
            const abort = () => {
                interrupt();
                reject(signal?.reason);
            };
            const interrupt = this.#send(tag, payload, {
                exit(error, value) {
                    signal?.removeEventListener("abort", abort);
                    if (error)
                        reject(error);
                    else
                        resolve(value);
                },
            });
            signal?.addEventListener("abort", abort, { once: true });
        });
    }
    /**
     * Follows a member across reconnects, and returns the function that stops this.
     * The verb is `get`, or for a collection also `keys` or `deltas`.
     */
    subscribe(name, verb, input, observer) {
        return this.follow(`surface/${name}/${verb}`, input, observer);
    }
    /** `subscribe`, untyped and by wire tag: for siblings. */
    follow(tag, payload, observer) {
        let interrupt;
        let timer;
        const exit = (error) => {
            interrupt = undefined;
            if (this.#state !== "closed" && error && isPassing(error)) {
                // A server that is stopping ends its subscriptions before the link, and may yet go on.
                timer = setTimeout(open, resubscribeMs);
                observer.lost?.();
            }
            else {
                stop();
                observer.end?.(error);
            }
        };
        const open = () => {
            clearTimeout(timer);
            if (this.#state === "closed") {
                exit(closed());
            }
            else if (this.#refusal) {
                observer.refused?.(this.#refusal);
            }
            else if (this.#state === "live" && !interrupt) {
                observer.opened?.();
                interrupt = this.#send(tag, payload, { chunk: (values) => observer.next(values), exit });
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
    close() {
        this.#link.hangUp();
        this.#setState("closed");
    }
    // A server that may still turn the client away is asked first, so that `live` means admitted.
    #greet(socket) {
        if (socket.protocol !== subprotocol && !this.#version) {
            this.#setState("live");
            return;
        }
        const exit = (error) => {
            if (error?.code === "incompatible_version") {
                this.#link.hangUp();
                this.#setState("incompatible", error);
            }
            else if (!error || !isPassing(error)) {
                this.#setState("live");
            }
        };
        this.#send("surface/system/live", {}, { exit }, this.#version ? [[versionHeader, this.#version]] : []);
    }
    #until(reached, signal) {
        return new Promise((resolve, reject) => {
            const check = () => {
                if (signal?.aborted)
                    reject(signal.reason);
                else if (reached(this.#state))
                    resolve();
                else if (this.#refusal)
                    reject(this.#refusal);
                else if (this.#state === "closed")
                    reject(closed());
                else
                    return;
                unwatch();
                signal?.removeEventListener("abort", check);
            };
            const unwatch = this.onState(check);
            signal?.addEventListener("abort", check);
            check();
        });
    }
    #send(tag, payload, pending, headers = [absentHeader]) {
        const id = this.#nextId++;
        this.#pending.set(id, pending);
        this.#link.send({ _tag: "Request", id, tag, payload: payload ?? null, headers });
        return () => {
            if (this.#pending.delete(id))
                this.#link.send({ _tag: "Interrupt", requestId: id });
        };
    }
    #receive(frame) {
        if (frame._tag === "Chunk") {
            const pending = this.#pending.get(frame.requestId);
            if (!pending)
                return;
            this.#link.send({ _tag: "Ack", requestId: frame.requestId });
            pending.chunk?.(frame.absent ? [undefined] : frame.values);
        }
        else if (frame._tag === "Exit") {
            this.#finish(frame.requestId, frame.exit);
        }
    }
    #finish(id, exit) {
        const pending = this.#pending.get(id);
        this.#pending.delete(id);
        if (exit._tag === "Success")
            pending?.exit(undefined, exit.value);
        else
            pending?.exit(failure(exit.cause));
    }
    #setState(state, refusal) {
        this.#state = state;
        this.#refusal = refusal;
        if (refusal)
            this.#refusals++;
        if (state !== "live") {
            const orphans = [...this.#pending.values()];
            this.#pending.clear();
            const error = refusal ?? new SurfaceError("transport", "The connection dropped before the server answered.");
            for (const pending of orphans)
                pending.exit(error);
        }
        // A watcher may have changed the state again, as by calling redial.
        for (const watcher of this.#watchers)
            watcher(this.#state);
    }
}
/** Whether an error is about the link and not the request, so that the next link may do better. */
function isPassing(error) {
    const tokenExpired = error.code === "unauthenticated" && error.refusal === undefined;
    return error.kind === "transport" || tokenExpired;
}
