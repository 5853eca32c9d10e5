import { useNavigate } from "@solidjs/router";
import { createSignal, Show } from "solid-js";
import { runPath, shortSha } from "../format.ts";
import type { Existing, StartInput } from "../odu.gen.ts";
import { odu, type Requests } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Notice } from "../ui/Notice.tsx";

export type Start = Omit<StartInput, "requestId">;

/** Starts a run and goes to its page. `Busy` shows the answer of a checkout that has a live run. */
export function useStart(requests: Requests) {
  const navigate = useNavigate();
  const [busy, setBusy] = createSignal<{ input: Start; existing: Existing }>();

  /** `intent` names the request, so that it keeps its id when `prepare` has to be repeated. */
  async function start(intent: unknown, prepare: () => Start | Promise<Start>) {
    await requests.send(intent, async (requestId) => {
      setBusy(undefined);
      const input = await prepare();
      const started = await odu.call("run.start", { ...input, requestId });
      if (started.existing && !started.accepted) setBusy({ input, existing: started.existing });
      else navigate(runPath(started.runId));
    });
  }

  const supersede = (input: Start) => start(["supersede", input], () => ({ ...input, supersede: true }));

  const Busy = () => (
    <Show when={busy()} keyed>
      {({ input, existing }) => (
        <Notice
          tone="warn"
          onDismiss={() => setBusy(undefined)}
          actions={
            <>
              <a class="button" href={runPath(existing.runId)}>
                Observe
              </a>
              <Button danger disabled={!requests.ready()} onPress={() => supersede(input)}>
                Supersede
              </Button>
            </>
          }
        >
          <b>This checkout has a live run</b> of <code>{shortSha(existing.sha)}</code>, so nothing was started. Observe
          it, or supersede it: that cancels all of it and starts yours.
        </Notice>
      )}
    </Show>
  );
  return { start, Busy };
}
