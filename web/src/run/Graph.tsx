import { createEffect, createMemo, createSelector, createSignal, For, on, onCleanup, onMount, Show } from "solid-js";
import { nodeName, nodePlatform } from "../format.ts";
import type { Node } from "../odu.gen.ts";
import { Loading } from "../ui/Empty.tsx";
import { Mark } from "../ui/Mark.tsx";
import type { Box, Layout } from "./layout.ts";
import { type Arranged, attemptTime, prepares } from "./model.ts";

export function Graph(props: { nodes: Arranged; selected: Node | undefined; href(node: Node): string }) {
  const [layout, setLayout] = createSignal<Layout | "failed">();
  const label = (id: string) =>
    id.startsWith("_ci-setup") && props.nodes.platforms().size > 1
      ? `${nodeName(id)} ${nodePlatform(id)}`
      : nodeName(id);

  // Statuses change all the time. The layout is made again only when the shape does.
  const shape = createMemo(() => {
    const nodes = props.nodes.ordered().filter((node) => !prepares(node));
    // A setup node is drawn when it names a platform, or is all there is.
    const drawn =
      props.nodes.platforms().size === 1 && nodes.length > 1 ? nodes.filter((node) => node.kind !== "setup") : nodes;
    const boxes = drawn.map(({ id, needs, shard }): Box => {
      // Every shard follows its recipe's dependencies, whichever lane repeats them.
      const after = shard ? needs.map((need) => need.replace(`${nodeName(id)}::`, "")) : needs;
      return { id, needs: after, width: Math.min(300, 96 + label(id).length * 7.5), height: 32 };
    });
    return JSON.stringify(boxes);
  });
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
  const [room, setRoom] = createSignal(Number.POSITIVE_INFINITY);
  const resized = new ResizeObserver(() => setRoom(scroller.clientWidth));
  onMount(() => resized.observe(scroller));
  onCleanup(() => resized.disconnect());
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
          <nav
            aria-label="Dependency graph"
            style={{
              width: `${width}px`,
              height: `${height}px`,
              zoom: Math.max(0.8, Math.min(1, (room() - 1) / width)),
            }}
          >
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
