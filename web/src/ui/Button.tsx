import { type JSX, Show } from "solid-js";
import { Icon, type IconName } from "./Icon.tsx";

interface Props {
  onPress(): void;
  children?: JSX.Element;
  icon?: IconName;
  /** The name of a button that shows only its icon. */
  label?: string;
  hint?: string;
  id?: string;
  primary?: boolean;
  danger?: boolean;
  quiet?: boolean;
  pressed?: boolean;
  disabled?: boolean;
}

/**
 * A button that acts once on a double click, even when the first click has put
 * another button under the pointer. Disabling it keeps the keyboard's focus.
 */
export function Button(props: Props) {
  return (
    <button
      type="button"
      id={props.id}
      class="button"
      classList={{ primary: props.primary, danger: props.danger, quiet: props.quiet, square: !!props.label }}
      aria-label={props.label}
      aria-pressed={props.pressed}
      aria-disabled={props.disabled}
      title={props.hint ?? props.label}
      onClick={(event) => props.disabled || (event.detail > 1 && (props.danger || !props.quiet)) || props.onPress()}
    >
      <Show when={props.icon}>{(name) => <Icon name={name()} />}</Show>
      {props.children}
    </button>
  );
}
