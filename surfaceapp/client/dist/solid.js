// Solid hooks over the stores. Each subscription lasts as long as its owner.
import { batch, createComputed, createMemo, createSignal, onCleanup, untrack } from "solid-js";
import * as stores from "./store.js";
/** Any store, as a signal. */
export function useStore(store) {
    const [value, setValue] = createSignal(store.get());
    onCleanup(store.subscribe((next) => setValue(() => next)));
    return value;
}
/** The link's state. */
export function useLink(client) {
    return useStore(stores.linkStore(client));
}
/** True once the server is another build than the one that served this page: offer to reload. */
export function useOutdated(client) {
    return useStore(stores.outdatedStore(client));
}
export function useCell(client, name) {
    return follow(noInput, () => stores.cellStore(client, name));
}
/** A whole collection, by key. */
export function useCollection(client, name) {
    return follow(noInput, () => stores.collectionStore(client, name));
}
/** One item of a collection. No subscription is held while `key` is undefined. */
export function useItem(client, name, key) {
    return follow(key, (current) => stores.itemStore(client, name, current));
}
/** A stream, folded into a value. `fold` gets undefined with the first frame of each subscription. */
export function useStream(client, name, input, fold) {
    return follow(input, (current) => stores.streamStore(client, name, current, fold, batch));
}
/** Calls `handle` for each occurrence. Those that happen while the link is down are missed. */
export function useEvent(client, name, input, handle) {
    const next = (events) => batch(() => {
        for (const event of events)
            handle(event);
    });
    forEachInput(input, (current) => {
        if (current !== undefined)
            onCleanup(client.follow(`surface/${name}/get`, current, { next }));
    });
}
/**
 * The answer of a procedure that only reads. It is asked again when anything
 * that `input` reads changes, and when the link returns. Until the new answer
 * comes, the old one is kept and marked stale.
 */
export function useQuery(client, name, input) {
    const [remote, show] = createRemote();
    createComputed(() => {
        const current = input();
        if (current === undefined)
            show(stores.unknown);
        else
            onCleanup(stores.queryStore(client, name, current).subscribe(show));
    });
    return remote;
}
const noInput = () => null;
function createRemote() {
    // A fold may change its value in place.
    const [value, setValue] = createSignal(undefined, { equals: false });
    const [error, setError] = createSignal();
    const [stale, setStale] = createSignal(false);
    const show = (next) => batch(() => {
        setStale(next.stale);
        if (next.stale)
            return; // what is shown stays until the fresh value comes
        setValue(() => next.value);
        setError(next.error);
    });
    const remote = { value, error, stale };
    return [remote, show];
}
/** Runs `use` for the input, and again when it changes. An equal input is no change. */
function forEachInput(input, use) {
    const encoded = createMemo(() => JSON.stringify(input()));
    createComputed(() => {
        const text = encoded();
        untrack(() => use(text === undefined ? undefined : JSON.parse(text)));
    });
}
function follow(input, open) {
    const [remote, show] = createRemote();
    forEachInput(input, (current) => {
        if (current === undefined)
            show(stores.unknown);
        else
            onCleanup(open(current).subscribe(show));
    });
    return remote;
}
