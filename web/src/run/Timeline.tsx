import { createEffect, createMemo, createSelector, For, Index, on, Show } from "solid-js";
import { duration, nodeName, nodePlatform } from "../format.ts";
import type { Attempt, Node } from "../odu.gen.ts";
import { now } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { useKeys } from "../ui/keys.tsx";
import { Mark } from "../ui/Mark.tsx";
import { type Arranged, attemptTime, criticalPath, endOf, isOver, isRed, type Run } from "./model.ts";
import { awaited } from "./Notes.tsx";

const tickSteps = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];

interface Props {
  run: Run;
  nodes: Arranged;
  selected: Node | undefined;
  href(node: Node): string;
}

function waiting({ startedAt, waitedFor }: Attempt, readyAt: number): string {
  if (!startedAt) return "waiting";
  return `waited ${duration(startedAt - readyAt)}${waitedFor ? ` for ${awaited(waitedFor)}` : ""}`;
}

export function Timeline(props: Props) {
  const began = props.run.row.createdAt;
  const span = createMemo(() => {
    const ends = props.run.nodes.reduce((latest, node) => Math.max(latest, endOf(node)), began + 1);
    return Math.max(ends, props.run.done ? (props.run.row.finishedAt ?? 0) : now()) - began;
  });
  const step = () =>
    1000 * (tickSteps.find((seconds) => span() / (seconds * 1000) <= 7) ?? Math.ceil(span() / 7 / 3.6e6) * 3600);
  const ticks = () => Array.from({ length: Math.ceil(span() / step()) }, (_, i) => i * step());
  const path = createMemo(() => new Set(criticalPath(props.nodes.own()).map((node) => node.id)));
  const isSelected = createSelector(() => props.selected?.id);

  // Bars are placed in milliseconds and scaled by CSS, so the passing of time restyles one element.
  const Bar = (bar: { class: string; from: number; to: number | undefined; title: string }) => (
    <i
      class={bar.class}
      title={bar.title}
      style={{ "--from": bar.from - began, "--to": bar.to === undefined ? "var(--span)" : bar.to - began }}
    />
  );
  const Bars = ({ node, attempt }: { node: Node; attempt: Attempt }) => (
    <>
      <Show when={(attempt.startedAt || !isOver(attempt)) && attempt.readyAt}>
        {(readyAt) => (
          <Bar
            class="waiting"
            from={readyAt()}
            to={attempt.startedAt ?? undefined}
            title={waiting(attempt, readyAt())}
          />
        )}
      </Show>
      <Show when={attempt.startedAt}>
        {(startedAt) => (
          <Bar
            class={node.kind === "setup" && !isRed(attempt) ? "waiting" : attempt.status}
            from={startedAt()}
            to={isOver(attempt) ? endOf(attempt) : undefined}
            title={`attempt ${attempt.attempt}, ${attempt.status}: ${attemptTime(attempt)}`}
          />
        )}
      </Show>
    </>
  );

  let scroller!: HTMLDivElement;
  createEffect(
    on(
      () => props.selected,
      () => scroller.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }),
    ),
  );

  function nextCritical() {
    const links = [...path()].map((id) => scroller.querySelector<HTMLElement>(`[data-node="${CSS.escape(id)}"]`));
    const next = links[(links.indexOf(visited) + 1) % links.length];
    visited = next ?? null;
    next?.scrollIntoView({ block: "center" });
    next?.focus({ preventScroll: true });
  }
  let visited: HTMLElement | null = null;
  useKeys("Timeline", [{ key: "p", label: "Next on the critical path", run: nextCritical, repeats: true }]);

  return (
    <div class="timeline" ref={scroller} style={{ "--span": span(), "--step": step() }}>
      <div class="timeline-axis" aria-hidden="true">
        <span />
        <span class="track">
          <Index each={ticks()}>
            {(at) => (
              <span style={{ "--from": at() }}>{at() ? duration(at()).replace(/\.0(?=s)| 0[sm]/, "") : "0"}</span>
            )}
          </Index>
        </span>
      </div>
      <ul aria-label="Timeline">
        <For each={props.nodes.ordered()}>
          {(node) => (
            <li>
              <a
                href={props.href(node)}
                data-node={node.id}
                aria-current={isSelected(node.id)}
                classList={{ critical: path().has(node.id), part: !!node.shard }}
              >
                <span class="fact" title={node.id}>
                  <Mark look={node.status} />
                  <span class="clip">
                    {nodeName(node.id)}
                    {props.nodes.platforms().size > 1 && <span class="muted"> {nodePlatform(node.id)}</span>}
                  </span>
                  <Show when={path().has(node.id)}>
                    <i class="diamond" role="img" aria-label="on the critical path" />
                  </Show>
                </span>
                <span class="track">
                  <For each={node.attempts}>{(attempt) => <Bars node={node} attempt={attempt} />}</For>
                </span>
                <span class="node-time">{attemptTime(node)}</span>
              </a>
            </li>
          )}
        </For>
      </ul>
      <p class="legend">
        <span class="fact">
          <i class="waiting" />
          Waiting for a host, a job or a lock
        </span>
        <span class="fact">
          <i class="ok" />
          Running
        </span>
        <span class="fact">
          <i class="diamond" />
          Critical path: these decide how long the run takes
        </span>
        <Button quiet icon="down" hint="Go to its next node (p)" onPress={nextCritical}>
          Follow the path
        </Button>
      </p>
    </div>
  );
}
