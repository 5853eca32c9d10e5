import type { JSX } from "solid-js";
import { Icon } from "./Icon.tsx";

interface Props {
  label: string;
  value: string;
  onInput(value: string): void;
  onKeyDown?: JSX.EventHandler<HTMLInputElement, KeyboardEvent>;
  ref?: HTMLInputElement;
  shortcut?: string;
}

export function SearchBox(props: Props) {
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={props.ref}
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        maxlength="256"
        spellcheck={false}
        autocomplete="off"
        value={props.value}
        onInput={(event) => props.onInput(event.currentTarget.value)}
        onKeyDown={(event) => props.onKeyDown?.(event)}
      />
      {props.shortcut && <kbd>{props.shortcut}</kbd>}
    </label>
  );
}
