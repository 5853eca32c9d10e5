import { Show } from "solid-js";
import { count, runPath, shellWords, shortSha, some } from "../format.ts";
import type { FailureHistory } from "../odu.gen.ts";

const headings = { new: "New", known: "Known", flaky: "Flaky", unknown: "No history" };

function sentence({ kind, base = "", failures = 0, passes = 0, newTests, knownTests }: FailureHistory): string {
  const at = `at the base, ${shortSha(base)}`;
  if (kind === "flaky") return `It has failed ${count(failures, "time")} and passed ${passes} on this same content`;
  if (kind === "known") return `It failed in the same way ${at}`;
  if (kind === "unknown") return base ? `No run says how it does ${at}` : "There is no earlier commit to compare with";
  if (!knownTests?.length && !newTests?.length) return `It did not fail in this way ${at}`;
  return `New: ${some(newTests ?? [])}. Already failing ${at}: ${some(knownTests ?? []) || "others"}`;
}

/** Says whether a failure is new, known or flaky, judged by the stored runs. */
export function History(props: { history: FailureHistory; node: string }) {
  const unlisted = () => (props.history.changedTotal ?? 0) - (props.history.changed?.length ?? 0);
  return (
    <p class="history">
      <span class="tag" classList={{ warn: props.history.kind !== "unknown" }}>
        {headings[props.history.kind]}
      </span>{" "}
      {sentence(props.history)}
      <Show when={props.history.runId}>
        {(runId) => (
          <>
            {" "}
            (<a href={`${runPath(runId())}?${new URLSearchParams({ node: props.node })}`}>{props.history.runName}</a>)
          </>
        )}
      </Show>
      .
      <Show when={props.history.changed?.length}>
        {" "}
        Changed since: {props.history.changed?.join(", ")}
        {unlisted() > 0 && ` and ${unlisted()} more`}.
      </Show>
      <Show when={props.history.suggestion}>
        {(argv) => (
          <>
            {" "}
            To find out, run <code>{shellWords(argv())}</code>
          </>
        )}
      </Show>
    </p>
  );
}
