import type { Completion } from "@codemirror/autocomplete";
import type { ScriptCall, ScriptEntry } from "../odu.gen.ts";

/** What can follow `before`, which is a script up to the start of the word being typed. */
export function completions(before: string, calls: ScriptCall[], entries: ScriptEntry[]): Completion[] {
  const member = /\bodu\.((?:\w+\.)*)$/.exec(before)?.[1];
  if (member !== undefined) {
    const under = calls.filter(({ name }) => name.startsWith(member));
    return under.map(({ name, doc }) => ({ label: name.slice(member.length), info: doc, type: "function" }));
  }

  const called = /\bodu\.([\w.]+)\(\s*\{(?:[^{}]*,)?\s*$/.exec(before)?.[1];
  const fields = calls.find(({ name }) => name === called)?.fields;
  if (fields) return fields.map(({ name, doc }) => ({ label: name, apply: `${name}: `, info: doc, type: "property" }));

  const results = entries.filter(({ status }) => status === "succeeded").reverse();
  const [, index, offset, path] =
    /\bresults(?:\[(\d+)\]|\.byOffset\((\d+)\))((?:[!?]?\.\w+|!?\[\d+\])*)[!?]?\.$/.exec(before) ?? [];
  if (path !== undefined) {
    const entry = index ? results[Number(index)] : results.find((result) => result.offset === Number(offset));
    let value: unknown = { offset: entry?.offset, data: entry?.data, load: undefined };
    for (const step of path.match(/\w+/g) ?? []) value = (value as Record<string, unknown> | undefined)?.[step];
    if (!value || typeof value !== "object") return [];
    return (Array.isArray(value) ? ["length", "map", "filter"] : Object.keys(value)).map(property);
  }
  if (/\bresults\.$/.test(before)) return ["byOffset", "length"].map(property);
  if (before.endsWith(".")) return [];
  return [
    { label: "odu", info: "Odu's verbs and readers.", type: "namespace" },
    { label: "results", info: "This console's earlier results, newest first.", type: "variable" },
    { label: "await", type: "keyword" },
    { label: "console.log", type: "function" },
  ];
}

const property = (label: string): Completion => ({ label, type: "property" });
