import { createEffect, createMemo, createSelector, createSignal, For, on, onCleanup, Show } from "solid-js";
import { nodeName, nodePlatform } from "../format.ts";
import type { Node } from "../odu.gen.ts";
import { Loading } from "../ui/Empty.tsx";
import { Mark } from "../ui/Mark.tsx";
import type { Box, Layout } from "./layout.ts";
import { type Arranged, attemptTime } from "./model.ts";

export function Graph(props: { nodes: Arranged; selected: Node | undefined; href(node: Node): string }) {
  const [layout, setLayout] = createSignal<Layout | "failed">();
  const label = (id: string) =>
    id.startsWith("_ci-setup") && props.nodes.platforms().size > 1
      ? `${nodeName(id)} ${nodePlatform(id)}`
      : nodeName(id);

  // Statuses change all the time. The layout is made again only when the shape does.
  const shape = createMemo(() =>
    JSON.stringify(
      props.nodes.ordered().map(({ id, needs }): Box => {
        return { id, needs, width: Math.min(300, Math.max(140, 96 + label(id).length * 7.5)), height: 32 };
      }),
    ),
  );
  createEffect(() => {
    const worker = new Worker(new URL("./layout.ts", import.meta.url), { type: "module" });
    worker.onmessage = (event) => setLayout(event.data);
    worker.onerror = () => setLayout("failed");
    worker.postMessage(JSON.parse(shape()));
    onCleanup(() => worker.terminate());
  });
  const laidOut = () => {
    const value = layout();
    return value === "failed" ? undefined : value;
  };

  const [pointed, setPointed] = createSignal<string>();
  const isSelected = createSelector(() => props.selected?.id);
  const isLit = createSelector(() => pointed() ?? props.selected?.id);
  let scroller!: HTMLDivElement;
  createEffect(
    on([() => props.selected, layout], () =>
      scroller.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" }),
    ),
  );

  return (
    <div class="graph" ref={scroller}>
      <Show
        when={laidOut()}
        keyed
        fallback={
          layout() ? <p class="nothing">The graph could not be drawn. The list has every node.</p> : <Loading />
        }
      >
        {({ width, height, boxes, edges }) => (
          <nav aria-label="Dependency graph" style={{ width: `${width}px`, height: `${height}px` }}>
            <svg width={width} height={height} aria-hidden="true">
              <For each={edges}>
                {({ from, to, path }) => <path d={path} classList={{ lit: isLit(from) || isLit(to) }} />}
              </For>
            </svg>
            <For each={boxes}>
              {(box) => (
                <Show when={props.nodes.own().get(box.id)}>
                  {(node) => (
                    <a
                      class={`box ${node().status}`}
                      href={props.href(node())}
                      aria-current={isSelected(box.id)}
                      title={node().needs.length ? `${box.id}\nneeds ${node().needs.map(nodeName).join(", ")}` : box.id}
                      style={{ left: `${box.x}px`, top: `${box.y}px`, width: `${box.width}px` }}
                      onPointerEnter={() => setPointed(box.id)}
                      onPointerLeave={() => setPointed(undefined)}
                    >
                      <Mark look={node().status} />
                      <span class="clip">{label(box.id)}</span>
                      <span class="node-time">{attemptTime(node())}</span>
                    </a>
                  )}
                </Show>
              )}
            </For>
          </nav>
        )}
      </Show>
    </div>
  );
}
