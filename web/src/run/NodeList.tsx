import { createEffect, createMemo, createSelector, For, on, Show } from "solid-js";
import { nodeName, nodePlatform } from "../format.ts";
import type { Lane, Node } from "../odu.gen.ts";
import { Button } from "../ui/Button.tsx";
import { Mark } from "../ui/Mark.tsx";
import { Progress, progress } from "../ui/RunFacts.tsx";
import { createDraft } from "../ui/remember.ts";
import { SearchBox } from "../ui/SearchBox.tsx";
import type { Controls } from "./controls.tsx";
import { type Arranged, attemptTime, isListed, prepares, queueing, type Run } from "./model.ts";

interface Props {
  run: Run;
  nodes: Arranged;
  selected: Node | undefined;
  href(node: Node): string;
  controls: Controls;
}

export function NodeList(props: Props) {
  const [draft, setDraft] = createDraft(`nodes ${props.run.row.runId}`, { filter: "" });
  const filter = () => draft.filter;
  const isSelected = createSelector(() => props.selected?.id);
  const matching = (nodes: Node[] = []) => {
    const words = filter().toLowerCase().split(" ").filter(Boolean);
    return nodes.filter((node) => (isListed(node) || isSelected(node.id)) && words.every((word) => fits(node, word)));
  };

  const spread = createMemo(() => new Set(props.run.lanes.map((lane) => lane.host).filter(Boolean)).size > 1);

  let scroller!: HTMLDivElement;
  createEffect(
    on(
      () => props.selected,
      (_, before) => {
        const row = scroller.querySelector<HTMLElement>("[aria-current=true]");
        if (!row) return;
        if (document.activeElement?.matches(".node")) row.focus({ preventScroll: true });
        // scrollIntoView would move the whole page on a narrow screen.
        const { offsetTop, offsetHeight } = row.parentElement as HTMLElement;
        const lowest = offsetTop + offsetHeight * 2.5 - scroller.clientHeight;
        if (!before && lowest > 0) scroller.scrollTop = offsetTop - scroller.clientHeight / 2;
        scroller.scrollTop = Math.max(lowest, Math.min(scroller.scrollTop, offsetTop - offsetHeight * 2));
      },
    ),
  );

  const List = (list: { nodes: Node[] | undefined }) => (
    <ul>
      <For each={matching(list.nodes)}>
        {(node) => (
          <li>
            <a
              class="node"
              classList={{ [node.kind]: true, part: !!node.shard, idle: node.startedAt === null }}
              href={props.href(node)}
              aria-current={isSelected(node.id)}
              tabindex={isSelected(node.id) || filter() ? 0 : -1}
              title={node.id}
              replace
            >
              <Mark look={node.status} />
              <span class="clip">{nodeName(node.id)}</span>
              <Show when={node.kind === "shard" && spread()}>
                <span class="clip node-host">{node.host}</span>
              </Show>
              <Show when={props.nodes.manyPlatforms() && !props.nodes.own().has(node.id)}>
                <span class="clip node-host">{nodePlatform(node.id)}</span>
              </Show>
              <Show when={node.attempt > 1}>
                <span class="tag">try {node.attempt}</span>
              </Show>
              <Show when={node.silentSince || node.overdue}>
                <span class="tag warn">{node.overdue ? "slow" : "silent"}</span>
              </Show>
              <span class="node-time">{attemptTime(node)}</span>
            </a>
          </li>
        )}
      </For>
    </ul>
  );

  return (
    <nav class="nodes" aria-label="Nodes">
      <div class="nodes-summary">
        <span class="clip" title={progress(props.run.row)}>
          {progress(props.run.row)}
        </span>
        <Progress row={props.run.row} />
      </div>
      <Show when={props.nodes.all().filter((node) => !prepares(node)).length > 20}>
        <SearchBox label="Filter by name or status" value={filter()} onInput={(filter) => setDraft({ filter })} />
      </Show>
      <div class="nodes-scroll" ref={scroller}>
        <For each={[...props.nodes.platforms().keys()]}>
          {(platform) => {
            const lanes = createMemo(() => props.run.lanes.filter((lane) => lane.platform === platform));
            return (
              <section>
                <header>
                  <h2>{platform}</h2>
                  <span class="clip" title={whereabouts(lanes())}>
                    {whereabouts(lanes())}
                  </span>
                  <Show when={!props.run.done && lanes().some((lane) => lane.phase !== "closed")}>
                    <Button
                      quiet
                      danger
                      icon="stop"
                      label={`Cancel the ${platform} lane`}
                      disabled={!props.controls.ready()}
                      onPress={() => props.controls.cancelLane(platform)}
                    />
                  </Show>
                </header>
                <For
                  each={[
                    ...new Set(
                      lanes()
                        .filter((lane) => lane.phase === "queued")
                        .map(queueing),
                    ),
                  ]}
                >
                  {(text) => <p>{text}</p>}
                </For>
                <List nodes={props.nodes.platforms().get(platform)} />
              </section>
            );
          }}
        </For>
        <Show when={props.nodes.earlier().length > 0}>
          <section>
            <header>
              <h2>From earlier runs</h2>
            </header>
            <List nodes={props.nodes.earlier()} />
          </section>
        </Show>
      </div>
    </nav>
  );
}

/** A word of the filter is a part of the node's name, or the start of its status as either the list or its page says it. */
function fits(node: Node, word: string): boolean {
  const statuses = node.status === "ok" ? ["ok", "passed", node.reusedFrom ? "reused" : ""] : [node.status];
  const names = [node.id, nodeName(node.id)];
  return names.some((name) => name.toLowerCase().includes(word)) || statuses.some((status) => status.startsWith(word));
}

function whereabouts(lanes: Lane[]): string {
  const places = lanes.map((lane) => (lane.phase === "provisioning" ? `preparing ${lane.host ?? ""}` : lane.host));
  return [...new Set(places.filter(Boolean))].join(", ");
}
