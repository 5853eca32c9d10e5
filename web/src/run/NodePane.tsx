import { For, Match, onCleanup, Show, Switch } from "solid-js";
import { count, duration, nodeName, nodePlatform, shortSha } from "../format.ts";
import { Log } from "../log/Log.tsx";
import type { Search } from "../log/search.ts";
import type { Attempt, Node } from "../odu.gen.ts";
import { Button } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { neighbour, useKeys } from "../ui/keys.tsx";
import { Mark } from "../ui/Mark.tsx";
import { createSteady } from "../ui/steady.ts";
import { Cause } from "./Cause.tsx";
import type { Controls } from "./controls.tsx";
import { type Arranged, attemptTime, isOver, isRed, prepares, queueing, type Run } from "./model.ts";
import { awaited, Notes } from "./Notes.tsx";
import type { Selection } from "./selection.ts";

interface Props {
  run: Run;
  nodes: Arranged;
  node: Node;
  attempt: Attempt;
  line: number | undefined;
  href(query: { node: string; attempt?: number; line?: number }): string;
  show(node: Node, attempt?: number, line?: number): void;
  selection: Selection;
  search: Search;
  controls: Controls;
}

/** One attempt at a node: how it ended, why, and its log. */
export function NodePane(props: Props) {
  const { controls } = props;
  onCleanup(() => props.selection.setPointing(false));
  const own = () => props.nodes.own().has(props.node.id);
  const shards = () =>
    props.nodes
      .shards()
      .get(props.node.id)
      ?.filter((node) => !prepares(node));
  const preparation = () => {
    const { shard } = props.node;
    const parts = (shard && props.nodes.shards().get(shard.of)) ?? [];
    return parts.filter((node) => prepares(node) && node.shard?.index === shard?.index && node !== props.node);
  };
  const queued = () =>
    inSetup() && props.run.lanes.find((lane) => lane.setup === props.node.id && lane.phase === "queued");
  const canRetry = () =>
    (own() || props.run.done) && isOver(props.node) && (props.node.kind !== "setup" || props.node.status !== "ok");
  const retry = () => canRetry() && controls.ready() && controls.retry(props.node);
  const cancellable = () => own() && !isOver(props.node) && props.node.logKey;
  let actions: HTMLDivElement | undefined;
  const offersRetry = createSteady(canRetry, () => actions);
  const offersCancel = createSteady(cancellable, () => actions);
  const failure = () =>
    [props.node.failure, ...(props.node.earlierFailures ?? [])].find((each) => each?.attempt === props.attempt.attempt);
  const hasLog = () => !shards() && (props.attempt.startedAt !== null || !!props.attempt.logBytes || inSetup());
  const inSetup = () => props.node.kind === "setup" && !isOver(props.attempt);
  const waited = () => (props.attempt.readyAt ? (props.attempt.startedAt ?? 0) - props.attempt.readyAt : 0);

  const turn = (by: number) => {
    const numbers = props.node.attempts.map(({ attempt }) => attempt);
    props.show(props.node, neighbour(numbers, props.attempt.attempt, by));
  };
  useKeys("This node", [
    { key: "r", label: "Retry it", run: retry },
    { key: "x", label: "Cancel it (then Enter)", run: () => document.getElementById("cancel-node")?.focus() },
    { key: "[", label: "Earlier attempt", run: () => turn(-1) },
    { key: "]", label: "Later attempt", run: () => turn(1) },
  ]);

  const Links = (list: { nodes: (Node | undefined)[] }) => (
    <span class="chips">
      <For each={list.nodes.filter((node) => node !== undefined)}>
        {(node) => (
          <a class="chip" href={props.href({ node: node.id })}>
            <Mark look={node.status} />
            <span class="clip">{nodeName(node.id)}</span>
            {node.kind === "shard" && node.host && <span class="muted">{node.host}</span>}
          </a>
        )}
      </For>
    </span>
  );
  const blockers = () =>
    props.node.needs.map((id) => props.nodes.own().get(id)).filter((node) => node && node.status !== "ok");

  return (
    <section class="pane" aria-label="Node">
      <header class="pane-head">
        <Mark look={props.attempt.status} />
        <h2 class="clip" title={props.node.id}>
          {nodeName(props.node.id)}
        </h2>
        <span class="facts">
          <span classList={{ red: isRed(props.attempt) }}>
            <Show when={queued()} fallback={ending(props.attempt)}>
              {(lane) => queueing(lane())}
            </Show>
          </span>
          <Show when={attemptTime(props.attempt)}>
            <span class="fact">
              <Icon name="clock" />
              {attemptTime(props.attempt)}
              {waited() >= 500 && `, after waiting ${duration(waited())}`}
              {waited() >= 500 && props.attempt.waitedFor && ` for ${awaited(props.attempt.waitedFor)}`}
            </span>
          </Show>
          <Show when={props.nodes.manyPlatforms()}>
            <span>{nodePlatform(props.node.id)}</span>
          </Show>
          <Show when={props.attempt.host}>
            <span class="fact" title={nodePlatform(props.node.id)}>
              <Icon name="host" />
              <span class="clip">{props.attempt.host}</span>
            </span>
          </Show>
          <Show when={props.node.shard}>
            {(shard) => (
              <span>
                shard {shard().index + 1} of {shard().total}
              </span>
            )}
          </Show>
          <Show when={!own()}>
            <span class="tag">from an earlier run</span>
          </Show>
        </span>
        <div
          class="actions"
          ref={actions}
          onPointerEnter={() => props.selection.setPointing(true)}
          onPointerLeave={() => props.selection.setPointing(false)}
        >
          <Show when={props.node.attempts.length > 1}>
            <nav class="segments" aria-label="Attempts">
              <For each={props.node.attempts}>
                {(attempt) => (
                  <a
                    href={props.href({ node: props.node.id, attempt: attempt.attempt })}
                    aria-current={attempt.attempt === props.attempt.attempt}
                    aria-label={`Attempt ${attempt.attempt}, ${attempt.status}`}
                    title={`Attempt ${attempt.attempt}`}
                    replace
                  >
                    <Mark look={attempt.status} />
                    {attempt.attempt}
                  </a>
                )}
              </For>
            </nav>
          </Show>
          <Show when={offersRetry()}>
            <Button
              icon="retry"
              hint="Run it and its dependants again, on the same content (r)"
              disabled={!controls.ready() || !canRetry()}
              onPress={retry}
            >
              Retry node
            </Button>
          </Show>
          {/* Each attempt has a button of its own, so that one with the focus cannot come to mean another. */}
          <Show when={offersCancel()} keyed>
            {(logKey) => (
              <Button
                danger
                id="cancel-node"
                icon="stop"
                disabled={!controls.ready() || logKey !== cancellable()}
                onPress={() => controls.cancelNode(props.node)}
              >
                Cancel node
              </Button>
            )}
          </Show>
        </div>
      </header>

      <Show when={props.node.kind === "shard" && preparation().length > 0}>
        <div class="chips prepared">
          Its lane first runs <Links nodes={preparation()} />
        </div>
      </Show>
      <Notes node={props.node.id} attempt={props.attempt} />
      <Show when={failure()?.excerpt || failure()?.tests.length ? failure() : undefined} keyed>
        {(found) => (
          <Cause
            failure={found}
            repoRoot={props.run.row.repoRoot}
            folded={!!props.search.form.text}
            showLine={(line) => props.show(props.node, found.attempt, line)}
          />
        )}
      </Show>

      <Switch>
        <Match when={hasLog() && props.attempt.logKey} keyed>
          {(logKey) => {
            const { id } = props.node;
            const { attempt } = props.attempt;
            return (
              <Log
                logKey={logKey}
                fileName={`${shortSha(props.run.row.sha)}-${id.replace(/[^\w.@-]+/g, "-")}-${attempt}.log`}
                line={props.line}
                lineHref={(line) => props.href({ node: id, attempt, line })}
                search={props.search}
                onEngage={props.selection.pin}
              />
            );
          }}
        </Match>
        <Match when={shards()}>
          {(parts) => (
            <div class="nothing">
              <p>It runs as {count(parts().length, "shard")}, and passes when every one does.</p>
              <Links nodes={parts()} />
            </div>
          )}
        </Match>
        <Match when={true}>
          <div class="nothing">
            <p>
              {isOver(props.attempt) ? "It never started" : "It has not started yet"}
              {blockers().length > 0
                ? ". It needs:"
                : props.attempt.readyAt && !isOver(props.attempt)
                  ? ": it waits for a free job or a lock."
                  : "."}
            </p>
            <Links nodes={blockers()} />
          </div>
        </Match>
      </Switch>
    </section>
  );
}

function ending(attempt: Attempt): string {
  if (attempt.timedOut) return "timed out";
  if (attempt.status === "errored") return "errored: not the recipe's fault";
  if (attempt.status !== "failed") return attempt.status === "ok" ? "passed" : attempt.status;
  if (attempt.signal) return `failed with ${attempt.signal}`;
  return attempt.exitCode === null ? "failed" : `failed with exit ${attempt.exitCode}`;
}
