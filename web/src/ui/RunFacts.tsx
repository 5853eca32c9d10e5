// What the board and the run page both say about a run.

import { For, Show } from "solid-js";
import {
  ago,
  checkoutOf,
  count,
  duration,
  elapsed,
  nodeName,
  runName,
  shellWords,
  shortPath,
  shortSha,
  some,
} from "../format.ts";
import type { Counts, Row } from "../odu.gen.ts";
import { now } from "../service.ts";
import { Icon } from "./Icon.tsx";

const isLive = (row: Row) => row.state === "queued" || row.state === "provisioning" || row.state === "running";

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

/** What a run goes by: its commit's subject, where that was recorded. */
export const runTitle = (row: Row) => row.subject || runName(row);

export function Place(props: { row: Row; folders?: string[] }) {
  return (
    <>
      <span class="repo clip">{props.row.repo}</span>
      <span class="fact" title="Branch">
        <Icon name="branch" />
        <span class="clip">{props.row.branch || "detached"}</span>
      </span>
      <span class="fact mono sha" title={props.row.sha}>
        <Icon name="commit" />
        {runName(props.row)}
      </span>
      <span class="fact folder" title={checkoutOf(props.row)}>
        <Icon name="folder" />
        <span class="clip start">
          <bdi>{shortPath(checkoutOf(props.row), props.folders)}</bdi>
        </span>
      </span>
    </>
  );
}

const order = ["ok", "failed", "errored", "lost", "cancelled", "skipped", "running", "pending"] as const;

export const tally = (counts: Counts) =>
  order
    .filter((status) => counts[status] > 0)
    .map((status) => `${counts[status]} ${status}`)
    .join(", ");

/** A queued run's only nodes are those that wait for its hosts, which is no progress. */
export const progress = (row: Row) => (row.state === "queued" ? "waiting for a host" : tally(row.counts));

export function Progress(props: { row: Row }) {
  const shares = (): Partial<Counts> => (props.row.state === "queued" ? { pending: 1 } : props.row.counts);
  return (
    <span class="progress" role="img" aria-label={progress(props.row) || "no nodes"} title={progress(props.row)}>
      <For each={order.filter((status) => shares()[status])}>
        {(status) => <i class={status} style={{ "flex-grow": shares()[status] }} />}
      </For>
    </span>
  );
}

/** Everything that sets a run apart from a plain, whole run of a commit. */
export function Tags(props: { row: Row }) {
  const scope = () => {
    const { selectors, platforms, noDeps, root, args } = props.row.scope;
    const names = props.row.parentRunId ? [...new Set(selectors.map(nodeName))] : selectors;
    const given = args?.length ? ` ${shellWords(args)}` : "";
    return (some(names.length ? names : platforms, 2) || root) + given + (noDeps ? ", no deps" : "");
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
      <Show when={props.row.flaky?.length}>
        <span class="tag warn" title="It failed, and then passed on the same content.">
          flaky {some(props.row.flaky?.map(nodeName) ?? [], 1)}
        </span>
      </Show>
      <Show when={props.row.mode === "snapshot" && props.row.dirty}>
        <span class="tag" title={`A snapshot of the working tree, with uncommitted edits: ${props.row.contentSha}`}>
          with edits {shortSha(props.row.contentSha)}
        </span>
      </Show>
      <Show when={props.row.reused}>
        <span class="tag good" title="Nothing that these recipes depend on had changed, so they did not run.">
          {props.row.reused} reused, {duration(props.row.savedMs ?? 0)} saved
        </span>
      </Show>
      <Show when={props.row.ref}>
        <span class="tag" title="It tested this revision, whatever the working tree held.">
          ref {props.row.ref?.replace(/^([0-9a-f]{7})[0-9a-f]{33,}$/, "$1")}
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
        <span class="tag" title={`Not the whole pipeline on every platform: ${scope()}`}>
          {props.row.parentRunId ? "retry" : "only"} {scope()}
        </span>
      </Show>
      <Show when={props.row.fullScope && props.row.parentRunId}>
        <span class="tag">retry</span>
      </Show>
    </>
  );
}
