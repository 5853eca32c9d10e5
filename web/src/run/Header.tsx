import { For, Show } from "solid-js";
import { checkoutOf, count, runPath } from "../format.ts";
import type { Counts } from "../odu.gen.ts";
import { useListing } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { useKeys } from "../ui/keys.tsx";
import { Mark, standing, useTab } from "../ui/Mark.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Place, runTime, runTitle, Tags, tally, When } from "../ui/RunFacts.tsx";
import { createSteady } from "../ui/steady.ts";
import type { Controls } from "./controls.tsx";
import type { Run } from "./model.ts";

const unpassed = (counts: Counts) => counts.failed + counts.errored + counts.cancelled + counts.lost;

export function Header(props: { run: Run; controls: Controls }) {
  const { run, controls } = props;
  const state = () => standing(run.row);
  const remaining = () => (run.row.passed && run.row.combined?.passed === false ? run.row.combined : undefined);
  useTab(
    () => `${remaining() ? "Retry passed, others unresolved" : state().label} · ${run.row.repo} ${run.row.branch}`,
    () => (remaining() ? "lost" : state().look),
  );

  const { runId } = run.row;
  const chain = useListing(() => ({ related: runId, limit: 1000 }));
  const linked = () => chain.rows()?.toReversed() ?? [];
  // A retry's own scope is only what it retried. Running again means what was first asked for.
  const original = () => (run.row.originRunId ? linked().find((row) => row.runId === run.row.originRunId) : run.row);

  const canRetry = () => unpassed(run.row.combined?.counts ?? run.row.counts) > 0 || (run.done && !run.row.passed);
  const retry = () => controls.ready() && canRetry() && controls.retry();
  const again = () => {
    const row = original();
    if (row && controls.ready()) controls.again(row);
  };
  let actions: HTMLDivElement | undefined;
  const offersCancel = createSteady(
    () => !run.done,
    () => actions,
  );
  useKeys("Run", [
    { key: "R", label: "Retry all that did not pass", run: retry },
    { key: "A", label: "Run again", run: again },
    { key: "X", label: "Cancel the run (then Enter)", run: () => document.getElementById("cancel-run")?.focus() },
  ]);

  return (
    <header class="run-head">
      <div class="run-headline">
        <Mark look={state().look} label={state().label} />
        <h1>
          <span class={`verdict ${state().look}`} role="status">
            {state().label}
          </span>{" "}
          <span class="subject" title={runTitle(run.row)}>
            {runTitle(run.row)}
          </span>
        </h1>
        <span class="tags">
          <Tags row={run.row} />
        </span>
        <div class="actions" ref={actions}>
          <Show when={canRetry()}>
            <Button
              primary
              icon="retry"
              hint="Run what did not pass again, on the same content (R)"
              disabled={!controls.ready()}
              onPress={retry}
            >
              Retry failed
            </Button>
          </Show>
          <Button
            icon="play"
            hint="Start a new run of what the checkout holds now (A)"
            disabled={!controls.ready() || !original()}
            onPress={again}
          >
            Run again
          </Button>
          <Show when={offersCancel()}>
            <Button
              danger
              id="cancel-run"
              icon="stop"
              disabled={!controls.ready() || run.done}
              onPress={() => controls.cancelRun()}
            >
              Cancel run
            </Button>
          </Show>
        </div>
      </div>
      <p class="facts">
        <Place row={run.row} />
        <a
          class="fact"
          href={`/pipeline?${new URLSearchParams({ checkout: checkoutOf(run.row) })}`}
          title="This pipeline's times and failures"
        >
          <Icon name="play" />
          <span class="clip">{run.row.pipeline} over time</span>
        </a>
        <span class="fact">
          <Icon name="clock" />
          <span>
            {runTime(run.row) && `${runTime(run.row)}, `}started <When at={run.row.createdAt} />
          </span>
        </span>
      </p>
      <Show when={linked().length > 1}>
        <nav class="chain" aria-label="Linked runs">
          <span>Linked runs</span>
          <For each={linked().map((row) => row.runId)}>
            {(id) => (
              <Show when={linked().find((row) => row.runId === id)}>
                {(row) => (
                  <a class="chip" href={runPath(id)} aria-current={id === runId && "page"}>
                    <Mark look={standing(row()).look} label={standing(row()).label} />#{row().seq}{" "}
                    {row().parentRunId ? "retry" : "first run"}
                  </a>
                )}
              </Show>
            )}
          </For>
        </nav>
      </Show>

      <controls.Answers />
      <Show when={remaining()}>
        {(combined) => (
          <Notice tone="warn">
            <b>This retry passed, but the pipeline has not.</b> With the earlier runs it stands at{" "}
            {tally(combined().counts)}.
          </Notice>
        )}
      </Show>
      <Show when={run.row.stale}>
        <Notice tone="warn">
          <b>This run is stale.</b> Its coordinator is alive but does not answer, so what you see may be behind.
        </Notice>
      </Show>
      <Show when={run.row.state === "owner_lost"}>
        <Notice tone="warn">
          <b>The run's coordinator died.</b> Nodes that had not finished are lost: they neither passed nor failed.
        </Notice>
      </Show>
      <Show when={run.row.damage}>
        <Notice tone="bad">
          <b>The stored run is damaged.</b> {run.row.damage}
        </Notice>
      </Show>
      <Show when={run.debt.length > 0}>
        <Notice
          tone="warn"
          actions={
            <Show when={run.done}>
              <Button disabled={!controls.ready()} onPress={controls.report}>
                Deliver now
              </Button>
            </Show>
          }
        >
          <details>
            <summary>
              <Icon name="chevron" />
              <span>
                <b>GitHub is owed {count(run.row.reportingDebt, "status", "statuses")}.</b> That never changes the
                verdict.
              </span>
            </summary>
            <ul class="debt" tabindex="0">
              <For each={run.debt}>
                {(debt) => (
                  <li>
                    <code>{debt.context}</code> {debt.lastError} ({count(debt.attempts, "attempt")})
                  </li>
                )}
              </For>
            </ul>
          </details>
        </Notice>
      </Show>
    </header>
  );
}
