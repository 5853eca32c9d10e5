// The nodes stream as a store, and the ways in which the page arranges it.

import { useItem, useStream } from "@odu-ci/surface-client/solid";
import { createMemo, on, untrack } from "solid-js";
import { createStore, reconcile } from "solid-js/store";
import { duration, elapsed, nodePlatform, some } from "../format.ts";
import type { Attempt, Debt, Lane, Node, NodesFrame, Row } from "../odu.gen.ts";
import { now, odu } from "../service.ts";

export interface Run {
  row: Row;
  done: boolean;
  nodes: Node[];
  /** In a relaunched retry, the results that it takes over from earlier runs. */
  inherited: Node[];
  lanes: Lane[];
  debt: Debt[];
}

export function useRun(runId: string) {
  const [state, setState] = createStore<{ run?: Run }>({});

  // A delta touches only the nodes that it names, so a large run stays cheap to follow.
  function apply(places: Map<string, number> | undefined, frame: NodesFrame) {
    const { run: row, done, nodes, lanes, debt, inherited = [] } = frame;
    if (!places || frame.kind === "snapshot") {
      setState("run", reconcile({ row, done, nodes, inherited, lanes, debt }));
      return new Map(nodes.map((node, place) => [node.id, place]));
    }
    setState("run", { done });
    setState("run", "row", reconcile(row));
    setState("run", "lanes", reconcile(lanes, { key: "setup" }));
    setState("run", "debt", reconcile(debt, { key: "context" }));
    for (const node of nodes) {
      const place = places.get(node.id) ?? places.size;
      places.set(node.id, place);
      setState("run", "nodes", place, reconcile(node));
    }
    return places;
  }

  // The stream ends with the run, but its debt to GitHub may still change, and it may expire. Its row tells when.
  const ended = useItem(odu, "runs", () => (state.run?.done ? runId : undefined));
  const changes = createMemo<number>((n) => {
    const item = ended.value();
    const version = (row?: Row) => `${row?.state} ${row?.cursor}`;
    return item?.present && version(item.value) !== untrack(() => version(state.run?.row)) ? n + 1 : n;
  }, 0);
  const stream = createMemo(on(changes, () => useStream(odu, "nodes", () => ({ runId }), apply)));
  return { run: () => state.run, error: () => stream().error() };
}

export const isRed = (attempt: Attempt) => attempt.status === "failed" || attempt.status === "errored";
export const isOver = (attempt: Attempt) => attempt.status !== "pending" && attempt.status !== "running";
export const endOf = (attempt: Attempt) => (attempt.startedAt ?? 0) + (attempt.durationMs ?? 0);

export function attemptTime(attempt: Attempt): string {
  if (attempt.reusedFrom) return "reused";
  if (attempt.status === "running" && attempt.startedAt) return elapsed(now() - attempt.startedAt);
  return attempt.durationMs === null ? "" : duration(attempt.durationMs);
}

/** It readies an extra lane for a shard: that lane's setup, or a prerequisite that it repeats. */
export const prepares = (node: Node) => !!node.shard && node.kind !== "shard";

/** Such a node is worth a row only when it went wrong. */
export const isListed = (node: Node) => !prepares(node) || isRed(node);

export const queueing = (lane: Lane) => `queued${lane.position ? ` #${lane.position}` : ""} for ${some(lane.pool)}`;

export type Arranged = ReturnType<typeof arrange>;

export function arrange(run: Run) {
  const own = createMemo(() => new Map(run.nodes.map((node) => [node.id, node])));
  /** Each sharded recipe's shards, with what prepares them. */
  const shards = createMemo(() => Map.groupBy(run.nodes, (node) => node.shard?.of));
  /** Nodes by platform, each recipe followed by its shards. */
  const platforms = createMemo(() => {
    const tops = run.nodes.filter((node) => !own().has(node.shard?.of ?? ""));
    const ordered = tops.flatMap((node) => [node, ...(shards().get(node.id) ?? [])]);
    return Map.groupBy(ordered, (node) => nodePlatform(node.id));
  });
  const ordered = createMemo(() => [...platforms().values()].flat());
  const earlier = createMemo(() => run.inherited.filter((node) => !own().has(node.id)));
  const all = createMemo(() => [...ordered(), ...earlier()]);
  const manyPlatforms = createMemo(() => new Set(all().map((node) => nodePlatform(node.id))).size > 1);
  /** The red nodes that have a log to read, the first to fail first. */
  const failures = createMemo(() => {
    const red = (nodes: Node[]) =>
      nodes.filter((node) => isRed(node) && !shards().has(node.id)).sort((a, b) => endOf(a) - endOf(b));
    return [...red(ordered()), ...red(earlier())];
  });

  /** The node to show until the reader picks one: the first failure, else what is running, else what took longest. */
  const suggested = createMemo<Node | undefined>((shown) => {
    const failure = failures().find((node) => run.done || own().has(node.id));
    if (failure) return failure;
    if (shown?.status === "running") return shown;
    const recipes = ordered().filter((node) => node.kind !== "setup" && !prepares(node) && !shards().has(node.id));
    const running = recipes.find((node) => node.status === "running");
    if (running) return running;
    if (shown && (shown.kind !== "setup" || !run.done)) return shown;
    const ran = recipes.filter((node) => node.startedAt !== null);
    return ran.sort((a, b) => (b.durationMs ?? 0) - (a.durationMs ?? 0))[0] ?? ordered()[0];
  });

  return { own, shards, platforms, manyPlatforms, ordered, earlier, all, failures, suggested };
}

/** The chain that decided when the run ended, in order: from the last node to end, back through what each waited for. */
export function criticalPath(nodes: Map<string, Node>): Node[] {
  const end = (node: Node) => (node.status === "running" ? Number.MAX_SAFE_INTEGER : endOf(node));
  const last = (candidates: (Node | undefined)[]) =>
    candidates.reduce((best, node) => (node?.startedAt && (!best || end(node) >= end(best)) ? node : best), undefined);
  const path = new Set<Node>();
  for (let node = last([...nodes.values()]); node && !path.has(node); ) {
    path.add(node);
    // Not every attempt records its wait, and then the dependency that ended last stands for it.
    node = nodes.get(node.waitedFor?.node ?? "") ?? last(node.needs.map((id) => nodes.get(id)));
  }
  return [...path].reverse();
}
