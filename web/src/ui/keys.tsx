// Single-key shortcuts. A component registers its own, and the help lists those that are in force.

import { createEffect, createSignal, For, onCleanup } from "solid-js";
import { Button } from "./Button.tsx";

export interface Shortcut {
  key: string;
  label: string;
  /** Left out for a key that a control handles itself. */
  run?: () => unknown;
  /** Holding the key repeats it. */
  repeats?: boolean;
}

const [groups, setGroups] = createSignal<{ title: string; shortcuts: Shortcut[] }[]>([]);

export function useKeys(title: string, shortcuts: Shortcut[]) {
  const group = { title, shortcuts };
  setGroups((all) => [...all, group]);
  onCleanup(() => setGroups((all) => all.filter((other) => other !== group)));
}

export const isTextField = (target: unknown): target is HTMLElement =>
  target instanceof HTMLElement &&
  (target.isContentEditable || target.matches("input:not([type=checkbox], [type=radio]), textarea, select"));

// If a field goes away under someone who is typing, the rest of their word must not become shortcuts.
let typedIn: { field: HTMLElement; at: number } | undefined;
const typingPause = 1500;

addEventListener("keydown", (event) => {
  const target = event.composedPath()[0];
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!(target instanceof HTMLElement) || target.closest("dialog[open]")) return;
  if (isTextField(target)) {
    typedIn = event.key.length === 1 ? { field: target, at: event.timeStamp } : undefined;
    if (event.key === "Escape") {
      event.preventDefault(); // a search box would empty itself and tell nobody
      target.blur();
    }
    return;
  }
  if (typedIn && !typedIn.field.isConnected && event.timeStamp - typedIn.at < typingPause) {
    typedIn.at = event.timeStamp;
    return;
  }
  const shortcut = groups()
    .flatMap((group) => group.shortcuts)
    .find(({ key }) => key === event.key);
  if (!shortcut?.run || (event.repeat && !shortcut.repeats)) return;
  event.preventDefault();
  shortcut.run();
});

/** The item `by` places from `current`, stopping at the ends. With no current one, the first. */
export function neighbour<T>(items: T[], current: T | undefined, by: number): T | undefined {
  const at = items.indexOf(current as T);
  return items[at < 0 ? 0 : Math.max(0, Math.min(items.length - 1, at + by))];
}

export function Help(props: { open: boolean; onClose(): void }) {
  let dialog!: HTMLDialogElement;
  createEffect(() => (props.open ? dialog.showModal() : dialog.close()));
  return (
    <dialog ref={dialog} class="help" aria-labelledby="help-title" closedby="any" onClose={() => props.onClose()}>
      <header>
        <h2 id="help-title">Keyboard shortcuts</h2>
        <Button quiet icon="close" label="Close" onPress={() => props.onClose()} />
      </header>
      <div class="help-groups">
        <For each={props.open ? groups() : []}>
          {(group) => (
            <section>
              <h3>{group.title}</h3>
              <dl>
                <For each={group.shortcuts}>
                  {(shortcut) => (
                    <div>
                      <dt>{shortcut.label}</dt>
                      <dd>
                        <kbd>{shortcut.key}</kbd>
                      </dd>
                    </div>
                  )}
                </For>
              </dl>
            </section>
          )}
        </For>
      </div>
    </dialog>
  );
}
