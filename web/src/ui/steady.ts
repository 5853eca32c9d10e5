import { type Accessor, createComputed, createMemo, createSignal, on, onCleanup } from "solid-js";

/** Long enough to see that a button has gone grey, and to hold back a click that was on its way. */
const reactionMs = 1000;

/**
 * Follows `value`, which decides what buttons `area` has. While the pointer is in the area it follows
 * late, so that a click meant for one button cannot land on another that has just taken its place.
 */
export function createSteady<T>(value: Accessor<T>, area: Accessor<HTMLElement | undefined>): Accessor<T> {
  const current = createMemo(value);
  const [shown, setShown] = createSignal(current());
  createComputed(
    on(current, (next) => {
      const show = () => setShown(() => next);
      if (!area()?.matches(":hover")) return void show();
      const timer = setTimeout(show, reactionMs);
      onCleanup(() => clearTimeout(timer));
    }),
  );
  return shown;
}
