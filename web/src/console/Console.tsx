import { useQuery, useStream } from "@odu-ci/surface-client/solid";
import { useNavigate, useParams } from "@solidjs/router";
import { createComputed, createEffect, For, Match, on, Show, Switch } from "solid-js";
import { createStore, reconcile } from "solid-js/store";
import type { ScriptEntry } from "../odu.gen.ts";
import { odu, randomHex, useRequests } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Loading, Missing } from "../ui/Empty.tsx";
import { useKeys } from "../ui/keys.tsx";
import { useTab } from "../ui/Mark.tsx";
import { Problem } from "../ui/Notice.tsx";
import { Entry } from "./Entry.tsx";
import { createEditor } from "./editor.ts";
import "./console.css";

/** A name costs nothing: the service stores a console only when a script runs in it. */
function freshPath(): string {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `/repl/${stamp}-${randomHex(2)}`;
}

export default function Console() {
  const params = useParams();
  const navigate = useNavigate();
  const newest = useQuery(odu, "script.list", () => (params.session ? undefined : { limit: 1 }));
  createEffect(() => {
    const sessions = newest.value()?.sessions;
    if (sessions) navigate(sessions[0] ? `/repl/${sessions[0].session}` : freshPath(), { replace: true });
  });
  return (
    <Switch fallback={<Loading />}>
      <Match when={params.session} keyed>
        {(session) => <Session session={session} />}
      </Match>
      <Match when={newest.error()?.code === "unknown_member"}>
        <Missing title="No console">This build of Odu leaves the console out.</Missing>
      </Match>
      <Match when={newest.error()}>
        <div class="page">
          <Problem error={newest.error()} />
        </div>
      </Match>
    </Switch>
  );
}

const shownEntries = 100;

function Session(props: { session: string }) {
  const { session } = props;
  useTab(() => "Console");
  const navigate = useNavigate();
  const guide = useQuery(odu, "script.guide", () => ({}));
  const stream = useStream(
    odu,
    "scripts",
    () => ({ session }),
    (known: ScriptEntry[] | undefined, frame) => {
      const merged = [...(frame.snapshot ? [] : (known ?? [])), ...frame.entries];
      const latest = new Map(merged.map((entry) => [entry.offset, entry]));
      return [...latest.values()].sort((a, b) => a.offset - b.offset).slice(-shownEntries);
    },
  );
  const [entries, setEntries] = createStore<ScriptEntry[]>([]);
  createComputed(() => setEntries(reconcile(structuredClone(stream.value() ?? []), { key: "offset" })));

  const requests = useRequests();
  async function run() {
    const code = editor.text();
    if (!code.trim() || !requests.ready()) return;
    // The entry comes back through the stream, like anyone else's.
    const taken = await requests.send(code, (requestId) =>
      odu.call("script.run", { code, session, requestId, deadlineMs: 0 }),
    );
    if (taken && editor.text() === code) editor.set("");
    if (taken) history.scrollTop = history.scrollHeight;
  }
  const cancel = (offset: number) =>
    requests.send(["cancel", offset], () => odu.call("script.cancel", { session, offset }));
  const editor = createEditor({ run, guide: guide.value, entries: () => entries });
  useKeys("Console", [
    { key: "i", label: "Write a script", run: () => editor.focus() },
    { key: "Ctrl Enter", label: "Run it" },
    { key: "Ctrl Space", label: "Complete" },
    { key: "Esc", label: "Leave the editor" },
  ]);

  let history!: HTMLDivElement;
  let atEnd = true;
  createEffect(on(stream.value, () => atEnd && history.scrollTo(0, history.scrollHeight)));

  return (
    <div class="console">
      <header>
        <h1>Console</h1>
        <span class="mono muted clip" title="Share this page's address, or give this name to script_run.">
          {session}
        </span>
        <Button icon="plus" hint="Start another console" onPress={() => navigate(freshPath())}>
          New
        </Button>
      </header>
      <div
        class="entries"
        ref={history}
        onScroll={() => {
          atEnd = history.scrollHeight - history.scrollTop - history.clientHeight < 40;
        }}
      >
        <Problem error={stream.error()} />
        <Show when={stream.value()} fallback={stream.error() ? undefined : <Loading />}>
          <Show when={(entries[0]?.offset ?? 1) > 1}>
            <p class="muted">Only the newest {shownEntries} entries are shown.</p>
          </Show>
          <For each={entries} fallback={<Welcome />}>
            {(entry) => (
              <Entry entry={entry} onEdit={() => editor.set(entry.code ?? "")} onCancel={() => cancel(entry.offset)} />
            )}
          </For>
        </Show>
      </div>
      <footer>
        <Problem error={requests.error()} onDismiss={requests.dismiss} />
        <div class="prompt card">
          {editor.element}
          <Button primary icon="play" hint="Ctrl or ⌘, and Enter" disabled={!requests.ready()} onPress={run}>
            Run
          </Button>
        </div>
        <div class="examples">
          <span>Examples</span>
          <For each={guide.value()?.examples}>
            {(example) => (
              <button type="button" class="chip" onClick={() => editor.set(example.code.trimEnd())}>
                <span class="clip">{example.title}</span>
              </button>
            )}
          </For>
        </div>
      </footer>
    </div>
  );
}

function Welcome() {
  return (
    <div class="empty">
      <h2>Ask about your runs</h2>
      <p>
        Scripts are TypeScript. The service checks and runs them against Odu's verbs, as in{" "}
        <code>await odu.run_list({"{}"})</code>. The last expression is the result, and <code>results[0].data</code> is
        the one before.
      </p>
      <p>A person or an agent who opens this console sees the same entries. Nothing is stored until the first Run.</p>
    </div>
  );
}
