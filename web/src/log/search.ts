// Searches what the service has stored, not what the page has loaded. A search stays when another log is opened.

import {
  type Accessor,
  batch,
  createComputed,
  createMemo,
  createResource,
  createSignal,
  on,
  onCleanup,
} from "solid-js";
import type { Match, Matches } from "../odu.gen.ts";
import { type CallError, odu, pause, whenLive } from "../service.ts";
import { createDraft } from "../ui/remember.ts";
import { escapePattern, regexMatcher, textMatcher } from "./marks.ts";

export type Search = ReturnType<typeof createSearch>;

export const pageSize = 100;

interface Scope {
  runId: string;
  /** The log on show. */
  logKey: Accessor<string | undefined>;
  /** Whether that log may still grow, or with `everywhere`, any of the run's. */
  growing(everywhere: boolean): boolean;
  open(match: Match): void;
}

/** Where a page of matches starts, and how many come before it. */
interface Cursor {
  after?: string;
  skipped: number;
}

export function createSearch(scope: Scope) {
  const [form, setForm] = createDraft(`search ${scope.runId}`, { text: "", regex: false, everywhere: false });
  const key = createMemo(() => (form.everywhere ? undefined : scope.logKey()));
  const pattern = createMemo(() => form.text && (form.regex ? form.text : `(?i)${escapePattern(form.text)}`));
  const growing = createMemo(() => scope.growing(form.everywhere));

  /** The pages that lead to the one on show, which is the last. */
  const [trail, setTrail] = createSignal<Cursor[]>([{ skipped: 0 }]);
  const [found, setFound] = createSignal<Matches>();
  const [current, setCurrent] = createSignal(-1);
  const [error, setError] = createSignal<CallError>();
  const skipped = () => trail().at(-1)?.skipped ?? 0;
  let abort = new AbortController();
  onCleanup(() => abort.abort());

  // A page may be empty although more follow, since the service bounds its work for each.
  async function fetchPage(after: string | undefined, signal: AbortSignal): Promise<Matches> {
    const logs = key() ? { key: key() } : { runId: scope.runId };
    const input = { ...logs, pattern: pattern(), limit: pageSize, after };
    const page = await whenLive(() => odu.call("log.search", input, signal), signal);
    return page.matches.length === 0 && page.next ? fetchPage(page.next, signal) : page;
  }

  /** Shows the last page of `pages`, and asks for it again for as long as the answer can change. */
  async function load(pages: Cursor[], options: { delay?: number; onLoaded?(page: Matches): void } = {}) {
    abort.abort();
    abort = new AbortController();
    const { signal } = abort;
    let { delay = 0, onLoaded } = options;
    try {
      for (let again = true; again; ) {
        await pause(delay);
        if (signal.aborted) return;
        again = growing();
        const began = performance.now();
        const page = await fetchPage(pages.at(-1)?.after, signal);
        batch(() => {
          setTrail(pages);
          setError(undefined);
          if (JSON.stringify(page) !== JSON.stringify(found())) setFound(page);
        });
        onLoaded?.(page);
        onLoaded = undefined;
        delay = Math.max(500, 5 * (performance.now() - began));
      }
    } catch (thrown) {
      if (!signal.aborted) setError(thrown as CallError);
    }
  }

  createComputed(
    on([pattern, key], () => {
      abort.abort();
      setTrail([{ skipped: 0 }]);
      setFound(undefined);
      setError(undefined);
      setCurrent(-1);
      if (pattern()) load(trail(), { delay: 150 });
    }),
  );
  // A retry makes a finished log grow again.
  createComputed(on(growing, (now) => now && found() && load(trail()), { defer: true }));

  function choose(index: number) {
    const match = found()?.matches[index];
    setCurrent(match ? index : -1);
    if (match) scope.open(match);
  }

  function nextPage(onLoaded: () => unknown = () => setCurrent(-1)) {
    const page = found();
    if (page?.next) load([...trail(), { after: page.next, skipped: skipped() + page.matches.length }], { onLoaded });
  }

  /** Goes to the next match or the one before, round the ends. At the end it asks again, as there may be more by now. */
  function step(by: 1 | -1) {
    if (!pattern()) return;
    const matches = found()?.matches ?? [];
    const to = current() + by;
    const last = (page: Matches) => choose(page.matches.length - 1);
    if (matches[to]) choose(to);
    else if (by < 0) load(trail().length > 1 ? trail().slice(0, -1) : trail(), { onLoaded: last });
    else load(trail(), { onLoaded: (page) => pastEnd(page, to) });
  }

  function pastEnd(page: Matches, to: number) {
    if (page.matches[to]) choose(to);
    else if (page.next) nextPage(() => choose(0));
    else if (trail().length > 1) load([{ skipped: 0 }], { onLoaded: () => choose(0) });
    else choose(0);
  }

  // A pattern that does not compile has no marks, and the service says what is wrong with it.
  const [regex] = createResource(
    () => form.regex && form.text,
    (text) => regexMatcher(text).catch(() => undefined),
  );
  const matcher = createMemo(() => {
    if (!form.text) return undefined;
    return form.regex ? regex.latest : textMatcher(form.text);
  });

  return { form, setForm, found, skipped, current, error, growing, matcher, choose, step, nextPage };
}
