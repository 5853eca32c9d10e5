import { type Accessor, createEffect } from "solid-js";
import type { Row, Status } from "../odu.gen.ts";

/** A node's status, or the look of a run that is going on after a failure. */
export type Look = Status | "failing";

// Every status has a shape of its own, so colour is never the only sign.
const marks: Record<Look, { glyph: string; tab: string }> = {
  ok: { glyph: "m5 8.3 2.1 2.1L11 6", tab: "#1a8a4a" },
  failed: { glyph: "m5.6 5.6 4.8 4.8m0-4.8-4.8 4.8", tab: "#d93636" },
  errored: { glyph: "M8 4.5v4M8 11.3v.1", tab: "#d93636" },
  lost: { glyph: "M6.3 6.3a1.7 1.7 0 1 1 2.6 1.5c-.6.4-.9.6-.9 1.2M8 11.4v.1", tab: "#b7791f" },
  cancelled: { glyph: "M5.2 8h5.6", tab: "#747b88" },
  skipped: { glyph: "m5.7 10.3 4.6-4.6", tab: "#747b88" },
  pending: { glyph: "", tab: "#747b88" },
  running: { glyph: "M8 1.75A6.25 6.25 0 0 1 14.25 8", tab: "#3b6ef0" },
  failing: { glyph: "M8 1.75A6.25 6.25 0 0 1 14.25 8", tab: "#d93636" },
};

export function Mark(props: { look: Look; label?: string }) {
  return (
    <svg class={`mark ${props.look}`} viewBox="0 0 16 16" role="img" aria-label={props.label ?? props.look}>
      <circle cx="8" cy="8" r="6.25" />
      <path d={marks[props.look].glyph} />
    </svg>
  );
}

export interface Standing {
  look: Look;
  label: string;
}

/** Puts the service's state and outcome of a run into words. */
export function standing(row: Row): Standing {
  if (row.state === "expired") return { look: "skipped", label: "Expired" };
  if (row.state === "owner_lost") return { look: "lost", label: "Owner lost" };
  if (row.state === "settled") {
    if (row.passed) return { look: "ok", label: "Passed" };
    return row.outcome === "failed" ? { look: "failed", label: "Failed" } : { look: "cancelled", label: "Incomplete" };
  }
  if (row.unresolvedFailures > 0) return { look: "failing", label: "Failing" };
  if (row.state === "queued")
    return { look: "pending", label: row.queuePosition ? `Queued #${row.queuePosition}` : "Queued" };
  return { look: "running", label: row.state === "provisioning" ? "Provisioning" : "Running" };
}

/** Keeps the tab's title and icon on the page's subject. */
export function useTab(title: Accessor<string>, look?: Accessor<Look | undefined>) {
  createEffect(() => {
    document.title = `${title()} · Odu`;
  });
  createEffect(() => {
    const mark = marks[look?.() ?? "pending"];
    const going = mark.glyph === marks.running.glyph;
    const glyph = going ? "M6.7 5.5v5l4-2.5z" : mark.glyph || "M8 5a3 3 0 1 0 .01 0";
    const svg =
      `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="7.5" fill="${mark.tab}"/>` +
      `<path d="${glyph}" fill="none" stroke="#fff" stroke-width="1.7" stroke-linecap="round" stroke-linejoin="round"/></svg>`;
    document.querySelector("link[rel=icon]")?.setAttribute("href", `data:image/svg+xml,${encodeURIComponent(svg)}`);
  });
}
