import { createSignal, For, onMount, Show } from "solid-js";
import type { Failure, Snippet } from "../odu.gen.ts";
import { Button } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { EditorChoice, FileLink } from "./editors.tsx";
import { History } from "./History.tsx";

/** The tested source around the place of a failure. */
function Source(props: { snippet: Snippet; repoRoot: string }) {
  const numberOf = (index: number) => props.snippet.firstLine + index;
  return (
    <figure class="source">
      <figcaption>
        <FileLink repoRoot={props.repoRoot} file={props.snippet.file} line={props.snippet.line} />
        <EditorChoice />
      </figcaption>
      <pre class="numbered">
        <For each={props.snippet.lines}>
          {(text, i) => (
            <span data-line={numberOf(i())} classList={{ faulty: numberOf(i()) === props.snippet.line }}>
              <span>{`${text}\n`}</span>
            </span>
          )}
        </For>
      </pre>
    </figure>
  );
}

/** The service's diagnosis of one failure. It folds to make room for a search. */
export function Cause(props: { failure: Failure; repoRoot: string; folded: boolean; showLine(line: number): void }) {
  const omitted = () => props.failure.testsTotal - props.failure.tests.length;
  const [copied, setCopied] = createSignal(false);
  async function copy() {
    await navigator.clipboard.writeText(props.failure.excerpt);
    setCopied(true);
    setTimeout(setCopied, 2000, false);
  }
  return (
    <section class="cause" aria-label="Cause">
      <details open={!props.folded}>
        <summary>
          <Icon name="chevron" />
          <b>{props.failure.excerptSource === "reporter" ? "Why it failed" : "How it ended"}</b>
          <span>
            {props.failure.excerptSource === "tail" && "the last lines of the log"}
            {props.failure.excerptSource === "reporter" && props.failure.excerptTruncated && "the log has more"}
          </span>
        </summary>
        <div
          class={`cause-body ${props.failure.excerptSource}`}
          tabindex="0"
          // The end of a log says the most in its last lines.
          ref={(body) => onMount(() => props.failure.excerptSource === "tail" && body.scrollTo(0, body.scrollHeight))}
        >
          <Show when={props.failure.tests.length > 0}>
            <ul aria-label="Failing tests">
              <For each={props.failure.tests}>
                {(test) => (
                  <li>
                    <b>{test.name}</b>
                    <Show when={test.file}>
                      {(file) => <FileLink repoRoot={props.repoRoot} file={file()} line={test.line} />}
                    </Show>
                  </li>
                )}
              </For>
              <Show when={omitted() > 0}>
                <li>and {omitted()} more</li>
              </Show>
            </ul>
          </Show>
          <Show when={props.failure.history}>
            {(history) => <History history={history()} node={props.failure.node} />}
          </Show>
          <Show when={props.failure.hint}>
            <p class="hint">
              <b>Hint:</b> {props.failure.hint}
            </p>
          </Show>
          <div class="evidence">
            <pre>{props.failure.excerpt}</pre>
            <Show when={props.failure.snippet}>
              {(snippet) => <Source snippet={snippet()} repoRoot={props.repoRoot} />}
            </Show>
          </div>
        </div>
      </details>
      <div class="actions">
        <Show when={props.failure.excerptLine}>
          {(line) => (
            <Button quiet onPress={() => props.showLine(line())}>
              Show in log
            </Button>
          )}
        </Show>
        <Show when={isSecureContext && props.failure.excerpt}>
          <Button
            quiet
            icon={copied() ? "check" : "copy"}
            label={copied() ? "Copied" : "Copy the excerpt"}
            onPress={copy}
          />
        </Show>
      </div>
    </section>
  );
}
