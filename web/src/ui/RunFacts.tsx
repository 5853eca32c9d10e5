// What the board and the run page both say about a run.

import { For, Show } from "solid-js";
import { ago, count, duration, elapsed, shortSha, some } from "../format.ts";
import type { Counts, Row } from "../odu.gen.ts";
import { now } from "../service.ts";

export const isLive = (row: Row) => row.state === "queued" || row.state === "provisioning" || row.state === "running";

export function runTime(row: Row): string {
  if (isLive(row)) return elapsed(now() - row.createdAt);
  return row.finishedAt === null ? "" : duration(row.finishedAt - row.createdAt);
}

export function When(props: { at: number }) {
  const date = () => new Date(props.at);
  return (
    <time datetime={date().toISOString()} title={date().toString()}>
      {ago(props.at, now())}
    </time>
  );
}

const order = ["ok", "failed", "errored", "lost", "cancelled", "skipped", "running", "pending"] as const;

export const tally = (counts: Counts) =>
  order
    .filter((status) => counts[status] > 0)
    .map((status) => `${counts[status]} ${status}`)
    .join(", ");

export function Progress(props: { counts: Counts }) {
  return (
    <span class="progress" role="img" aria-label={tally(props.counts) || "no nodes yet"} title={tally(props.counts)}>
      <For each={order.filter((status) => props.counts[status] > 0)}>
        {(status) => <i class={status} style={{ "flex-grow": props.counts[status] }} />}
      </For>
    </span>
  );
}

/** Everything that sets a run apart from a plain, whole run of a commit. */
export function Tags(props: { row: Row }) {
  const scope = () => {
    const { selectors, platforms, noDeps, root } = props.row.scope;
    return (some(selectors.length ? selectors : platforms, 2) || root) + (noDeps ? ", no deps" : "");
  };
  return (
    <>
      <Show when={props.row.stale}>
        <span class="tag warn" title="The run's coordinator is alive but does not answer.">
          stale
        </span>
      </Show>
      <Show when={props.row.damage}>
        <span class="tag warn" title={props.row.damage}>
          damaged
        </span>
      </Show>
      <Show when={props.row.reportingDebt > 0}>
        <span class="tag warn" title="GitHub statuses that could not be posted yet.">
          {count(props.row.reportingDebt, "status", "statuses")} owed
        </span>
      </Show>
      <Show when={props.row.passed && props.row.combined?.passed === false}>
        <span class="tag warn" title="This retry passed, but nodes of the earlier runs still have not.">
          others unresolved
        </span>
      </Show>
      <Show when={props.row.mode === "snapshot" && props.row.dirty}>
        <span class="tag" title={`A snapshot of the working tree, with uncommitted edits: ${props.row.contentSha}`}>
          edits {shortSha(props.row.contentSha)}
        </span>
      </Show>
      <Show when={props.row.mode === "in_place"}>
        <span class="tag" title="Run in the checkout itself, so it cannot be replayed.">
          in place{props.row.dirty ? ", with edits" : ""}
        </span>
      </Show>
      <Show when={props.row.mode === "imported"}>
        <span class="tag">imported</span>
      </Show>
      <Show when={!props.row.fullScope && props.row.state !== "expired"}>
        <span class="tag" title="Not the whole pipeline on every platform.">
          {props.row.parentRunId ? "retry" : "only"} {scope()}
        </span>
      </Show>
      <Show when={props.row.fullScope && props.row.parentRunId}>
        <span class="tag">retry</span>
      </Show>
    </>
  );
}
