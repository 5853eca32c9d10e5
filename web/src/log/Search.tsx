import { type Accessor, createComputed, createMemo, createSignal, For, on, onCleanup, Show } from "solid-js";
import { count, nodeName } from "../format.ts";
import type { Match } from "../odu.gen.ts";
import { type CallError, odu } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Problem } from "../ui/Notice.tsx";
import { SearchBox } from "../ui/SearchBox.tsx";

export type Search = ReturnType<typeof createSearch>;

const pageSize = 100;

/** Searches what the service has stored, not what the page has loaded. It outlives the log on show. */
export function createSearch(runId: string, logKey: Accessor<string | undefined>, open: (match: Match) => void) {
  const [text, setText] = createSignal("");
  const [regex, setRegex] = createSignal(false);
  const [everywhere, setEverywhere] = createSignal(false);
  const [found, setFound] = createSignal<{ matches: Match[]; next: string | null; skipped: number }>();
  const [current, setCurrent] = createSignal(-1);
  const [error, setError] = createSignal<CallError>();
  let input!: HTMLInputElement;
  let abort = new AbortController();
  let loading = false;
  let stepWhenLoaded = false;

  const escaped = () => text().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const literal = createMemo(() => (text() && !regex() ? new RegExp(`(${escaped()})`, "i") : undefined));
  const key = createMemo(() => (everywhere() ? undefined : logKey()));
  const pattern = createMemo(() => text() && (regex() ? text() : `(?i)${escaped()}`));

  async function load(skipped: number, from?: string) {
    abort.abort();
    abort = new AbortController();
    const { signal } = abort;
    loading = true;
    try {
      const scope = key() ? { key: key() } : { runId };
      // A page may be empty although more follow, since the service bounds its work for each.
      let after = from;
      do {
        const page = await odu.call("log.search", { ...scope, pattern: pattern(), limit: pageSize, after }, signal);
        after = page.matches.length === 0 ? (page.next ?? undefined) : undefined;
        if (after || (from && page.matches.length === 0)) setFound((last) => last && { ...last, next: page.next });
        else {
          setFound({ ...page, skipped });
          setCurrent(-1);
        }
      } while (after);
      loading = false;
      if (stepWhenLoaded) step(1);
    } catch (thrown) {
      if (signal.aborted) return;
      loading = false;
      setError(thrown as CallError);
    }
    stepWhenLoaded = false;
  }

  createComputed(
    on([pattern, key], () => {
      setFound(undefined);
      setError(undefined);
      stepWhenLoaded = false;
      loading = !!pattern();
      const timer = pattern() ? setTimeout(load, 150, 0) : undefined;
      onCleanup(() => {
        clearTimeout(timer);
        abort.abort();
      });
    }),
  );

  function choose(index: number) {
    const match = found()?.matches[index];
    if (!match) return;
    const typing = document.activeElement === input;
    setCurrent(index);
    open(match);
    // Opening another node's log builds the box anew.
    setTimeout(() => {
      if (typing) input.focus();
      document.querySelector(".matches [aria-current=true]")?.scrollIntoView({ block: "nearest" });
    });
  }

  function more() {
    const page = found();
    if (page?.next) load(page.skipped + page.matches.length, page.next);
  }

  function step(by: number) {
    const page = found();
    const to = current() + by;
    const wraps = page && to >= page.matches.length && to > 0 && (page.next || page.skipped > 0);
    if (loading || wraps) {
      stepWhenLoaded = true;
      if (!loading) page?.next ? more() : load(0);
    } else if (page) {
      choose((Math.max(to, -1) + page.matches.length) % page.matches.length);
    }
  }

  const Box = () => (
    <>
      <SearchBox
        ref={input}
        label={everywhere() ? "Search all logs" : "Search this log"}
        shortcut="/"
        value={text()}
        onInput={setText}
        onKeyDown={(event) => event.key === "Enter" && step(event.shiftKey ? -1 : 1)}
      />
      <Show when={text()}>
        <Button quiet pressed={regex()} hint="An RE2 regular expression" onPress={() => setRegex(!regex())}>
          Regex
        </Button>
        <Button quiet pressed={everywhere()} hint="Every log of this run" onPress={() => setEverywhere(!everywhere())}>
          All logs
        </Button>
      </Show>
    </>
  );

  const summary = () => {
    const page = found();
    if (!page) return "Searching…";
    const total = page.skipped + page.matches.length;
    const place = current() >= 0 ? `${page.skipped + current() + 1} of ` : "";
    return total === 0 ? "No match" : place + count(total, "match", "matches") + (page.next ? " so far" : "");
  };

  const Results = () => (
    <Show when={text() && !error()} fallback={<Problem error={error()} />}>
      <div class="matches">
        <p>
          <span role="status">{summary()}</span>
          <Show when={found()?.next}>
            <Button quiet onPress={more}>
              Next {pageSize}
            </Button>
          </Show>
        </p>
        <ol aria-label="Matches">
          <For each={found()?.matches}>
            {(match, index) => (
              <li>
                <button type="button" aria-current={index() === current()} onClick={() => choose(index())}>
                  <span>
                    {everywhere() && `${nodeName(match.node)}:`}
                    {match.line}
                  </span>
                  <span class="clip">{match.text}</span>
                </button>
              </li>
            )}
          </For>
        </ol>
      </div>
    </Show>
  );

  return { Box, Results, literal, active: () => !!text(), focus: () => input.select() };
}
