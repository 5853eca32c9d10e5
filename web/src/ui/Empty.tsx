import type { JSX } from "solid-js";
import { useTab } from "./Mark.tsx";

/** Fills a page that has nothing to show, and says what to do. */
export function Empty(props: { title: string; children: JSX.Element }) {
  useTab(() => props.title);
  return (
    <div class="empty">
      <h1>{props.title}</h1>
      {props.children}
    </div>
  );
}

export function Missing(props: { title: string; children: JSX.Element }) {
  return (
    <Empty title={props.title}>
      <p>{props.children}</p>
      <a class="button" href="/">
        All runs
      </a>
    </Empty>
  );
}

export function Loading() {
  return (
    <p class="loading" role="status">
      Loading…
    </p>
  );
}
