// What a reader can ask of a run. The service decides what each request covers, and its answer is shown.

import { useNavigate } from "@solidjs/router";
import { createSignal, type JSX, Show } from "solid-js";
import { checkoutOf, count, nodeName, runPath, shortSha, some } from "../format.ts";
import type { CancelScope, Node, Retried, Row } from "../odu.gen.ts";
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

  async function cancel(scope: CancelScope) {
    const answer = await send(["cancel", scope], (requestId) => odu.call("run.cancel", { runId, scope, requestId }));
    if (!answer) return;
    const body = () => (
      <>
        <b>{answer.effective === "nothing" ? "Nothing was cancelled." : `Cancelled the ${answer.effective}.`}</b>{" "}
        {answer.detail}
      </>
    );
    setReceipt({ runId, tone: "info", body });
  }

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
      const { sha } = await odu.call("pipeline.read", { checkout, root: first.scope.root || undefined });
      const { posts, ...options } = first.options;
      return {
        ...options,
        ...(first.fullScope ? { root: first.scope.root } : first.scope),
        checkout,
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

  return { retry, cancel, report, again, ready: requests.ready, Answers };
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
