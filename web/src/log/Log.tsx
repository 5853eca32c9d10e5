import { createEffect, createMemo, For, Match, on, Show, Switch } from "solid-js";
import { bytes } from "../format.ts";
import { online } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { useKeys } from "../ui/keys.tsx";
import { Notice } from "../ui/Notice.tsx";
import { type Span, spans } from "./ansi.ts";
import { marksOf, type Range, withMarks } from "./marks.ts";
import type { LogRow } from "./rows.ts";
import { SearchBar, SearchResults } from "./SearchBar.tsx";
import type { Search } from "./search.ts";
import { createLogSource } from "./source.ts";
import { createViewport } from "./viewport.ts";
import "./log.css";

interface Props {
  /** Read once: a log with another key is another Log. */
  logKey: string;
  fileName: string;
  /** The marked line. The view goes there whenever this is read anew. */
  line: number | undefined;
  lineHref(line: number): string;
  search: Search;
  /** The reader has started to read here, and should not be taken elsewhere. */
  onEngage(): void;
}

export function Log(props: Props) {
  let scroller!: HTMLDivElement;
  let list!: HTMLDivElement;
  const source = createLogSource(props.logKey);
  const placeOf = (line: number) => ({ line, matcher: props.search.matcher() });
  const view = createViewport(source, props.line ? placeOf(props.line) : "end", () => [scroller, list]);
  const marks = createMemo(() => {
    const matcher = props.search.matcher();
    return matcher && marksOf(view.rows(), matcher);
  });
  const open = () => source.state()?.open;
  const empty = () => !source.state()?.size;

  createEffect(
    on(
      () => props.line,
      (line) => line && view.go(placeOf(line)),
      { defer: true },
    ),
  );
  createEffect(() => view.loaded() && !view.following() && props.onEngage());

  const toStart = () => view.go({ offset: 0 });
  const toEnd = () => view.go("end");
  let download!: HTMLAnchorElement;
  useKeys("Log", [
    { key: "l", label: "Focus the log, to scroll it", run: () => scroller.focus() },
    { key: "g", label: "Start of the log", run: toStart },
    { key: "G", label: "End of the log, and follow", run: toEnd },
    { key: "d", label: "Download", run: () => download.click() },
  ]);

  return (
    <section class="log" aria-label="Log">
      <div class="log-bar">
        <SearchBar search={props.search} />
        <span class="log-state">
          <Show when={open()}>
            <span class="tag" classList={{ info: view.following() }}>
              {view.following() ? "following" : "paused"}
            </span>
          </Show>
          <Show when={source.state()}>{(state) => <span class="log-size">{bytes(state().size)}</span>}</Show>
        </span>
        <Button quiet icon="up" label="Go to the start" disabled={empty()} onPress={toStart} />
        <Button quiet icon="down" label="Go to the end" disabled={empty()} onPress={toEnd} />
        <a
          ref={download}
          class="button quiet square"
          href={`/download/log/${encodeURIComponent(props.logKey)}`}
          download={props.fileName}
          aria-label="Download the log"
          aria-disabled={!online()}
          title="Download the log"
          onClick={(event) => online() || event.preventDefault()}
        >
          <Icon name="download" />
        </a>
      </div>
      <SearchResults search={props.search} />
      <Switch>
        <Match when={source.error()}>
          {(error) => (
            <Notice tone="bad">
              <b>The log cannot be read.</b> {error().message}
            </Notice>
          )}
        </Match>
        <Match when={source.state() && !open() && !source.state()?.complete}>
          <Notice tone="warn">
            <b>This log is incomplete.</b> Some of the recipe's output was not kept.
          </Notice>
        </Match>
      </Switch>

      <div
        ref={scroller}
        class="log-scroll"
        role="log"
        aria-live="off"
        aria-label="Output"
        aria-busy={!view.loaded()}
        tabindex="0"
        onKeyDown={(event) => {
          const jump = { Home: toStart, End: toEnd }[event.key];
          if (jump) event.preventDefault();
          jump?.();
        }}
      >
        <div style={{ height: `${view.blank().above}px` }} />
        <div ref={list} class="log-rows" style={{ "--digits": String(view.rows().at(-1)?.line ?? 0).length }}>
          <For each={view.rows()}>{(row) => <Line {...props} row={row} marks={marks()?.get(row)} />}</For>
        </div>
        <div style={{ height: `${view.blank().below}px` }} />
        <Show when={view.loaded() && empty()}>
          <p class="nothing">{open() ? "No output yet." : "It printed nothing."}</p>
        </Show>
      </div>
      <Show when={open() && view.loaded() && !view.following()}>
        <span class="log-follow">
          <Button primary icon="down" onPress={toEnd}>
            Follow
          </Button>
        </span>
      </Show>
    </section>
  );
}

function Line(props: Props & { row: LogRow; marks: Range[] | undefined }) {
  const { row } = props;
  const plainParts = spans(row.style, row.text);
  // Drawing a row again would drop the reader's selection in it.
  const marks = createMemo(() => props.marks, undefined, { equals: (a, b) => String(a) === String(b) });
  const parts = () => (marks() ? withMarks(plainParts, marks() ?? []) : plainParts);
  return (
    <div class="line" classList={{ marked: props.line === row.line }}>
      {row.continues ? (
        <span />
      ) : (
        // biome-ignore lint/a11y/useAnchorContent: CSS draws the number, and aria-label names the link
        <a href={props.lineHref(row.line)} tabindex="-1" data-line={row.line} aria-label={`Line ${row.line}`} replace />
      )}
      <span>{parts().map(styled)}</span>
    </div>
  );
}

function styled(span: Span & { marked?: boolean }) {
  const text = span.marked ? <mark>{span.text}</mark> : span.text;
  if (!span.class) return text;
  return (
    <span class={span.class} style={{ "--fg": span.fg, "--bg": span.bg }}>
      {text}
    </span>
  );
}
