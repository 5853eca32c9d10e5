// Turns pages of a log's bytes into the rows that are shown. Offsets count raw
// bytes, so pages join exactly, whatever the bytes are.

import { carryStyle, drawsNothing } from "./ansi.ts";

/** A line, or one piece of a very long one. */
export interface LogRow {
  line: number;
  /** The bytes of the log that it stands for, overwritten frames and newline included. */
  start: number;
  end: number;
  /** It goes on from the row before, in the same line. */
  continues: boolean;
  text: string;
  /** The escape codes of earlier rows whose style is still in force. */
  style: string;
  /** Its bytes from the carriage return before the visible text, to parse it again when more arrives. */
  raw: Uint8Array;
}

export interface Page {
  bytes: Uint8Array;
  offset: number;
  /** The line that `offset` is in. */
  line: number;
}

const rowsPerPage = 150;
const maxRows = 750;
const maxChars = 256 * 1024;
const pieceBytes = 8 * 1024;

const LF = 10;
const CR = 13;
const ESC = 27;

/** The rows from the first whole line of a page. `aligned` says that the page starts with one. */
export function rowsFrom(page: Page, aligned: boolean): LogRow[] {
  return split(aligned ? page : skip(page, firstLineStart(page)), rowsPerPage);
}

/** The rows that a page ends with. */
export function rowsUpTo(page: Page): LogRow[] {
  let at = page.bytes.length - 1;
  for (let rows = 0; rows < rowsPerPage && at >= 0; rows++) at = at === 0 ? -1 : page.bytes.lastIndexOf(LF, at - 1);
  return split(skip(page, at >= 0 ? at + 1 : firstLineStart(page)), Number.POSITIVE_INFINITY);
}

/** Adds bytes that follow `rows`, and drops rows from the other end to stay in bounds. */
export function append(rows: LogRow[], bytes: Uint8Array): LogRow[] {
  const last = rows.at(-1);
  if (!last) return split({ bytes, offset: 0, line: 1 }, rowsPerPage);
  let all: LogRow[];
  if (last.raw.at(-1) === LF) {
    const page = { bytes, offset: last.end, line: last.line + 1 };
    all = [...rows, ...split(page, rowsPerPage, carryStyle(last.style, decode(last.raw, false)))];
  } else {
    const page = { bytes: concat(last.raw, bytes), offset: last.end - last.raw.length, line: last.line };
    const added = split(page, rowsPerPage, last.style);
    if (added[0]) Object.assign(added[0], { start: last.start, continues: last.continues });
    all = [...rows.slice(0, -1), ...added];
  }
  return bounded(all.reverse()).reverse();
}

/** Adds bytes that come just before `rows`. */
export function prepend(rows: LogRow[], bytes: Uint8Array): LogRow[] {
  const [first, ...rest] = rows;
  if (!first) return rows;
  const page = { bytes, offset: first.start - bytes.length, line: first.line - countLines(bytes) };
  if (bytes.at(-1) === LF) return bounded([...rowsUpTo(page), ...rows]);
  const added = rowsUpTo({ ...page, bytes: concat(bytes, first.raw) });
  Object.assign(added.at(-1) ?? {}, { end: first.end });
  return bounded([...added, ...rest]);
}

function split({ bytes, offset, line }: Page, limit: number, style = ""): LogRow[] {
  const rows: LogRow[] = [];
  for (let at = 0; at < bytes.length && rows.length < limit; line++) {
    const newline = bytes.indexOf(LF, at);
    const end = newline < 0 ? bytes.length : newline + 1;
    let { rawFrom, from, to } = finalFrame(bytes, at, newline < 0 ? end : newline);
    style = carryStyle(style, decode(bytes.subarray(Math.max(at, from - pieceBytes), from), false));
    for (let continues = false; at < end; continues = true) {
      const cut = to - from > pieceBytes ? characterStart(bytes, from + pieceBytes) : to;
      const next = cut === to ? end : cut;
      const text = decode(bytes.subarray(from, cut), newline < 0 && cut === end);
      const raw = bytes.subarray(rawFrom, next);
      rows.push({ line, start: offset + at, end: offset + next, continues, text, style, raw });
      style = carryStyle(style, cut === to ? text + decode(bytes.subarray(to, end), false) : text);
      at = from = rawFrom = next;
    }
  }
  return rows;
}

// A progress bar redraws its line after a return to the first column. What a reader saw last is what is shown.
function finalFrame(bytes: Uint8Array, start: number, end: number) {
  for (let to = end; ; ) {
    const [rawFrom, from] = lastReturn(bytes, start, to);
    const drawn = from < to && !drawsNothing(decode(bytes.subarray(from, to), false));
    if (from === start || drawn) return { rawFrom, from, to };
    to = rawFrom;
  }
}

/** The bounds of the last carriage return, or of the escape code that does the same. Without one, both are `start`. */
function lastReturn(bytes: Uint8Array, start: number, end: number): [number, number] {
  for (let at = end - 1; at >= start; at--) {
    if (bytes[at] === CR) return [at, at + 1];
    if (bytes[at] !== ESC) continue;
    const code = /^\[[01]?G/.exec(String.fromCharCode(...bytes.subarray(at + 1, Math.min(at + 4, end))));
    if (code) return [at, at + 1 + code[0].length];
  }
  return [start, start];
}

// A page that is all one line has no whole line to start from, and is shown as it is.
function firstLineStart({ bytes, offset }: Page): number {
  return offset === 0 ? 0 : bytes.subarray(0, -1).indexOf(LF) + 1;
}

function characterStart(bytes: Uint8Array, at: number): number {
  let start = at;
  while (at - start < 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start--;
  return start;
}

const decoder = new TextDecoder();

// The last row of a growing log may end inside a character, which is held back.
function decode(bytes: Uint8Array, unfinished: boolean): string {
  return unfinished ? new TextDecoder().decode(bytes, { stream: true }) : decoder.decode(bytes);
}

function skip({ bytes, offset, line }: Page, n: number): Page {
  return { bytes: bytes.subarray(n), offset: offset + n, line: line + countLines(bytes.subarray(0, n)) };
}

function countLines(bytes: Uint8Array): number {
  let lines = 0;
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) lines++;
  return lines;
}

function concat(a: Uint8Array, b: Uint8Array): Uint8Array {
  const both = new Uint8Array(a.length + b.length);
  both.set(a);
  both.set(b, a.length);
  return both;
}

function bounded(rows: LogRow[]): LogRow[] {
  let chars = 0;
  return rows.slice(0, maxRows).filter((row) => {
    chars += row.text.length;
    return chars <= maxChars;
  });
}
