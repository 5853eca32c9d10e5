import { useNavigate } from "@solidjs/router";
import { createSignal, Show } from "solid-js";
import { runPath, shortSha } from "../format.ts";
import type { Existing, StartInput } from "../odu.gen.ts";
import { odu, type Requests } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Notice } from "../ui/Notice.tsx";

export type Start = Omit<StartInput, "requestId">;

type Prepare = () => Promise<Start>;

/** Starts a run and goes to its page. `Busy` shows the answer of a checkout that has a live run. */
export function useStart(requests: Requests) {
  const navigate = useNavigate();
  const [busy, setBusy] = createSignal<{ existing: Existing; prepare: Prepare }>();

  /** `intent` names the request, so that it keeps its id when `prepare` has to be repeated. */
  async function start(intent: unknown, prepare: Prepare, supersedeRun?: string) {
    await requests.send([intent, supersedeRun], async (requestId) => {
      setBusy(undefined);
      const started = await odu.call("run.start", { ...(await prepare()), supersedeRun, requestId });
      if (started.existing && !started.accepted) setBusy({ existing: started.existing, prepare });
      else navigate(runPath(started.runId));
    });
  }

  // Supersede uses the form as it is at the click, and replaces only the run that the notice named.
  const Busy = () => (
    <Show when={busy()} keyed>
      {({ existing, prepare }) => (
        <Notice
          answers
          tone="warn"
          onDismiss={dismiss}
          actions={
            <>
              <a class="button" href={runPath(existing.runId)}>
                Observe
              </a>
              <Button danger disabled={!requests.ready()} onPress={() => start("supersede", prepare, existing.runId)}>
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
  const dismiss = () => setBusy(undefined);
  return { start, Busy, dismiss };
}
