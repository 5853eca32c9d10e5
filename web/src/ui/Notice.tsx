import { type JSX, Show } from "solid-js";
import { shellWords } from "../format.ts";
import type { CallError } from "../service.ts";
import { Button } from "./Button.tsx";

interface Props {
  tone: "info" | "good" | "warn" | "bad";
  children: JSX.Element;
  actions?: JSX.Element;
  onDismiss?: () => void;
}

export function Notice(props: Props) {
  return (
    <div class={`notice ${props.tone}`} role={props.tone === "bad" ? "alert" : "status"}>
      <div class="notice-text">{props.children}</div>
      {props.actions}
      <Show when={props.onDismiss}>
        <Button quiet icon="close" label="Dismiss" onPress={() => props.onDismiss?.()} />
      </Show>
    </div>
  );
}

/** A refusal with its code and way out, a fault, or a call that the link dropped. */
export function Problem(props: { error: CallError | undefined; actions?: JSX.Element; onDismiss?: () => void }) {
  const heading = { refused: "Refused", fault: "The service failed", transport: "No answer" };
  return (
    <Show when={props.error}>
      {(error) => (
        <Notice tone="bad" actions={props.actions} onDismiss={props.onDismiss}>
          <b>{heading[error().kind]}</b> <Show when={error().refusal}>{(why) => <code>{why().code}</code>}</Show>{" "}
          <span class="verbatim">{error().message}</span>
          <Show when={error().kind === "transport"}> It is safe to try again: nothing will be done twice.</Show>
          <Show when={error().refusal?.suggestion}>
            {(argv) => (
              <div>
                Try <code>{shellWords(argv())}</code>
              </div>
            )}
          </Show>
        </Notice>
      )}
    </Show>
  );
}
