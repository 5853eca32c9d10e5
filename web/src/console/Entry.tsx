import { createSignal, For, Match, Show, Switch } from "solid-js";
import { unwrap } from "solid-js/store";
import { bytes, duration } from "../format.ts";
import type { ScriptEntry, ScriptError } from "../odu.gen.ts";
import { type CallError, odu } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Mark } from "../ui/Mark.tsx";
import { Problem } from "../ui/Notice.tsx";
import { When } from "../ui/RunFacts.tsx";
import { highlight } from "./editor.ts";

const headings = {
  type: "Type error: nothing ran",
  thrown: "It threw",
  limit: "Over a limit",
  fault: "The console failed",
};

export function Entry(props: { entry: ScriptEntry; onEdit(): void; onCancel(): void }) {
  const { entry } = props;
  const [loaded, setLoaded] = createSignal<ScriptEntry>();
  const [error, setError] = createSignal<CallError>();
  const load = () =>
    odu.call("script.read", { session: entry.session, offset: entry.offset, full: true }).then(setLoaded, setError);
  const data = () => loaded()?.data ?? unwrap(entry.data);
  const faultyLines = () => [entry.error?.line, ...(entry.error?.diagnostics ?? []).map(({ line }) => line)];

  return (
    <article class="entry card" aria-label={`Entry ${entry.offset}`}>
      <header>
        <Mark look={entry.status === "succeeded" ? "ok" : entry.status} label={entry.status} />
        <b class="mono" title={`results.byOffset(${entry.offset})`}>
          #{entry.offset}
        </b>
        <span class="muted">
          <When at={entry.requestedAt} />
          {entry.settledAt && entry.status !== "lost" ? `, took ${duration(entry.settledAt - entry.requestedAt)}` : ""}
        </span>
        <Show when={entry.status === "running"}>
          <Button quiet danger onPress={props.onCancel}>
            Cancel
          </Button>
        </Show>
        <Button quiet hint="Put this script in the editor" onPress={props.onEdit}>
          Edit
        </Button>
      </header>
      <pre class="code numbered">
        <For each={highlight(entry.code?.trimEnd() ?? "")}>
          {(pieces, i) => (
            <span data-line={i() + 1} classList={{ faulty: faultyLines().includes(i() + 1) }}>
              <span>
                {pieces}
                {"\n"}
              </span>
            </span>
          )}
        </For>
      </pre>
      <Show when={entry.console.length > 0}>
        <pre class="output muted" tabindex="0">
          {entry.console.join("\n")}
          {entry.consoleCut && "\n… it printed more than is kept"}
        </pre>
      </Show>
      <Switch>
        <Match when={entry.error}>{(failure) => <Failed error={failure()} />}</Match>
        <Match when={entry.status === "lost"}>
          <p class="output muted">The service ended while it ran. It will not run again by itself.</p>
        </Match>
        <Match when={entry.status !== "succeeded"}>
          <p class="output muted">{entry.status === "running" ? "Running…" : "Cancelled."}</p>
        </Match>
        <Match when={entry.large && !loaded()}>
          <div class="output">
            <Button onPress={load}>Show the result ({bytes(entry.dataBytes ?? 0)})</Button>
            <Problem error={error()} />
          </div>
        </Match>
        <Match when={true}>
          <pre class="output result" tabindex="0">
            {data() === undefined ? <span class="muted">undefined</span> : JSON.stringify(data(), null, 2)}
          </pre>
        </Match>
      </Switch>
    </article>
  );
}

function Failed(props: { error: ScriptError }) {
  return (
    <div class="output failure">
      <b>{headings[props.error.kind]}</b>
      <For
        each={props.error.diagnostics}
        fallback={
          <pre>
            {props.error.line && <span class="muted">line {props.error.line}: </span>}
            {props.error.code && `${props.error.code}: `}
            {props.error.message}
          </pre>
        }
      >
        {({ line, column, message }) => (
          <pre>
            <span class="muted">
              {line}:{column}
            </span>{" "}
            {message}
          </pre>
        )}
      </For>
    </div>
  );
}
