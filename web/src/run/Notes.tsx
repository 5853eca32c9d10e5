import { Match, Show, Switch } from "solid-js";
import { duration, elapsed, nodeName, runPath } from "../format.ts";
import type { Attempt, WaitedFor } from "../odu.gen.ts";
import { now } from "../service.ts";
import { Notice } from "../ui/Notice.tsx";

/** What an attempt last waited for, as in "the lock db, held by migrate". */
export function awaited({ kind, node, lock, outside }: WaitedFor): string {
  const holder = outside || !node ? "another run" : nodeName(node);
  if (kind === "lock") return `the lock ${lock}, held by ${holder}`;
  if (kind === "job") return `a free job, held by ${holder}`;
  return kind === "host" ? "a host" : holder;
}

/** Why an attempt did or did not have to run, and any sign that it hangs. */
export function Notes(props: { node: string; attempt: Attempt }) {
  return (
    <>
      <Switch>
        <Match when={props.attempt.reusedFrom}>
          {(from) => (
            <p class="note">
              <b>Reused</b> from run{" "}
              <a href={`${runPath(from().runId)}?${new URLSearchParams({ node: props.node })}`}>{from().name}</a>, which
              saved {duration(from().savedMs)}. Nothing that it depends on has changed, and the log is that run's.
            </p>
          )}
        </Match>
        <Match when={props.attempt.ranBecause}>
          <p class="note">
            <b>Why it ran:</b> {props.attempt.ranBecause}
          </p>
        </Match>
      </Switch>
      <Show when={props.attempt.silentSince || props.attempt.overdue}>
        <Notice tone="warn">
          <b>It may hang.</b>
          {props.attempt.silentSince && ` It has printed nothing for ${elapsed(now() - props.attempt.silentSince)}.`}
          {props.attempt.usualMs && ` It usually takes ${duration(props.attempt.usualMs)}.`}
        </Notice>
      </Show>
    </>
  );
}
