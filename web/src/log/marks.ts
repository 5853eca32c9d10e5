// Finds a search's matches in the rows on show. A match may cross a change of colour, or two pieces of a long line.

import { plain, type Span } from "./ansi.ts";
import type { LogRow } from "./rows.ts";

/** From one index of a text to another. */
export type Range = [start: number, end: number];

export type Matcher = (text: string) => Range[];

/** More marks than this in a line would help nobody, and slow the page. */
const mostMarks = 2000;

export const escapePattern = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export function textMatcher(sought: string): Matcher {
  const pattern = new RegExp(escapePattern(sought), "giu");
  return (text) =>
    [...text.matchAll(pattern)].slice(0, mostMarks).map((match) => [match.index, match.index + match[0].length]);
}

/** The service reads RE2, whose syntax is not JavaScript's, and which no pattern can make slow. */
export async function regexMatcher(pattern: string): Promise<Matcher> {
  const { RE2JS } = await import("re2js");
  const compiled = RE2JS.compile(pattern);
  return (text) => {
    const ranges: Range[] = [];
    const matcher = compiled.matcher(text);
    while (ranges.length < mostMarks && matcher.find()) ranges.push([matcher.start(), matcher.end()]);
    return ranges;
  };
}

/** The matches in each row that has any, by indexes of the row's plain text. */
export function marksOf(rows: LogRow[], matcher: Matcher): Map<LogRow, Range[]> {
  const marks = new Map<LogRow, Range[]>();
  for (const pieces of Map.groupBy(rows, (row) => row.line).values()) {
    const texts = pieces.map((row) => plain(row.text));
    const ranges = matcher(texts.join(""));
    let offset = 0;
    pieces.forEach((row, i) => {
      const length = texts[i]?.length ?? 0;
      const own = within(ranges, offset, length);
      if (own.length > 0) marks.set(row, own);
      offset += length;
    });
  }
  return marks;
}

/** The parts of the ranges that lie in a stretch of the text, counted from its start. */
function within(ranges: Range[], offset: number, length: number): Range[] {
  return ranges
    .map(([start, end]): Range => [Math.max(0, start - offset), Math.min(length, end - offset)])
    .filter(([start, end]) => start < end);
}

/** Cuts a row's spans where its marks start and end. */
export function withMarks(spans: Span[], ranges: Range[]): (Span & { marked?: boolean })[] {
  let offset = 0;
  return spans.flatMap((span) => {
    const cuts = [0, ...within(ranges, offset, span.text.length).flat(), span.text.length];
    offset += span.text.length;
    const parts = cuts
      .slice(1)
      .map((end, i) => ({ ...span, text: span.text.slice(cuts[i], end), marked: i % 2 === 1 }));
    return parts.filter((part) => part.text);
  });
}
