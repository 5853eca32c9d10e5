import { createResource, createSignal, For, Match, Show, Switch } from "solid-js";
import { count } from "../format.ts";
import { online } from "../service.ts";
import { Loading } from "../ui/Empty.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Notice } from "../ui/Notice.tsx";
import { type PatchedFile, readPatch } from "./patch.ts";

/** How much of a patch is read, in characters. The download has the rest. */
const mostText = 1 << 20;
/** Files start folded once this many lines are on show. */
const mostLines = 1500;

async function fetchPatch(href: string): Promise<{ files: PatchedFile[]; cut: boolean }> {
  const answer = await fetch(href);
  if (!answer.ok || !answer.body) throw new Error(await answer.text());
  const reader = answer.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    text += part.value;
    if (text.length > mostText) await reader.cancel();
  }
  return { files: readPatch(text.slice(0, mostText)), cut: text.length > mostText };
}

/** The patch at an address, which is read again when `version` changes. */
export function Diff(props: { href: string; version?: unknown }) {
  const [patch] = createResource(
    () => online() && [props.href, props.version],
    () => fetchPatch(props.href),
  );
  return (
    <Switch fallback={<Loading />}>
      <Match when={patch.error}>
        <Notice tone="bad">
          <b>The patch cannot be read.</b> {patch.error.message}
        </Notice>
      </Match>
      <Match when={patch.latest} keyed>
        {({ files, cut }) => {
          let shown = 0;
          return (
            <>
              {files.map((file) => {
                shown += file.lines.length;
                return <File file={file} open={shown <= mostLines} />;
              })}
              {cut && <p class="muted">The patch goes on. Download it to see the rest.</p>}
            </>
          );
        }}
      </Match>
    </Switch>
  );
}

const signs = { added: "+", removed: "-", context: " ", hunk: "" };

function File(props: { file: PatchedFile; open: boolean }) {
  const { path, notes, lines } = props.file;
  const [open, setOpen] = createSignal(props.open);
  const changed = (kind: string) => lines.filter((line) => line.kind === kind).length;
  return (
    <details class="card patched" open={props.open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <b class="mono">{path}</b>
        <For each={notes}>{(note) => <span class="tag">{note}</span>}</For>
        <Show when={lines.length > 0}>
          <span class="muted">
            {count(changed("added"), "line")} added, {changed("removed")} removed
          </span>
        </Show>
      </summary>
      <Show when={open() && lines.length > 0}>
        <pre class="numbered">
          {lines.map(({ kind, text, number }) => (
            <span class={kind} data-line={number ?? ""}>
              <span>{`${signs[kind]}${text}\n`}</span>
            </span>
          ))}
        </pre>
      </Show>
    </details>
  );
}
