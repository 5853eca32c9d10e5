// What a script sees. It runs in QuickJS, in the script's own process, and talks to the server in lines of JSON.

/** Sends one message to the server. */
declare function send(message: string): void;

interface Job {
  global: string;
  maxCalls: number;
  calls: { name: string; byKey: boolean }[];
  results: { offset: number; json?: string; large: boolean }[];
}

interface Answer {
  id: number;
  json?: string;
  error?: { message: string };
}

// The script may replace any global.
const post = send;
const { parse, stringify } = JSON;
// biome-ignore lint/security/noGlobalEval: running the script is this file's job
const evaluate = eval;
const globals = globalThis as Record<string, unknown>;
delete globals.send;

/** As in running.go. */
const parallelCalls = 32;
const unsent: string[] = [];
const waiting = new Map<number, (answer: Answer) => void>();
let calls = 0;
let maxCalls = 0;
let outcome: object | undefined;

/** Keeps what JSON would silently turn into null or {}. */
function plain(_: string, value: unknown): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  if (typeof value === "function") return `[function ${value.name}]`;
  if (value instanceof Map) {
    const named = [...value.keys()].every((key) => typeof key !== "object" || key === null);
    const object = named && Object.fromEntries(value);
    // Other keys would all be called "[object Object]", and 1 would replace "1".
    return object && Object.keys(object).length === value.size ? object : [...value];
  }
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return { ...value, name: value.name, message: value.message };
  if (value instanceof RegExp) return String(value);
  if (value instanceof Promise) return "[a promise: await it]";
  return value;
}

function show(value: unknown): string {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  try {
    return stringify(value, plain);
  } catch {
    return "[circular]";
  }
}

function log(...values: unknown[]) {
  // The server keeps less than this, and notes that it cut.
  post(
    stringify({
      log: values
        .map(show)
        .join(" ")
        .slice(0, 1 << 15),
    }),
  );
}

function ask(request: object): Promise<unknown> {
  const failure = new Error(); // made here, so that its stack has the script's line
  return new Promise((resolve, reject) => {
    const id = ++calls;
    const message = stringify({ call: { id, ...request } });
    // One call too many goes out at once, and the server ends the script.
    if (waiting.size < parallelCalls || id > maxCalls) post(message);
    else unsent.push(message);
    waiting.set(id, ({ json, error }) => {
      if (!error) return resolve(json === undefined ? undefined : parse(json));
      if (outcome) log("A call failed after the script had ended:", error.message);
      reject(Object.assign(failure, error));
    });
  });
}

function members({ calls }: Job): object {
  const root: Record<string, object> = {};
  for (const { name, byKey } of calls) {
    const call = (input: unknown) => ask({ name, json: stringify(byKey ? { key: input } : input) });
    const [member = "", reader] = name.split(".");
    root[member] = reader ? { ...root[member], [reader]: call } : call;
  }
  return root;
}

function results(job: Job): object {
  const all = job.results.map(({ offset, json, large }) => {
    if (!large) {
      const data: unknown = json === undefined ? undefined : parse(json);
      return Object.defineProperty({ offset, large, data }, "load", { value: async () => data });
    }
    const refuse = () => {
      throw new Error(
        `result #${offset} is large (over 16 KiB), so it has no data: use await results.byOffset(${offset}).load()`,
      );
    };
    return Object.defineProperties(
      { offset, large },
      { data: { get: refuse }, load: { value: () => ask({ offset }) } },
    );
  });
  const newestFirst = [...all];
  function byOffset(offset: number) {
    const found = all.find((result) => result.offset === offset);
    if (found) return found;
    const kept = all.map((result) => `#${result.offset}`).join(", ") || "none";
    throw new RangeError(`#${offset} is not among the retained results, which are: ${kept}`);
  }
  return Object.assign(newestFirst, { byOffset });
}

// The function's frame comes in brackets. JSON.parse adds a bare one, for the place in its text.
function lineOf(stack = ""): number | undefined {
  const line = /\(<input>:(\d+)/.exec(stack)?.[1]; // QuickJS's name for what eval was given
  return line ? Number(line) : undefined;
}

let lastThrow: { value: unknown; line: number | undefined } | undefined;

/** Each of the script's throw statements passes its value through this. */
function throwing(value: unknown): unknown {
  lastThrow = { value, line: lineOf(new Error().stack) };
  return value;
}

function describe(error: unknown): object {
  if (!(error instanceof Error)) {
    const own = lastThrow && Object.is(lastThrow.value, error) ? lastThrow : undefined;
    // QuickJS itself throws null when it has no memory left for an error.
    const message = own && show(error) === "null" ? "the script threw null" : show(error).slice(0, 4000);
    return { message, line: own?.line };
  }
  const { name, message, stack, code } = error as Error & { code?: unknown };
  return {
    message: (name === "Error" ? String(message) : `${name}: ${message}`).slice(0, 4000),
    code: typeof code === "string" ? code.slice(0, 100) : undefined,
    line: lineOf(stack),
  };
}

export function start(job: string, js: string) {
  const parsed = parse(job) as Job;
  maxCalls = parsed.maxCalls;
  globals[parsed.global] = members(parsed);
  globals.results = results(parsed);
  Object.defineProperty(globals, "__throwing", { value: throwing });
  globals.console = { log, info: log, warn: log, error: log, debug: log };
  // Compiled inside the chain, where a syntax error that TypeScript lets by is caught like any other.
  Promise.resolve()
    .then(() => evaluate(`"use strict";${js}`)())
    .then((value) => {
      outcome = { json: stringify(value, plain) };
    })
    .catch((error: unknown) => {
      outcome = { thrown: describe(error) };
    });
}

export function answer(line: string) {
  const parsed = parse(line) as Answer;
  waiting.get(parsed.id)?.(parsed);
  waiting.delete(parsed.id);
  const next = unsent.shift();
  if (next) post(next);
}

/** Reports the end once no call is open, so that one which nobody awaited is still made. It returns whether it has. */
export function finish(): boolean {
  if (waiting.size > 0) return false;
  post(stringify({ end: outcome ?? { thrown: { message: "the script awaits a promise that nothing can settle" } } }));
  return true;
}
