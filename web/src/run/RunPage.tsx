import { useLocation, useParams, useSearchParams } from "@solidjs/router";
import { createSignal, For, lazy, Match, Show, Switch } from "solid-js";
import { runPath } from "../format.ts";
import { createSearch } from "../log/search.ts";
import type { Node } from "../odu.gen.ts";
import { Loading, Missing } from "../ui/Empty.tsx";
import { neighbour, useKeys } from "../ui/keys.tsx";
import { Problem } from "../ui/Notice.tsx";
import { useControls } from "./controls.tsx";
import { Graph } from "./Graph.tsx";
import { Header } from "./Header.tsx";
import { arrange, isListed, isOver, type Run, useRun } from "./model.ts";
import { NodeList } from "./NodeList.tsx";
import { NodePane } from "./NodePane.tsx";
import { useSelection } from "./selection.ts";
import { Timeline } from "./Timeline.tsx";
import "./run.css";

const Files = lazy(() => import("../files/Files.tsx"));

export function RunPage() {
  const params = useParams();
  return (
    <Show when={params.id} keyed>
      {(runId) => <Opened runId={runId} />}
    </Show>
  );
}

function Opened(props: { runId: string }) {
  const { run, error } = useRun(props.runId);
  return (
    <Switch fallback={<Loading />}>
      <Match when={error()?.code === "expired" || run()?.row.state === "expired"}>
        <Missing title="This run has expired">
          Its journal and logs were removed when it passed the retention time.
        </Missing>
      </Match>
      <Match when={error()?.code === "unknown_run"}>
        <Missing title="Unknown run">
          This service has no run <code>{props.runId}</code>. The link may be from another machine or state folder.
        </Missing>
      </Match>
      <Match when={error()}>
        <div class="page">
          <Problem error={error()} />
        </div>
      </Match>
      <Match when={run()}>{(found) => <Shown run={found()} />}</Match>
    </Switch>
  );
}

const views = [
  { name: undefined, label: "Log" },
  { name: "graph", label: "Graph" },
  { name: "timeline", label: "Timeline" },
  { name: "files", label: "Files" },
];

function Shown(props: { run: Run }) {
  const { run } = props;
  const { runId } = run.row;
  const [params, setParams] = useSearchParams<{ node: string; attempt: string; line: string; view: string }>();
  const nodes = arrange(run);
  const controls = useControls(run.row);

  const selection = useSelection(runId, nodes);
  const { node: selected, attempt } = selection;
  const view = () => views.find(({ name }) => name === params.view)?.name;

  // Asking for the marked line again scrolls back to it, though the address is the same.
  const [jumped, jump] = createSignal(undefined, { equals: false });
  const line = () => {
    jumped();
    return /^[1-9]\d{0,14}$/.test(params.line ?? "") ? Number(params.line) : undefined;
  };
  function show(node: Node | undefined, attempt?: number, line?: number) {
    if (!node) return;
    setParams({ node: node.id, attempt, line, view: undefined }, { replace: true });
    if (String(line) === params.line) jump();
  }
  const href = (query: Record<string, string | number | undefined>) => {
    const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
    return `${runPath(runId)}?${new URLSearchParams(given)}`;
  };

  const search = createSearch({
    runId,
    logKey: () => attempt()?.logKey,
    growing: (everywhere) => !run.done && (everywhere || selected()?.attempts.some((each) => !isOver(each)) === true),
    open(match) {
      const node = nodes.all().find(({ attempts }) => attempts.some(({ logKey }) => logKey === match.key));
      show(node, node?.attempts.find(({ logKey }) => logKey === match.key)?.attempt, match.line);
    },
  });

  const move = (by: number) =>
    setParams(
      {
        node: neighbour(
          nodes.all().filter((node) => isListed(node) || node === selected()),
          selected(),
          by,
        )?.id,
        attempt: undefined,
        line: undefined,
      },
      { replace: true },
    );
  const nextFailure = () => {
    const failures = nodes.failures();
    show(failures[(failures.indexOf(selected() as Node) + 1) % failures.length]);
  };
  const follow = () => {
    (document.activeElement as HTMLElement | null)?.blur();
    getSelection()?.removeAllRanges();
    setParams({ node: "", attempt: "", line: "" });
  };
  useKeys("Nodes", [
    { key: "j", label: "Next node", run: () => move(1), repeats: true },
    { key: "k", label: "Previous node", run: () => move(-1), repeats: true },
    { key: "f", label: "Next failure", run: nextFailure },
    { key: "w", label: "Watch whatever is running", run: follow },
    ...views.map(({ name, label }, i) => ({ key: String(i + 1), label, run: () => setParams({ view: name }) })),
  ]);

  const fileCount = () => (run.row.changes?.files ?? 0) + (run.row.artifacts ?? 0);
  const nothing = () => {
    if (params.node) return "";
    return run.done ? "This run has no nodes." : "Waiting for the first node.";
  };
  const location = useLocation();
  const viewHref = (name?: string) => href({ ...Object.fromEntries(new URLSearchParams(location.search)), view: name });
  const nodeHref = (node: Node) => href({ node: node.id });

  return (
    <div class="run">
      <Header run={run} controls={controls} />
      <div class="run-body" onFocusIn={selection.pin} onPointerDown={selection.pin} onWheel={selection.pin}>
        <NodeList run={run} nodes={nodes} selected={selected()} href={nodeHref} controls={controls} />
        <div class="run-main">
          <nav class="tabs" aria-label="Views">
            <For each={views}>
              {({ name, label }) => (
                <a href={viewHref(name)} aria-current={view() === name && "page"}>
                  {label}
                  {name === "files" && fileCount() > 0 && <span class="tag">{fileCount()}</span>}
                </a>
              )}
            </For>
          </nav>
          <Switch fallback={<p class="nothing">{nothing()}</p>}>
            <Match when={view() === "graph"}>
              <Graph nodes={nodes} selected={selected()} href={nodeHref} />
            </Match>
            <Match when={view() === "files"}>
              <Files row={run.row} />
            </Match>
            <Match when={view() === "timeline"}>
              <Timeline run={run} nodes={nodes} selected={selected()} href={nodeHref} />
            </Match>
            <Match when={selection.missing()}>
              {(what) => (
                <p class="nothing" role="alert">
                  This run has no {what()}
                  {run.done ? "" : " yet"}. <a href={href({ node: selected()?.id })}>Show what it has</a>
                </p>
              )}
            </Match>
            <Match when={selected()}>
              {(node) => (
                <NodePane
                  run={run}
                  nodes={nodes}
                  node={node()}
                  attempt={attempt() ?? node()}
                  line={line()}
                  href={href}
                  show={show}
                  selection={selection}
                  search={search}
                  controls={controls}
                />
              )}
            </Match>
          </Switch>
        </div>
      </div>
    </div>
  );
}
