import { type JSX, Match, onMount, Show, Switch } from "solid-js";
import { shellWords } from "../format.ts";
import type { Cause } from "../odu.gen.ts";
import type { CallError } from "../service.ts";
import { Button } from "./Button.tsx";

interface Props {
  tone: "info" | "good" | "warn" | "bad";
  children: JSX.Element;
  actions?: JSX.Element;
  onDismiss?: () => void;
  /** It answers what the user just did, so it is scrolled into view. */
  answers?: boolean;
}

export function Notice(props: Props) {
  let notice!: HTMLDivElement;
  onMount(() => props.answers && notice.scrollIntoView({ block: "nearest" }));
  return (
    <div ref={notice} class={`notice ${props.tone}`} role={props.tone === "bad" ? "alert" : "status"}>
      <div class="notice-text">{props.children}</div>
      {props.actions}
      <Show when={props.onDismiss}>
        <Button quiet icon="close" label="Dismiss" onPress={() => props.onDismiss?.()} />
      </Show>
    </div>
  );
}

// The service's own message speaks of fields and flags. For these causes the page has words of its own.
const wording: Record<Cause, [cause: string, wayOut: string]> = {
  no_folder: ["There is no such folder.", "Type the whole path of a checkout on this machine."],
  no_repository: ["This folder is not in a git repository.", "Choose a git checkout that has a commit."],
  dirty: ["The checkout has uncommitted edits.", "Choose “The working tree” to test them, or commit them first."],
  head_moved: ["The checkout has moved to another commit.", "Look at what it holds now, and start again."],
  no_justfile: ["There is no justfile here.", "Choose the folder that has one."],
  bad_justfile: ["just cannot read the justfile.", "Mend it, and then try again."],
  no_root: ["Odu cannot tell which recipe is the pipeline.", "Name one of the justfile's under “Root recipe”."],
};

const headings = { refused: "Refused", fault: "The service failed", transport: "No answer" };

/** A refusal with its cause and way out, a fault, or a call that the link dropped. */
export function Problem(props: { error: CallError | undefined; actions?: JSX.Element; onDismiss?: () => void }) {
  return (
    <Show when={props.error} keyed>
      {({ kind, message, refusal }) => (
        <Notice answers tone="bad" actions={props.actions} onDismiss={props.onDismiss}>
          <Switch>
            <Match when={refusal?.cause && wording[refusal.cause]} keyed>
              {([cause, wayOut]) => (
                <>
                  <b>{cause}</b> {wayOut}
                  {refusal?.detail && <pre class="detail">{refusal.detail}</pre>}
                </>
              )}
            </Match>
            <Match when={true}>
              <b>{headings[kind]}</b> {refusal && <code>{refusal.code}</code>} <span class="verbatim">{message}</span>
              {kind === "transport" && " It is safe to try again: nothing will be done twice."}
              {refusal?.suggestion && (
                <div>
                  Try <code>{shellWords(refusal.suggestion)}</code>
                </div>
              )}
            </Match>
          </Switch>
        </Notice>
      )}
    </Show>
  );
}
