import type { Row } from "./odu.gen.ts";

export function duration(ms: number): string {
  const whole = Math.max(0, Math.round(ms));
  if (whole < 1000) return `${whole}ms`;
  if (whole < 9950) return `${(whole / 1000).toFixed(1)}s`;
  const s = Math.round(whole / 1000);
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${s % 60}s`;
  return `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
}

/** Time that is still passing, in whole seconds so that it ticks evenly. */
export function elapsed(ms: number): string {
  const s = Math.max(0, Math.floor(ms / 1000));
  return s < 10 ? `${s}s` : duration(s * 1000);
}

export function ago(at: number, now: number): string {
  const minutes = Math.floor((now - at) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h ago`;
  return `${Math.floor(minutes / 24 / 60)}d ago`;
}

export function bytes(n: number): string {
  if (n < 1024) return `${n} B`;
  return n < 1024 * 1024 ? `${(n / 1024).toFixed(1)} KiB` : `${(n / 1024 / 1024).toFixed(1)} MiB`;
}

export const count = (n: number, one: string, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

/** The first few of a list, and how many more there are. */
export function some(items: string[], most = 4): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

export const shortSha = (sha: string) => sha.slice(0, 7);

/** The name by which `--run` takes a run. */
export const runName = (row: Row) => `${shortSha(row.sha)}#${row.seq}`;

export const runPath = (runId: string) => `/runs/${encodeURIComponent(runId)}`;

/** The folder of a run's or a pipeline's justfile. */
export const checkoutOf = ({ repoRoot, folder }: { repoRoot: string; folder?: string }) =>
  folder ? `${repoRoot}/${folder}` : repoRoot;

/** The end of a path: two folders, or as many more as tell it from the others. */
export function shortPath(path: string, others: string[] = []): string {
  const folders = path.split("/");
  for (let length = 2; ; length++) {
    const end = folders.slice(-length).join("/");
    if (length >= folders.length || !others.some((other) => other !== path && other.endsWith(`/${end}`))) return end;
  }
}

/** A node's id for people: without its platform, and with its arguments as they were written. */
export function nodeName(id: string): string {
  // A recipe's arguments may hold "@", so the last one starts the platform. The selector "@PLATFORM" stays whole.
  const name = id.replace(/(?!^)@[\w-]+$/, "").replace(/(^|::)_ci-setup$/, "$1setup");
  return name.replace(/(%[0-9A-F]{2})+/g, (escaped) => {
    const bytes = Uint8Array.from(escaped.slice(1).split("%"), (hex) => Number.parseInt(hex, 16));
    const text = new TextDecoder().decode(bytes);
    return /[\p{C}\ufffd]/u.test(text) ? escaped : text;
  });
}

export const nodePlatform = (id: string) => id.slice(id.lastIndexOf("@") + 1);

export const shellWords = (argv: string[]) =>
  argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
