// Live values for any framework, or none. The React and Solid hooks are thin layers over these.
export const unknown = { value: undefined, error: undefined, stale: false };
/**
 * `start` runs for the first listener, and the function that it returns after the last one.
 * A store without a listener hears of no refusal, so it compares `refusals` to know when to forget its value.
 */
function createStore(initial, start, refusals = () => 0) {
    const listeners = new Set();
    let current = initial;
    let stop;
    let refusalsWhenStopped;
    const get = () => {
        if (refusalsWhenStopped !== undefined && refusalsWhenStopped !== refusals())
            current = initial;
        return current;
    };
    const set = (value) => {
        if (value === current)
            return;
        current = value;
        for (const listener of [...listeners]) {
            if (listeners.has(listener))
                listener(current);
        }
    };
    const subscribe = (listener) => {
        const own = (value) => listener(value); // one function may listen twice
        current = get();
        refusalsWhenStopped = undefined;
        stop ??= start(set, get);
        listeners.add(own);
        own(current);
        return () => {
            if (!listeners.delete(own) || listeners.size > 0)
                return;
            stop?.();
            stop = undefined;
            refusalsWhenStopped = refusals();
        };
    };
    return { get, subscribe };
}
/** A store of what the server has said. It forgets that after a refusal, since another user may come next. */
function remoteStore(client, start) {
    return createStore(unknown, start, () => client.refusals);
}
/** One subscription, whose frames are folded into a value. The fold starts from undefined with each snapshot. */
function followStore(client, tag, input, fold, batch = (run) => run()) {
    return remoteStore(client, (set, get) => {
        let folded;
        const stop = client.follow(tag, input, {
            opened: () => {
                folded = undefined;
                if (get().error)
                    set({ ...get(), error: undefined });
            },
            next: (frames) => batch(() => {
                folded = fold(folded, frames);
                set({ value: folded, error: undefined, stale: false });
            }),
            lost: () => set({ ...get(), stale: true }),
            // The next token may be another user's.
            refused: (error) => set({ value: undefined, error, stale: false }),
            end: (error) => {
                // After a new token the member may be outside the caller's exposure.
                const value = error?.code === "unknown_member" ? undefined : get().value;
                set({ value, error, stale: false });
            },
        });
        return () => {
            stop();
            if (get().value !== undefined)
                set({ ...get(), stale: true });
        };
    });
}
export function cellStore(client, name) {
    return followStore(client, `surface/${name}/get`, null, (_, values) => values.at(-1));
}
/** A whole collection, by key. Each change gives a new map, in which the other items are the same objects. */
export function collectionStore(client, name) {
    return followStore(client, `surface/${name}/deltas`, null, (applyDeltas));
}
function applyDeltas(before, deltas) {
    let items = new Map(before);
    for (const delta of deltas) {
        if (delta.kind === "snapshot") {
            items = new Map(delta.entries);
            continue;
        }
        for (const [key, value] of delta.upserts)
            items.set(key, value);
        for (const key of delta.removes)
            items.delete(key);
    }
    return items;
}
/** One item of a collection. */
export function itemStore(client, name, key) {
    return followStore(client, `surface/${name}/get`, { key }, (_, values) => {
        const value = values.at(-1);
        return value === undefined ? { present: false } : { present: true, value };
    });
}
/**
 * A stream, folded into a value. `fold` gets undefined with the first frame of
 * each subscription, so nothing from before a reconnect survives the snapshot.
 */
export function streamStore(client, name, input, fold, batch) {
    const foldAll = (value, frames) => frames.reduce((folded, frame) => fold(folded, frame), value);
    return followStore(client, `surface/${name}/get`, input, foldAll, batch);
}
/** The answer of a procedure that only reads. It is asked again when the link returns, and is stale until then. */
export function queryStore(client, name, input) {
    let ask;
    const store = remoteStore(client, (set, get) => {
        let asking;
        ask = async () => {
            asking?.abort();
            asking = new AbortController();
            const { signal } = asking;
            if (client.refusal)
                return set({ value: undefined, error: client.refusal, stale: false });
            set({ ...get(), stale: true });
            if (client.state !== "live")
                return;
            try {
                const value = await client.call(name, input, signal);
                if (!signal.aborted)
                    set({ value, error: undefined, stale: false });
            }
            catch (thrown) {
                const error = thrown;
                if (!signal.aborted && error.kind !== "transport")
                    set({ value: undefined, error, stale: false });
            }
        };
        const unwatch = client.onState(() => ask?.());
        ask();
        return () => {
            unwatch();
            asking?.abort();
            ask = undefined;
        };
    });
    return { ...store, refresh: () => ask?.() };
}
/** The link's state. */
export function linkStore(client) {
    const { subscribe } = createStore(client.state, (set) => {
        set(client.state);
        return client.onState(set);
    });
    return { get: () => client.state, subscribe };
}
/** True once the server is another build than the one that served this page: offer to reload. */
export function outdatedStore(client) {
    return createStore(false, (set) => {
        const own = globalThis.document?.querySelector('meta[name="surface-build"]')?.content;
        return linkStore(client).subscribe((state) => {
            if (state === "incompatible")
                set(true);
            if (state !== "live" || !own)
                return;
            client.request("surface/system/identity", {}).then(({ baked }) => set(!!baked?.buildId && baked.buildId !== own), () => { });
        });
    });
}
