import { useCollection, useQuery } from "@odu-ci/surface-client/solid";
import { useSearchParams } from "@solidjs/router";
import { createMemo, For, Index, Show } from "solid-js";
import { checkoutOf, count, duration, nodeName, nodePlatform, runName, runPath, shortPath } from "../format.ts";
import type { RecipeResult, RecipeStats, Row, Stats } from "../odu.gen.ts";
import { odu } from "../service.ts";
import { Loading, Missing } from "../ui/Empty.tsx";
import { Icon } from "../ui/Icon.tsx";
import { useTab } from "../ui/Mark.tsx";
import { Problem } from "../ui/Notice.tsx";
import "./pipeline.css";

const runsShown = 30;

const orders: { name?: string; label: string; weight(recipe: RecipeStats): number }[] = [
  { label: "Slowest", weight: (recipe) => recipe.medianMs },
  { name: "failures", label: "Most failures", weight: (recipe) => recipe.failures },
  { name: "flaky", label: "Flakiest", weight: (recipe) => recipe.flaky },
];

export default function PipelinePage() {
  const [params] = useSearchParams<{ checkout: string }>();
  return (
    <Show when={params.checkout} keyed fallback={<Missing title="No pipeline">Open one from a run's page.</Missing>}>
      {(checkout) => <Pipeline checkout={checkout} />}
    </Show>
  );
}

function Pipeline(props: { checkout: string }) {
  const { checkout } = props;
  useTab(() => shortPath(checkout));
  const [params, setParams] = useSearchParams<{ by: string }>();
  const recent = useCollection(odu, "runs");
  const ended = createMemo(() =>
    [...(recent.value()?.values() ?? [])]
      .flatMap((row) => (checkoutOf(row) === checkout && row.outcome ? [row.runId] : []))
      .join(),
  );
  const stats = useQuery(odu, "pipeline.stats", () => {
    ended();
    return { checkout, limit: runsShown, results: true };
  });

  return (
    <div class="page pipeline">
      <header>
        <h1 title={checkout}>{shortPath(checkout)}</h1>
        <fieldset class="segments" aria-label="First">
          <For each={orders}>
            {({ name, label }) => (
              <button
                type="button"
                aria-pressed={params.by === name}
                onClick={() => setParams({ by: name }, { replace: true })}
              >
                {label}
              </button>
            )}
          </For>
        </fieldset>
        <a class="button" href={`/new?${new URLSearchParams({ checkout })}`}>
          <Icon name="plus" />
          New run
        </a>
      </header>
      <Problem error={stats.error()} />
      <Show when={stats.value()} fallback={stats.error() ? undefined : <Loading />}>
        {(found) => (
          <Show when={found().runCount > 0} fallback={<p class="card nothing">No run of it has ended yet.</p>}>
            <Recipes stats={found()} by={params.by} />
          </Show>
        )}
      </Show>
    </div>
  );
}

function Recipes(props: { stats: Stats; by: string | undefined }) {
  const recipes = createMemo(() => {
    const order = orders.find(({ name }) => name === props.by);
    return order ? props.stats.recipes.toSorted((a, b) => order.weight(b) - order.weight(a)) : props.stats.recipes;
  });
  const slowest = createMemo(() => Math.max(1, ...recipes().map((recipe) => recipe.medianMs)));
  const manyPlatforms = createMemo(() => new Set(recipes().map(({ node }) => nodePlatform(node))).size > 1);
  return (
    <>
      <p class="muted">
        The last {count(props.stats.runCount, "run")}. A time is the median of the passes that ran, and each strip ends
        with the newest run.
      </p>
      <ul class="card recipes" aria-label="Recipes">
        <Index each={recipes()}>
          {(recipe) => (
            <li>
              <h2 class="clip" title={recipe().node}>
                {nodeName(recipe().node)}
                {manyPlatforms() && <span class="muted"> {nodePlatform(recipe().node)}</span>}
              </h2>
              <span class="usual" title={`At most ${duration(recipe().slowestMs)}`}>
                <i style={{ "--share": recipe().medianMs / slowest() }} />
                {recipe().medianMs > 0 ? duration(recipe().medianMs) : "no time"}
              </span>
              <Record recipe={recipe()} />
              <Strip recipe={recipe()} runs={props.stats.runs ?? []} />
              <Show when={recipe().flakyTests.length > 0}>
                <p class="flaky-tests">
                  Flaky:{" "}
                  {recipe()
                    .flakyTests.map(({ name, failures }) => `${name} (${count(failures, "failure")})`)
                    .join(", ")}
                </p>
              </Show>
            </li>
          )}
        </Index>
      </ul>
    </>
  );
}

function Record(props: { recipe: RecipeStats }) {
  return (
    <span class="record">
      <Show when={props.recipe.failures > 0} fallback={<span class="muted">no failures</span>}>
        <b>
          {props.recipe.failures} of {props.recipe.failures + props.recipe.passes} failed
        </b>
      </Show>
      <Show when={props.recipe.flaky > 0}>
        <span class="tag warn">flaky</span>
      </Show>
    </span>
  );
}

/** One bar for each run, as tall as the recipe took. Only failures are links, to keep 500 recipes light. */
function Strip(props: { recipe: RecipeStats; runs: Row[] }) {
  const bars = () => {
    const results = props.recipe.results ?? [];
    const longest = Math.max(1, ...results.map((result) => result.durationMs ?? 0));
    return results.map((result, i) => bar(result, props.runs[i], longest)).reverse();
  };
  function bar({ status, durationMs = 0, reused }: RecipeResult, run: Row | undefined, longest: number) {
    const words = `${run ? runName(run) : ""}: ${reused ? "reused" : `${status ?? "not run"}, ${duration(durationMs)}`}`;
    if (run && status === "failed") {
      const href = `${runPath(run.runId)}?${new URLSearchParams({ node: props.recipe.node })}`;
      // biome-ignore lint/a11y/useAnchorContent: CSS draws the bar, and aria-label names the link
      return <a class="failed" href={href} title={words} aria-label={words} tabindex="-1" />;
    }
    return <i class={status} title={words} style={{ "--share": durationMs / longest }} />;
  }
  return <span class="strip">{bars()}</span>;
}
