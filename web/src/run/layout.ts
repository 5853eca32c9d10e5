// Lays the graph out, in a worker: a large one takes long enough to freeze a page.

import dagre from "@dagrejs/dagre";

export interface Box {
  id: string;
  width: number;
  height: number;
  needs: string[];
}

type Point = { x: number; y: number };

export interface Layout {
  width: number;
  height: number;
  boxes: { id: string; x: number; y: number; width: number }[];
  edges: { from: string; to: string; path: string }[];
}

self.onmessage = ({ data }: MessageEvent<Box[]>) => postMessage(layOut(data));

function layOut(boxes: Box[]): Layout {
  const graph = new dagre.graphlib.Graph();
  const ranker = boxes.length > 150 ? "tight-tree" : "network-simplex";
  graph.setGraph({ rankdir: "LR", nodesep: 12, edgesep: 6, ranksep: 56, marginx: 20, marginy: 20, ranker });
  for (const { id, width, height } of boxes) graph.setNode(id, { width, height });
  for (const [from, to] of directEdges(boxes)) graph.setEdge(from, to, {});
  dagre.layout(graph, { disableOptimalOrderHeuristic: boxes.length > 150 });

  // Boxes in one column share a width, so that their edges line up.
  const placed = boxes.map(({ id }) => Object.assign(graph.node(id), { id }));
  let descent = 0;
  for (const column of Map.groupBy(placed, (box) => box.x).values()) {
    const widest = Math.max(...column.map((box) => box.width));
    for (const [i, box] of column.entries()) {
      box.width = widest;
      descent += Math.sign(box.y - (column[i - 1] ?? box).y);
    }
  }
  // To dagre a drawing and its mirror image are equally good. A reader expects the justfile's order.
  const { width = 0, height = 0 } = graph.graph();
  const points = graph.edges().flatMap((edge) => graph.edge(edge).points);
  if (descent < 0) for (const point of [...placed, ...points]) point.y = height - point.y;

  const edges = graph.edges().map((edge) => {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    // Between its ends a long edge has a point for each gap and each column that it crosses.
    const crossed = (graph.edge(edge).points as Point[]).slice(1, -1).filter((_, i) => i % 2 === 1);
    let at = { x: from.x + from.width / 2, y: from.y };
    let path = `M${at.x} ${at.y}`;
    for (const point of [...crossed, { x: to.x - to.width / 2, y: to.y }]) {
      path += segment(at, point);
      at = point;
    }
    return { from: edge.v, to: edge.w, path };
  });
  const corners = placed.map(({ id, x, y, width, height }) => ({ id, width, x: x - width / 2, y: y - height / 2 }));
  return { width, height, boxes: corners, edges };
}

// Many steep curves blur into a smear, so a long drop runs down one trunk instead.
function segment(from: Point, to: Point): string {
  const middle = (from.x + to.x) / 2;
  if (Math.abs(to.y - from.y) < 200) return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  const bend = 10 * Math.sign(to.y - from.y);
  return `H${middle - 10}q10 0 10 ${bend}V${to.y - bend}q0 ${bend} 10 ${bend}H${to.x}`;
}

/** Leaves out each edge that a longer path already implies. */
function directEdges(boxes: Box[]): [string, string][] {
  const needs = new Map(boxes.map((box) => [box.id, box.needs]));
  const bits = new Map(boxes.map((box, i) => [box.id, 1n << BigInt(i)]));
  const known = new Map<string, bigint>();
  function ancestors(id: string): bigint {
    let all = known.get(id);
    if (all !== undefined) return all;
    // Two crossed orders make a cycle, which ends here.
    known.set(id, 0n);
    all = (needs.get(id) ?? []).reduce((set, need) => set | (bits.get(need) ?? 0n) | ancestors(need), 0n);
    known.set(id, all);
    return all;
  }
  return boxes.flatMap((box) => {
    ancestors(box.id);
    const implied = box.needs.reduce((set, need) => set | ancestors(need), 0n);
    const direct = box.needs.filter((need) => bits.has(need) && !(implied & (bits.get(need) ?? 0n)));
    return direct.map((need): [string, string] => [need, box.id]);
  });
}
