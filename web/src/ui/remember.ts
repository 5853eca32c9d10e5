// Keeps what the user entered and where they had scrolled, through reloads and Back, until the tab closes.

import { useLocation } from "@solidjs/router";
import { type Accessor, createEffect, createMemo, on, onCleanup } from "solid-js";
import { createStore } from "solid-js/store";

function recall<T>(key: string): Partial<T> {
  return JSON.parse(sessionStorage.getItem(key) ?? "{}");
}

/** A store that comes back as it was left, after a reload or Back. */
export function createDraft<T extends object>(key: string, initial: T) {
  const [draft, setDraft] = createStore<T>({ ...initial, ...recall<T>(key) });
  createEffect(() => sessionStorage.setItem(key, JSON.stringify(draft)));
  return [draft, setDraft] as const;
}

interface Place {
  top: number;
  /** The link that had the focus. */
  link: string | null;
}

/**
 * Keeps the scroll position and the focused link of each address, and puts them back once `ready` says that
 * the address's content is there. The browser would do this for the window, but here `main` scrolls.
 */
export function usePlace(ready: Accessor<boolean>) {
  const location = useLocation();
  const key = createMemo(() => `place ${location.pathname}${location.search}`);
  const main = () => document.querySelector("main");
  let shown: string | undefined;

  createEffect(
    on([key, ready], () => {
      if (!ready() || shown === key()) return;
      shown = key();
      const { top = 0, link } = recall<Place>(shown);
      main()?.scrollTo(0, top);
      if (link && !document.activeElement?.matches("input"))
        document.querySelector<HTMLElement>(`main a[href="${CSS.escape(link)}"]`)?.focus({ preventScroll: true });
    }),
  );

  function save() {
    if (shown !== key()) return;
    const place: Place = { top: main()?.scrollTop ?? 0, link: document.activeElement?.getAttribute("href") ?? null };
    sessionStorage.setItem(shown, JSON.stringify(place));
  }
  const listening = new AbortController();
  for (const type of ["scroll", "focusin"])
    document.addEventListener(type, save, { capture: true, signal: listening.signal });
  onCleanup(() => listening.abort());
}
