import fc from "fast-check";
import { expect, test } from "vitest";
import { spans } from "./ansi.ts";
import { append, type LogRow, prepend, rowsFrom, rowsUpTo } from "./rows.ts";

const encode = (text: string) => new TextEncoder().encode(text);
const whole = (bytes: Uint8Array) => rowsFrom({ bytes, offset: 0, line: 1 }, true);
const visible = (row: LogRow) =>
  spans(row.style, row.text)
    .map((span) => span.text)
    .join("");
const shown = (rows: LogRow[]) => rows.map((row) => [row.line, row.start, row.end, visible(row)]);

test.each([
  ["a progress bar shows its last frame", "1%\r50%\r100%\nok\n", ["100%", "ok"]],
  ["so does one that returns by an escape code", "1%\x1b[1G\x1b[0K50%\x1b[G100%\n", ["100%"]],
  ["colours with colons leave no junk", "\x1b[38:5:196ma\x1b[4:3;58:2::1:2:3mb\n", ["ab"]],
  ["CRLF is a newline", "a\r\nb\r\n", ["a", "b"]],
  ["a frame that only moves the cursor hides nothing", "done\r\x1b[?25h\n", ["done"]],
  ["an erased line is empty", "working\r\x1b[2K\n", [""]],
  ["titles and links leave their text", "\x1b]0;title\x07\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\\n", ["link"]],
  ["markup is text", "\x1b[31m<b>&amp;</b>\n", ["<b>&amp;</b>"]],
])("%s", (_, text, want) => {
  expect(whole(encode(text)).map(visible)).toEqual(want);
});

test("a colour lasts over lines until it is reset", () => {
  const rows = whole(encode("\x1b[31ma\nb\x1b[0m\nc\n"));
  expect(rows.map((row) => spans(row.style, row.text)[0]?.class)).toEqual(["fg-red", "fg-red", undefined]);
});

test("a colour outlives the frame that set it, and may be written with colons", () => {
  const rows = whole(encode("\x1b[31m1%\r2%\r\x1b[0m\nb\n\x1b[38:2::1:2:3;4:3mc\n"));
  expect(rows.map((row) => spans(row.style, row.text)[0]?.class)).toEqual([
    "fg-red",
    undefined,
    "fg-exact sgr-underline",
  ]);
});

test("a long line is cut between characters, and keeps one number", () => {
  const text = `x${"🙂".repeat(6000)}`;
  const rows = whole(encode(`${text}\n`));
  expect(rows.map((row) => [row.line, row.continues])).toEqual([
    [1, false],
    [1, true],
    [1, true],
  ]);
  expect(rows.map(visible).join("")).toBe(text);
});

const pieces = ["a", "bc", "\n", "\n", "\r", "\r\n", "é", "🙂", "\x1b[31m", "\x1b[0m", "\x1b[2K", "\x1b[1G"].map(
  encode,
);
const logs = fc
  .array(fc.constantFrom(...pieces, Uint8Array.of(0xff)), { minLength: 1, maxLength: 60, size: "max" })
  .map((parts) => Uint8Array.from(parts.flatMap((part) => [...part])));
const seeded = { seed: 1, numRuns: 1000 };

test("a log that arrives in any pieces shows as it does whole", () => {
  const property = fc.property(logs, fc.integer({ min: 1, max: 9 }), (bytes, size) => {
    let rows: LogRow[] = [];
    for (let at = 0; at < bytes.length; at += size) rows = append(rows, bytes.subarray(at, at + size));
    expect(shown(rows)).toEqual(shown(whole(bytes)));
  });
  fc.assert(property, seeded);
});

test("a log that is read backwards shows as it does whole", () => {
  const property = fc.property(logs, fc.integer({ min: 1, max: 30 }), (bytes, size) => {
    const offset = Math.max(0, bytes.length - size);
    const line = 1 + bytes.subarray(0, offset).filter((byte) => byte === 10).length;
    let rows = rowsUpTo({ bytes: bytes.subarray(offset), offset, line });
    for (let to = rows[0]?.start; to; to = rows[0]?.start)
      rows = prepend(rows, bytes.subarray(Math.max(0, to - size), to));
    expect(shown(rows)).toEqual(shown(whole(bytes)));
  });
  fc.assert(property, seeded);
});
