// What a reader can ask of a run. The service decides what each request covers, and its answer is shown.

import { useNavigate } from "@solidjs/router";
import { createSignal, type JSX, Show } from "solid-js";
import { checkoutOf, count, nodeName, runPath, shortSha, some } from "../format.ts";
import type { CancelInput, Node, Retried, Row } from "../odu.gen.ts";
import { odu, useRequests } from "../service.ts";
import { useStart } from "../start/Busy.tsx";
import { Notice, Problem } from "../ui/Notice.tsx";

export type Controls = ReturnType<typeof useControls>;

interface Receipt {
  runId: string;
  tone: "info" | "warn";
  body(): JSX.Element;
}

// A receipt outlives its page, because a relaunched retry moves to the new run's.
const [receipt, setReceipt] = createSignal<Receipt>();

export function useControls(row: Row) {
  const { runId } = row;
  const navigate = useNavigate();
  const requests = useRequests();
  const { start, Busy } = useStart(requests);
  if (receipt()?.runId !== runId) setReceipt(undefined);

  function send<T>(intent: unknown, call: (requestId: string) => Promise<T>) {
    if (!requests.busy()) setReceipt(undefined);
    return requests.send(intent, call);
  }

  /** Retries one node, as the reader sees it now, or else all that did not pass. */
  async function retry(node?: Node) {
    const input = { runId, selector: node?.id, expectAttempt: node && { node: node.id, attempt: node.attempt } };
    const answer = await send(["retry", input], (requestId) => odu.call("run.retry", { ...input, requestId }));
    if (!answer) return;
    const tone = answer.checkoutChanged ? "warn" : "info";
    setReceipt({ runId: answer.effectiveRun, tone, body: () => <RetryReceipt answer={answer} /> });
    const query = node ? `?${new URLSearchParams({ node: node.id })}` : "";
    navigate(runPath(answer.effectiveRun) + query, { replace: answer.mode === "live" });
  }

  /** `name` is what the control called the thing that it cancels. */
  async function cancel(name: string, input: Pick<CancelInput, "scope" | "expectAttempt">) {
    const answer = await send(["cancel", input], (requestId) => odu.call("run.cancel", { ...input, runId, requestId }));
    if (!answer) return;
    const body = () =>
      answer.effective === "nothing" ? (
        <>
          <b>Nothing was cancelled:</b> {name} had already ended.
        </>
      ) : (
        <>
          <b>Cancelled the {answer.effective}.</b> {answer.effective === "node" && `${name} has stopped.`}
        </>
      );
    setReceipt({ runId, tone: "info", body });
  }
  const cancelRun = () => cancel("the run", { scope: { kind: "run" } });
  const cancelLane = (platform: string) => cancel("the lane", { scope: { kind: "lane", platform } });
  const cancelNode = ({ id, attempt }: Node) =>
    cancel(nodeName(id), { scope: { kind: "node", node: id }, expectAttempt: { node: id, attempt } });

  async function report() {
    const answer = await send("report", (requestId) => odu.call("run.report", { runId, requestId }));
    if (!answer) return;
    const owed = answer.reportingDebt.length;
    const body = () => (
      <>
        <b>Delivered {count(answer.delivered, "status", "statuses")}.</b> {answer.dropped} overtaken by a newer run,{" "}
        {owed} still owed.
      </>
    );
    setReceipt({ runId, tone: owed ? "warn" : "info", body });
  }

  /** Starts what `first` asked for, on what its checkout holds now. */
  function again(first: Row) {
    setReceipt(undefined);
    return start("again", async () => {
      const checkout = checkoutOf(first);
      const { ref } = first;
      const { sha } = await odu.call("pipeline.read", { checkout, ref, root: first.scope.root || undefined });
      const { posts, ...options } = first.options;
      return {
        ...options,
        ...(first.fullScope ? { root: first.scope.root } : first.scope),
        checkout,
        ref,
        expectedSha: sha,
        hostsFile: first.hostsSource?.startsWith("/") ? first.hostsSource : undefined,
        noStrict: first.mode === "snapshot",
        noSnapshot: first.mode === "in_place",
        post: posts,
        noPost: !posts,
      };
    });
  }

  const Answers = () => (
    <>
      <Problem
        error={requests.error()}
        onDismiss={requests.dismiss}
        actions={
          <Show when={["checkout_refused", "not_replayable"].includes(requests.error()?.code ?? "")}>
            <a class="button" href={`/new?${new URLSearchParams({ checkout: checkoutOf(row) })}`}>
              Choose what to test
            </a>
          </Show>
        }
      />
      <Busy />
      <Show when={receipt()?.runId === runId && receipt()} keyed>
        {({ tone, body }) => (
          <Notice tone={tone} onDismiss={() => setReceipt(undefined)}>
            {body()}
          </Notice>
        )}
      </Show>
    </>
  );

  return { retry, cancelRun, cancelLane, cancelNode, report, again, ready: requests.ready, Answers };
}

function RetryReceipt(props: { answer: Retried }) {
  const { mode, roots, resetDependants, attempts, sha, checkoutChanged } = props.answer;
  const named = (id: string) => {
    const attempt = attempts.find(({ node }) => node === id)?.attempt ?? 1;
    return nodeName(id) + (attempt > 1 ? ` (attempt ${attempt})` : "");
  };
  return (
    <>
      <b>Retried {mode === "live" ? "in this run" : "as this new, linked run"}:</b> {some(roots.map(named))}
      {resetDependants.length > 0 && `, then ${some(resetDependants.map(nodeName))}`}, on the same content of{" "}
      <code>{shortSha(sha)}</code>.{checkoutChanged && " The checkout has changed since: Run again tests your edits."}
    </>
  );
}
