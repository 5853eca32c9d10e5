// Which node and attempt the page shows. It follows the run only while the reader is not working in it.

import { useStream } from "@odu-ci/surface-client/solid";
import { useSearchParams } from "@solidjs/router";
import { createMemo, createSignal, untrack } from "solid-js";
import type { Attempt, Node, NodesFrame } from "../odu.gen.ts";
import { odu } from "../service.ts";
import { isTextField } from "../ui/keys.tsx";
import type { Arranged } from "./model.ts";

export type Selection = ReturnType<typeof useSelection>;

const working = () => isTextField(document.activeElement) || getSelection()?.isCollapsed === false;

export function useSelection(runId: string, nodes: Arranged) {
  const [params, setParams] = useSearchParams<{ node: string; attempt: string }>();
  const byId = (id?: string) => nodes.all().find((node) => node.id === id);

  // The service reads a short name, so that it means here what it means to a command.
  const shortName = createMemo(() => (params.node && !byId(params.node) ? params.node : undefined));
  const found = useStream(
    odu,
    "nodes",
    () => (shortName() ? { runId, selector: shortName() } : undefined),
    (id: string | undefined, frame: NodesFrame) => id || (frame.nodes[0] ?? frame.inherited?.[0])?.id || "",
  );

  // A pointer that rests on a control is about to press it.
  const [pointing, setPointing] = createSignal(false);
  const node = createMemo<Node | undefined>((shown) => {
    if (params.node) return byId(shortName() ? found.value() : params.node);
    return shown && (pointing() || working()) ? shown : nodes.suggested();
  });

  const attempt = createMemo<{ node?: Node; asked?: string; attempt?: Attempt }>((shown) => {
    const asked = params.node ? params.attempt : undefined;
    const attempts = node()?.attempts ?? [];
    if (asked) return { node: node(), asked, attempt: attempts.find(({ attempt }) => String(attempt) === asked) };
    const latest = attempts.at(-1);
    const stays = shown.node === node() && !shown.asked && working();
    return { node: node(), attempt: stays ? shown.attempt : latest };
  }, {});

  return {
    node,
    attempt: () => attempt().attempt,
    /** What the address asks for and the run does not have. */
    missing: () => {
      if (node()) return attempt().attempt ? undefined : `attempt ${params.attempt} of this node`;
      return found.value() === "" || found.error() ? `node named ${params.node}` : undefined;
    },
    setPointing,
    /** Stays on the node that is shown, from now on. */
    pin: () => untrack(() => params.node || setParams({ node: node()?.id }, { replace: true })),
  };
}
