import { useQuery, useStream } from "@odu-ci/surface-client/solid";
import { useNavigate, useParams } from "@solidjs/router";
import { createComputed, createEffect, createSignal, For, Match, on, Show, Switch } from "solid-js";
import { createStore, reconcile } from "solid-js/store";
import { ago } from "../format.ts";
import type { ScriptEntry } from "../odu.gen.ts";
import { odu, randomHex, useRequests } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Loading, Missing } from "../ui/Empty.tsx";
import { useKeys } from "../ui/keys.tsx";
import { useTab } from "../ui/Mark.tsx";
import { Problem } from "../ui/Notice.tsx";
import { createDraft } from "../ui/remember.ts";
import { Entry } from "./Entry.tsx";
import { createEditor } from "./editor.ts";
import "./console.css";

/** A name costs nothing: the service stores a console only when a script runs in it. */
function freshPath(): string {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `/repl/${stamp}-${randomHex(2)}`;
}

const sessionName = /^[a-z0-9][a-z0-9._-]{0,63}$/;

export default function Console() {
  const params = useParams();
  const navigate = useNavigate();
  const newest = useQuery(odu, "script.list", () => (params.session ? undefined : { limit: 1 }));
  // Each command and agent makes consoles of its own, so the one that was open here last comes first.
  createEffect(() => {
    if (!newest.value()) return;
    const session = localStorage.getItem("console") ?? newest.value()?.sessions[0]?.session;
    navigate(session ? `/repl/${session}` : freshPath(), { replace: true });
  });
  return (
    <Switch fallback={<Loading />}>
      <Match when={params.session && !sessionName.test(params.session)}>
        <Missing title="No console has this name">
          A name has up to 64 small letters, digits, dots, dashes and underscores, and starts with a letter or a digit.
        </Missing>
      </Match>
      <Match when={params.session} keyed>
        {(session) => <Session session={session} />}
      </Match>
      <Match when={newest.error()}>
        <div class="page">
          <Problem error={newest.error()} />
        </div>
      </Match>
    </Switch>
  );
}

/** The entries of both lists in order, where the later list has the newer state of each. */
function merged(known: ScriptEntry[], newer: ScriptEntry[]): ScriptEntry[] {
  const latest = new Map([...known, ...newer].map((entry) => [entry.offset, entry]));
  return [...latest.values()].sort((a, b) => a.offset - b.offset);
}

function Session(props: { session: string }) {
  const { session } = props;
  useTab(() => "Console");
  localStorage.setItem("console", session);
  const navigate = useNavigate();
  const guide = useQuery(odu, "script.guide", () => ({}));
  const stream = useStream(
    odu,
    "scripts",
    () => ({ session }),
    (known: ScriptEntry[] | undefined, frame) => merged(frame.snapshot ? [] : (known ?? []), frame.entries),
  );
  const [earlier, setEarlier] = createSignal<ScriptEntry[]>([]);
  const [entries, setEntries] = createStore<ScriptEntry[]>([]);
  createComputed(() => {
    const all = merged(earlier(), stream.value() ?? []);
    setEntries(reconcile(structuredClone(all), { key: "offset" }));
  });
  const stored = useQuery(odu, "script.list", () => ({ session, skip: entries.length, limit: 1 }));
  const consoles = useQuery(odu, "script.list", () => ({ limit: 200 }));
  const others = () => consoles.value()?.sessions.filter((other) => other.session !== session) ?? [];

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
  async function showEarlier() {
    const page = await requests.send("earlier", () =>
      odu.call("script.list", { session, skip: entries.length, limit: 100 }),
    );
    setEarlier((known) => merged(known, page?.entries ?? []));
  }
  const [draft, setDraft] = createDraft(`console ${session}`, { code: "" });
  const editor = createEditor({
    draft: draft.code,
    onChange: (code) => setDraft({ code }),
    run,
    guide: guide.value,
    entries: () => entries,
  });
  useKeys("Console", [
    { key: "i", label: "Write a script", run: () => editor.focus() },
    { key: "Ctrl Enter", label: "Run it" },
    { key: "Ctrl Space", label: "Offer completions" },
    { key: "Tab", label: "Take one" },
    { key: "Esc", label: "Leave the editor" },
  ]);

  let history!: HTMLDivElement;
  let atEnd = true;
  createEffect(on(stream.value, () => atEnd && history.scrollTo(0, history.scrollHeight)));

  return (
    <div class="console">
      <header>
        <h1>Console</h1>
        <select
          class="mono"
          aria-label="Consoles"
          title="Share this page's address, or give this name to script_run."
          onChange={({ target }) => navigate(`/repl/${target.value}`)}
        >
          <option selected>{session}</option>
          <For each={others()}>
            {(other) => (
              <option value={other.session}>
                {other.session} ({ago(other.updatedAt, Date.now())})
              </option>
            )}
          </For>
        </select>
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
          <Show when={!stored.stale() && stored.value()?.entries.length}>
            <Button onPress={showEarlier}>Show earlier entries</Button>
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
        <code>await odu.run_list({"{ limit: 5 }"})</code>. The last expression is the result, and{" "}
        <code>results[0].data</code> is the one before.
      </p>
      <p>A person or an agent who opens this console sees the same entries. Nothing is stored until the first Run.</p>
    </div>
  );
}
