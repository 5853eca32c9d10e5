import { createSignal, type JSX, Show } from "solid-js";
import { count, runName } from "../format.ts";
import type { Applied, Row } from "../odu.gen.ts";
import { odu, useRequests } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Notice, Problem } from "../ui/Notice.tsx";
import { Artifacts } from "./Artifacts.tsx";
import { Diff } from "./Diff.tsx";
import "./files.css";

/** What went into a run beside its commit, and what came out of it. */
export default function Files(props: { row: Row }) {
  const { row } = props;
  const requests = useRequests();
  const [applied, setApplied] = createSignal<Applied>();
  const apply = async () => setApplied(await requests.send("apply", () => odu.call("run.apply", { runId: row.runId })));

  const Patch = (patch: {
    kind: "edits" | "changes";
    title: string;
    actions?: JSX.Element;
    children?: JSX.Element;
  }) => {
    const href = `/download/${patch.kind}/${encodeURIComponent(row.runId)}`;
    return (
      <section aria-labelledby={patch.kind}>
        <header>
          <h2 id={patch.kind}>{patch.title}</h2>
          <a class="button" href={href} download={`${runName(row).replace("#", "-")}-${patch.kind}.patch`}>
            <Icon name="download" />
            Patch
          </a>
          {patch.actions}
        </header>
        {patch.children}
        <Diff href={href} version={patch.kind === "changes" && row.changes?.files} />
      </section>
    );
  };

  return (
    <div class="files" tabindex="0">
      <Show when={row.changes?.withheld}>
        <Notice tone="warn">
          <b>The recipes changed files, but the patch was not kept:</b> {row.changes?.withheld}
        </Notice>
      </Show>
      <Show when={row.changes && !row.changes.withheld}>
        <Patch
          kind="changes"
          title="What the recipes changed"
          actions={
            <Button disabled={!requests.ready()} hint={`Make these changes in ${row.repoRoot}`} onPress={apply}>
              Apply to the checkout
            </Button>
          }
        >
          <Problem error={requests.error()} onDismiss={requests.dismiss} />
          <Show when={applied()}>
            {(done) => (
              <Notice tone="good" onDismiss={() => setApplied(undefined)}>
                {done().files > 0
                  ? `Changed ${count(done().files, "file")} in ${done().repoRoot}. Nothing was staged.`
                  : "The checkout has all of these changes already."}
              </Notice>
            )}
          </Show>
        </Patch>
      </Show>
      <Artifacts row={row} platformShown={row.scope.platforms.length > 1} />
      <Show when={row.mode === "snapshot" && row.dirty}>
        <Patch kind="edits" title="The uncommitted edits that were tested" />
      </Show>
      <p class="nothing">This run has no edits, changed files or artifacts.</p>
    </div>
  );
}
