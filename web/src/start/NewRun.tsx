import { useQuery } from "@odu-ci/surface-client/solid";
import { useSearchParams } from "@solidjs/router";
import { createComputed, createEffect, createMemo, createSignal, For, on, onCleanup, Show } from "solid-js";
import { checkoutOf, shortPath } from "../format.ts";
import type { Pipeline, PipelineInput } from "../odu.gen.ts";
import { odu, useRequests } from "../service.ts";
import { Loading } from "../ui/Empty.tsx";
import { Icon } from "../ui/Icon.tsx";
import { useTab } from "../ui/Mark.tsx";
import { Problem } from "../ui/Notice.tsx";
import { useStart } from "./Busy.tsx";
import { contentOf, createForm, type Form, startOf } from "./form.ts";
import { Options } from "./Options.tsx";
import "./start.css";

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

export function NewRun() {
  useTab(() => "New run");
  const [form, setForm] = createForm();
  const [params, setParams] = useSearchParams<{ checkout: string; root: string }>();
  if (params.checkout) setForm({ checkout: params.checkout, root: params.root ?? "" });

  const history = useQuery(odu, "run.list", () => ({ limit: 200 }));
  const recent = createMemo(() => {
    const rows = history.value()?.rows.filter((row) => row.repoRoot) ?? [];
    return [...new Set(rows.map(checkoutOf))].slice(0, 6);
  });
  createComputed(() => form.checkout === undefined && setForm({ checkout: recent()[0] }));

  const named = createMemo(() => pipelineNamed(form), undefined, { equals: same });
  const pipeline = usePipeline(named);
  createEffect(on(named, (input) => setParams({ checkout: input.checkout, root: input.root }, { replace: true })));

  const requests = useRequests();
  const { start, Busy, dismiss } = useStart(requests);
  // A notice is about one checkout, so it goes when the form names another.
  createEffect(
    on(named, () => {
      dismiss();
      requests.dismiss();
    }),
  );

  async function launch(shown: Pipeline) {
    await start(form, async () => {
      const target = pipeline.current() ?? (await odu.call("pipeline.read", named()));
      return startOf(form, pipeline.shown() ?? shown, target);
    });
    if (requests.error()) pipeline.lookAgain();
  }

  return (
    <div class="page start">
      <h1>New run</h1>
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          pipeline.lookAgain();
        }}
      >
        <div class="fields">
          <label class="field wide">
            Checkout
            <input
              class="mono"
              value={form.checkout ?? ""}
              placeholder="~/path/to/checkout"
              spellcheck={false}
              onInput={(event) => setForm({ checkout: event.currentTarget.value })}
            />
          </label>
          <label class="field">
            Root recipe
            <input
              class="mono"
              value={form.root}
              placeholder="the one tagged ci"
              spellcheck={false}
              onInput={(event) => setForm({ root: event.currentTarget.value })}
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
              {(folder) => (
                <button
                  type="button"
                  class="chip"
                  title={folder}
                  aria-pressed={folder === form.checkout}
                  onClick={() => setForm({ checkout: folder, root: "" })}
                >
                  <Icon name="folder" />
                  <span class="clip">{shortPath(folder, recent())}</span>
                </button>
              )}
            </For>
          </div>
        </Show>
        <Problem error={pipeline.error()} />
        <Show when={!pipeline.error() && pipeline.shown()}>
          {(shown) => <Head pipeline={shown()} stale={!pipeline.current()} />}
        </Show>
      </form>
      <Show when={pipeline.shown()} fallback={form.checkout && !pipeline.error() && <Loading />}>
        {(shown) => (
          <Options
            form={form}
            setForm={setForm}
            pipeline={shown()}
            ready={requests.ready() && !pipeline.error()}
            onSubmit={() => launch(shown())}
          >
            <Problem error={pipeline.error() ? undefined : requests.error()} onDismiss={requests.dismiss} />
            <Busy />
          </Options>
        )}
      </Show>
    </div>
  );
}

function pipelineNamed(form: Form): PipelineInput {
  const ref = contentOf(form) === "ref" ? form.ref.trim() : "";
  return { checkout: form.checkout?.trim() ?? "", root: form.root.trim() || undefined, ref: ref || undefined };
}

/** Reads the pipeline that the form names, when typing pauses. The last one that could be read stays on show. */
function usePipeline(named: () => PipelineInput) {
  const [asked, setAsked] = createSignal(named(), { equals: false });
  const lookAgain = () => setAsked(named());
  createEffect(
    on(
      named,
      () => {
        const timer = setTimeout(lookAgain, asked().checkout ? 400 : 0);
        onCleanup(() => clearTimeout(timer));
      },
      { defer: true },
    ),
  );
  // Coming back from an editor or a terminal, HEAD may have moved.
  addEventListener("focus", lookAgain);
  onCleanup(() => removeEventListener("focus", lookAgain));

  const query = useQuery(odu, "pipeline.read", () => (asked().checkout ? asked() : undefined));
  const [answered, setAnswered] = createSignal<PipelineInput>();
  createComputed(on([query.value, query.error], () => setAnswered(asked())));
  const fits = () => same(answered(), named());
  return {
    shown: createMemo<Pipeline | undefined>((last) => query.value() ?? last),
    current: () => (fits() ? query.value() : undefined),
    error: () => (fits() ? query.error() : undefined),
    lookAgain,
  };
}

function Head(props: { pipeline: Pipeline; stale: boolean }) {
  return (
    <p class="head" aria-busy={props.stale}>
      <b class="clip">{props.pipeline.subject}</b>
      <span class="fact">
        <Icon name="branch" />
        <span class="clip">{props.pipeline.branch || "detached"}</span>
      </span>
      <span class="fact mono">
        <Icon name="commit" />
        <span class="clip">{props.pipeline.sha}</span>
      </span>
      <span class={props.pipeline.dirty ? "tag warn" : "tag good"}>
        {props.pipeline.dirty ? "uncommitted edits" : "clean"}
      </span>
    </p>
  );
}
