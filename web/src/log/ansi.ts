// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file is about escape codes

import Anser from "anser";

export interface Span {
  text: string;
  class?: string;
  /** Colours outside the theme's sixteen, as "r,g,b". */
  fg?: string;
  bg?: string;
}

const styles = /\x1b\[[\d;:]*m/g;
// Titles and links (OSC), every other sequence, one cut off by the end of the row, and bare control characters.
const noise =
  /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\|$)|\x1b\[[0-?]*[ -/]*(?:[@-ln-~]|$)|\x1b(?!\[)[ -/]*[0-~]?|[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f]/g;

/** The style in force after `text`, as the codes that set it. */
export function carryStyle(style: string, text: string): string {
  if (!text.includes("\x1b")) return style;
  const codes = (style + text).match(styles) ?? [];
  return codes
    .slice(codes.findLastIndex((code) => /^\x1b\[0*m$/.test(code)) + 1)
    .slice(-8)
    .join("");
}

/** The text as it reads, with no escape code. */
export const plain = (text: string) => text.replace(noise, "").replace(styles, "");

/** A frame that only sets a style or moves the cursor leaves the frame before it in view. Erasing the line does not. */
export function drawsNothing(frame: string): boolean {
  return !/\x1b\[[02]?K/.test(frame) && plain(frame) === "";
}

export function spans(style: string, text: string): Span[] {
  const clean = style + text.replace(noise, "");
  if (!clean.includes("\x1b")) return [{ text: clean }];
  const older = clean.replace(styles, (code) => code.replace(/\d*:[\d:]*/g, withoutColons));
  return Anser.ansiToJson(older, { use_classes: true, remove_empty: true }).map((part) => {
    const fg = exact(part.fg, part.fg_truecolor);
    const bg = exact(part.bg, part.bg_truecolor);
    const classes = [
      fg ? "fg-exact" : part.fg?.replace("ansi", "fg"),
      bg ? "bg-exact" : part.bg?.replace("ansi", "bg"),
      ...part.decorations.map((decoration) => `sgr-${decoration}`),
    ];
    return { text: part.content, class: classes.filter(Boolean).join(" "), fg, bg };
  });
}

/** Rewrites a parameter in the standard's own form, such as 38:5:196 or 4:3, in the older one that Anser reads. */
function withoutColons(parameter: string): string {
  const [kind, mode, ...rest] = parameter.split(":");
  if (kind === "4") return mode === "0" ? "24" : "4";
  // A colour space may come before the red, green and blue.
  // The colour of an underline is not shown, so it becomes 59, which only resets that colour.
  const colour = mode === "2" ? rest.slice(-3) : rest;
  return kind === "38" || kind === "48" ? [kind, mode, ...colour].join(";") : "59";
}

function exact(name: string | null, truecolor: string): string | undefined {
  if (name === "ansi-truecolor") return truecolor;
  if (!name?.startsWith("ansi-palette-")) return undefined;
  // xterm's palette: a cube of 6 × 6 × 6 colours from 16, then 24 greys.
  const n = Number(name.slice("ansi-palette-".length)) - 16;
  if (n >= 216) return Array.from({ length: 3 }, () => 8 + (n - 216) * 10).join();
  return [36, 6, 1]
    .map((unit) => Math.floor(n / unit) % 6)
    .map((step) => (step ? 55 + step * 40 : 0))
    .join();
}
