import { useQuery } from "@odu-ci/surface-client/solid";
import { useSearchParams } from "@solidjs/router";
import { createComputed, createMemo, createSignal, For, on, onCleanup, Show } from "solid-js";
import { checkoutOf, shortPath } from "../format.ts";
import { odu, useRequests } from "../service.ts";
import { Loading } from "../ui/Empty.tsx";
import { Icon } from "../ui/Icon.tsx";
import { useTab } from "../ui/Mark.tsx";
import { Problem } from "../ui/Notice.tsx";
import { type Start, useStart } from "./Busy.tsx";
import { Options } from "./Options.tsx";
import "./start.css";

export function NewRun() {
  useTab(() => "New run");
  const [params, setParams] = useSearchParams<{ checkout: string; root: string }>();
  const history = useQuery(odu, "run.list", () => ({ limit: 200 }));
  const recent = createMemo(() => {
    const rows = history.value()?.rows.filter((row) => row.repoRoot) ?? [];
    return [...new Map(rows.map((row) => [checkoutOf(row), row.repo]))].slice(0, 6);
  });
  const checkout = createMemo(() => params.checkout ?? recent()[0]?.[0] ?? "");

  // Coming back from an editor or a terminal, HEAD may have moved.
  const [looked, lookAgain] = createSignal(undefined, { equals: false });
  const onFocus = () => lookAgain();
  addEventListener("focus", onFocus);
  onCleanup(() => removeEventListener("focus", onFocus));
  const pipeline = useQuery(odu, "pipeline.read", () => {
    looked();
    return checkout() ? { checkout: checkout(), root: params.root } : undefined;
  });
  // The last answer may be about another checkout, and must not be started from.
  const [answered, setAnswered] = createSignal<string>();
  const asked = () => JSON.stringify([checkout(), params.root]);
  createComputed(on(pipeline.value, () => setAnswered(asked())));
  const current = () => (answered() === asked() ? pipeline.value() : undefined);

  const requests = useRequests();
  const { start, Busy } = useStart(requests);
  let path!: HTMLInputElement;
  let root!: HTMLInputElement;
  const read = () => {
    setParams({ checkout: path.value.trim(), root: root.value.trim() }, { replace: true });
    requests.dismiss();
    lookAgain();
  };
  const launch = async (options: Omit<Start, "checkout" | "expectedSha">, expectedSha: string) => {
    const input = { ...options, checkout: checkout(), root: params.root, expectedSha };
    await start(input, () => input);
    if (requests.error()) lookAgain();
  };

  return (
    <div class="page start">
      <h1>New run</h1>
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          read();
        }}
      >
        <div class="fields">
          <label class="field wide">
            Checkout
            <input
              ref={path}
              class="mono"
              value={checkout()}
              placeholder="/absolute/path/to/checkout"
              spellcheck={false}
              onChange={read}
            />
          </label>
          <label class="field">
            Root recipe
            <input
              ref={root}
              class="mono"
              value={params.root ?? ""}
              placeholder="the one tagged ci"
              spellcheck={false}
              onChange={read}
            />
          </label>
          <button type="submit" class="button">
            Read
          </button>
        </div>
        <Show when={recent().length > 0}>
          <div class="recent">
            <span>Recent</span>
            <For each={recent()}>
              {([folder, repo]) => (
                <button
                  type="button"
                  class="chip"
                  title={`${repo}: ${folder}`}
                  aria-pressed={folder === checkout()}
                  onClick={() => setParams({ checkout: folder, root: undefined }, { replace: true })}
                >
                  <Icon name="folder" />
                  <span class="clip">{shortPath(folder)}</span>
                </button>
              )}
            </For>
          </div>
        </Show>
        <Problem error={pipeline.error()} />
        <Show when={current()}>
          {(found) => (
            <p class="head">
              <b class="clip">{found().subject}</b>
              <span class="fact">
                <Icon name="branch" />
                <span class="clip">{found().branch || "detached"}</span>
              </span>
              <span class="fact mono">
                <Icon name="commit" />
                <span class="clip">{found().sha}</span>
              </span>
              <span class={found().dirty ? "tag warn" : "tag good"}>
                {found().dirty ? "uncommitted edits" : "clean"}
              </span>
            </p>
          )}
        </Show>
      </form>
      <Show when={current()} fallback={checkout() && !pipeline.error() && <Loading />}>
        {(found) => (
          <Options onSubmit={(options) => launch(options, found().sha)} ready={requests.ready()} pipeline={found()}>
            <Problem error={requests.error()} onDismiss={requests.dismiss} />
            <Busy />
          </Options>
        )}
      </Show>
    </div>
  );
}
