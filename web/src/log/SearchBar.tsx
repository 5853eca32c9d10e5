import { createEffect, Index, on, onCleanup, onMount, Show } from "solid-js";
import { count, nodeName } from "../format.ts";
import { online } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { useKeys } from "../ui/keys.tsx";
import { Problem } from "../ui/Notice.tsx";
import { SearchBox } from "../ui/SearchBox.tsx";
import { pageSize, type Search } from "./search.ts";

// Opening another node's log builds the bar anew, and the new box takes over the focus.
let hadFocus = false;

export function SearchBar(props: { search: Search }) {
  const { form, setForm, step } = props.search;
  let input!: HTMLInputElement;
  onMount(() => hadFocus && input.focus({ preventScroll: true }));
  onCleanup(() => {
    hadFocus = document.activeElement === input;
    setTimeout(() => {
      hadFocus = false;
    });
  });
  useKeys("Search", [
    { key: "/", label: "Search the whole log", run: () => input.select() },
    { key: "Enter", label: "Next match; with Shift, the one before" },
  ]);

  return (
    <>
      <SearchBox
        ref={input}
        label={form.everywhere ? "Search all logs" : "Search this log"}
        shortcut="/"
        value={form.text}
        onInput={(text) => setForm({ text })}
        onKeyDown={(event) => event.key === "Enter" && step(event.shiftKey ? -1 : 1)}
      />
      <Show when={form.text}>
        <Button quiet pressed={form.regex} hint="An RE2 regular expression" onPress={() => setForm("regex", not)}>
          Regex
        </Button>
        <Button quiet pressed={form.everywhere} hint="Every log of this run" onPress={() => setForm("everywhere", not)}>
          All logs
        </Button>
      </Show>
    </>
  );
}

const not = (on: boolean) => !on;

export function SearchResults(props: { search: Search }) {
  const { form, found, current, skipped, error, growing, choose, nextPage } = props.search;

  function summary() {
    const page = found();
    if (!page) return online() ? "Searching…" : "The search will run when the service is back.";
    const total = skipped() + page.matches.length;
    const more = page.next || growing() ? " so far" : "";
    if (total === 0) return `No match${more}`;
    const place = current() >= 0 ? `${skipped() + current() + 1} of ` : "";
    return place + count(total, "match", "matches") + more;
  }

  let list: HTMLOListElement | undefined;
  createEffect(on(current, () => list?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" })));

  return (
    <Show when={form.text && !error()} fallback={<Problem error={error()} />}>
      <div class="matches">
        <p>
          <span role="status">{summary()}</span>
          <Show when={found()?.next}>
            <Button quiet onPress={() => nextPage()}>
              Next {pageSize}
            </Button>
          </Show>
        </p>
        <ol ref={list} aria-label="Matches">
          <Index each={found()?.matches}>
            {(match, index) => (
              <li>
                <button type="button" aria-current={index === current()} onClick={() => choose(index)}>
                  <span>
                    {form.everywhere && `${nodeName(match().node)}:`}
                    {match().line}
                  </span>
                  <span class="clip">{match().text}</span>
                </button>
              </li>
            )}
          </Index>
        </ol>
      </div>
    </Show>
  );
}
