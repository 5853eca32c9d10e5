// React hooks over the stores. Each subscription lasts as long as its component.
// An input is compared by its JSON, so it need not be memoised. While it is undefined, nothing is subscribed to.
import { useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import * as stores from "./store.js";
/** Any store's current value. */
export function useStore(store) {
    return useSyncExternalStore(store.subscribe, store.get, store.get);
}
/** The link's state. */
export function useLink(client) {
    return useStore(useMemo(() => stores.linkStore(client), [client]));
}
/** True once the server is another build than the one that served this page: offer to reload. */
export function useOutdated(client) {
    return useStore(useMemo(() => stores.outdatedStore(client), [client]));
}
export function useCell(client, name) {
    return useStore(useMemo(() => stores.cellStore(client, name), [client, name]));
}
/** A whole collection, by key. Each change gives a new map. */
export function useCollection(client, name) {
    return useStore(useMemo(() => stores.collectionStore(client, name), [client, name]));
}
/** One item of a collection. */
export function useItem(client, name, key) {
    return useStore(useMemo(() => (key === undefined ? idle : stores.itemStore(client, name, key)), [client, name, key]));
}
/** A stream, folded into a value. `fold` gets undefined with the first frame of each subscription. */
export function useStream(client, name, input, fold) {
    const current = useStable(input);
    const latestFold = useLatest(fold);
    const store = useMemo(() => {
        if (current === undefined)
            return idle;
        return stores.streamStore(client, name, current, (value, frame) => latestFold.current(value, frame));
    }, [client, name, current, latestFold]);
    return useStore(store);
}
/** Calls `handle` for each occurrence. Those that happen while the link is down are missed. */
export function useEvent(client, name, input, handle) {
    const current = useStable(input);
    const latestHandle = useLatest(handle);
    useEffect(() => {
        if (current === undefined)
            return undefined;
        const next = (events) => {
            for (const event of events)
                latestHandle.current(event);
        };
        return client.follow(`surface/${name}/get`, current, { next });
    }, [client, name, current, latestHandle]);
}
/** The answer of a procedure that only reads. It is asked again for a new input, on `refresh`, and after a loss. */
export function useQuery(client, name, input) {
    const current = useStable(input);
    const store = useMemo(() => (current === undefined ? idle : stores.queryStore(client, name, current)), [client, name, current]);
    const remote = useStore(store);
    return useMemo(() => ({ ...remote, refresh: store.refresh }), [remote, store]);
}
const idle = {
    get: () => stores.unknown,
    subscribe: () => () => { },
    refresh: () => { },
};
/** The same object for as long as the input has the same JSON. */
function useStable(input) {
    const text = JSON.stringify(input);
    return useMemo(() => (text === undefined ? undefined : JSON.parse(text)), [text]);
}
/** Lets a subscription call the newest function without being opened anew at each render. */
function useLatest(value) {
    const latest = useRef(value);
    useEffect(() => {
        latest.current = value;
    });
    return latest;
}
