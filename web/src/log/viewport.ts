// Keeps a bounded window of rows under the reader's eyes. Blank space above and
// below stands for the bytes that are not loaded, so the scrollbar spans the
// whole log, while the rows wrap, select and copy as plain text does.

import { batch, createEffect, createSignal, on, onCleanup, onMount } from "solid-js";
import { pause } from "../service.ts";
import { type Matcher, marksOf } from "./marks.ts";
import { append, type LogRow, prepend, rowsFrom, rowsUpTo } from "./rows.ts";
import type { LogSource } from "./source.ts";

/** With a matcher, a line's place is that of its first match. */
export type Place = { line: number; matcher?: Matcher } | { offset: number } | "end";

const pageBytes = 32 * 1024;
/** Rows are loaded this far beyond what is in view, in pixels. */
const margin = 600;
// Browsers cap an element's height, Firefox at about 17 million pixels.
const tallest = 4_000_000;
const shortestBlank = 3000;

function startOf(place: Place) {
  if (place === "end") return { offset: -pageBytes };
  return "line" in place ? { line: place.line } : place;
}

export function createViewport(source: LogSource, first: Place, elements: () => [HTMLElement, HTMLElement]) {
  const [rows, setRows] = createSignal<LogRow[]>([]);
  const [blank, setBlank] = createSignal({ above: 0, below: 0 });
  const [following, setFollowing] = createSignal(false);
  const [loaded, setLoaded] = createSignal(false);
  let scroller: HTMLElement;
  let list: HTMLElement;
  let goal: Place | undefined = first;
  let knownTop = 0;
  let pixelsPerByte = 0;
  let working = false;

  const size = () => source.state()?.size ?? 0;
  const start = () => rows()[0]?.start ?? 0;
  const end = () => rows().at(-1)?.end ?? 0;
  const topOf = (element: Element) => element.getBoundingClientRect().top - scroller.getBoundingClientRect().top;

  function scrollTo(top: number) {
    if (Math.abs(top - scroller.scrollTop) >= 1) scroller.scrollTop = top;
    knownTop = scroller.scrollTop;
  }

  // Scrolling up pauses following, and reaching the bottom resumes it.
  function noticeScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    const atBottom = scrollHeight - scrollTop - clientHeight < 4;
    if (scrollTop < knownTop && !atBottom) setFollowing(false);
    if (scrollTop > knownTop && atBottom) setFollowing(true);
    knownTop = scrollTop;
  }

  function show(next: LogRow[]) {
    const scale = Math.min(pixelsPerByte, tallest / size());
    const height = (bytes: number) => (bytes > 0 ? Math.round(shortestBlank + bytes * scale) : 0);
    batch(() => {
      setRows(next);
      setBlank({ above: height(start()), below: following() ? 0 : height(size() - end()) });
    });
  }

  /** Shows rows that overlap the present ones, and keeps what the reader is looking at in its place. */
  function extend(next: LogRow[]) {
    noticeScroll();
    const elements = following() ? [] : [...list.children];
    const index = Math.min(elements.length - 1, elements.findLastIndex((row) => topOf(row) < 0) + 1);
    const anchor = rows()[index];
    const was = elements[index] && topOf(elements[index]);
    show(next);
    const now = anchor && list.children[next.findIndex((row) => row.end > anchor.start)];
    if (following()) scrollTo(scroller.scrollHeight);
    else if (now && was !== undefined) scrollTo(scroller.scrollTop + topOf(now) - was);
  }

  async function before(later: LogRow[]): Promise<LogRow[]> {
    const upTo = later[0]?.start ?? 0;
    if (upTo === 0) return later;
    const limit = Math.min(pageBytes, upTo);
    return prepend(later, await bytesAt(upTo - limit, limit));
  }

  async function bytesAt(offset: number, limit: number): Promise<Uint8Array> {
    const { bytes } = await source.read({ offset, limit });
    if (bytes.length === 0) throw new Error("The log is shorter than it was. Reload to see what is left of it.");
    return bytes;
  }

  async function seek(place: Place) {
    const wasFollowing = following();
    const page = await source.read({ ...startOf(place), limit: pageBytes, number: true });
    if (place !== "end" && page.bytes.length === 0) return seek("end");
    let found = place === "end" ? rowsUpTo(page) : rowsFrom(page, "line" in place);
    if (place !== "end" && "line" in place) found = await upToMatch(found, place);
    const next = place === "end" || found[0]?.continues ? found : await before(found);
    noticeScroll();
    if (place === "end" && wasFollowing && !following()) return;
    setFollowing(place === "end");
    pixelsPerByte ||= (20 * next.length) / ((next.at(-1)?.end ?? 0) - (next[0]?.start ?? 0) || 1);
    show(next);
    if (place === "end") return scrollTo(scroller.scrollHeight);
    const row = list.children[next.findIndex((row) => row.end > (found[0]?.start ?? 0))];
    if ("line" in place) reveal(elementOf(place.line) ?? row, scroller.clientHeight / 3);
    else reveal(row, 8);
  }

  /** Reads on through a long line until its match is among the rows. */
  async function upToMatch(first: LogRow[], { line, matcher }: { line: number; matcher?: Matcher }) {
    let found = first;
    for (let last = found.at(-1); matcher && last?.line === line && last.end < size(); last = found.at(-1)) {
      if (marksOf(found, matcher).size > 0) break;
      found = append(found, await bytesAt(last.end, 4 * pageBytes));
    }
    return found;
  }

  /** A line's first match on show, or else its first row. */
  function elementOf(line: number): Element | undefined {
    const pieces = [...list.children].filter((_, i) => rows()[i]?.line === line);
    return pieces.map((piece) => piece.querySelector("mark")).find(Boolean) ?? pieces[0];
  }

  function reveal(element: Element | undefined, fromTop: number) {
    if (element) scrollTo(scroller.scrollTop + topOf(element) - fromTop);
  }

  /** The next thing that has to be read for the view to be whole, if anything. */
  function nextStep(): (() => Promise<void>) | undefined {
    const place = goal;
    goal = undefined;
    if (place) return () => seek(place);
    if (scroller.clientHeight === 0) return undefined;
    const { scrollTop, clientHeight } = scroller;
    const above = -topOf(list);
    const below = list.offsetHeight - above - clientHeight;
    const forward = async () => extend(append(rows(), await bytesAt(end(), pageBytes)));

    if (following()) {
      if (size() - end() > pageBytes / 8) return () => paced(() => seek("end"));
      if (end() < size()) return forward;
    } else if (start() > 0 && above < -2 * clientHeight) {
      return () => seek({ offset: Math.floor((start() * scrollTop) / blank().above) });
    } else if (end() < size() && below < -2 * clientHeight) {
      const share = Math.min(1, -below / blank().below);
      return () => seek({ offset: end() + Math.floor((size() - end()) * share) });
    } else if (end() < size() && below < margin) {
      return forward;
    }
    if (start() > 0 && above < margin) return async () => extend(await before(rows()));
    return undefined;
  }

  // A flood is painted at most ten times a second, and never takes more than a third of the time.
  async function paced(work: () => Promise<void>) {
    const began = performance.now();
    await work();
    await pause(Math.min(1000, Math.max(100, 2 * (performance.now() - began))));
  }

  function sync() {
    if (working || source.error()) return;
    working = true;
    source.guard(async () => {
      for (let step = nextStep(); step; step = nextStep()) {
        await step();
        if (!loaded()) source.watch();
        setLoaded(true);
      }
      working = false;
    });
  }

  function go(place: Place) {
    const element = place !== "end" && "line" in place && elementOf(place.line);
    if (element && !working && (!place.matcher || element.matches("mark"))) {
      setFollowing(false);
      if (topOf(element) < 0 || topOf(element) > scroller.clientHeight - 20) reveal(element, scroller.clientHeight / 3);
    } else {
      goal = place;
    }
    sync();
  }

  onMount(() => {
    [scroller, list] = elements();
    scroller.addEventListener("scroll", () => {
      noticeScroll();
      sync();
    });
    const resized = new ResizeObserver(() => {
      if (following()) scrollTo(scroller.scrollHeight);
      sync();
    });
    resized.observe(scroller);
    onCleanup(() => resized.disconnect());
    sync();
  });
  createEffect(
    on(
      size,
      () => {
        if (!working && !following()) extend(rows());
        sync();
      },
      { defer: true },
    ),
  );

  return { rows, blank, following, loaded, go };
}
