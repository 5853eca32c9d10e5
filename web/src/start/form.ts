// What the New run form holds, and the run that it asks for.

import { checkoutOf } from "../format.ts";
import type { Pipeline } from "../odu.gen.ts";
import { createDraft } from "../ui/remember.ts";
import type { Start } from "./Busy.tsx";

export type Content = "commit" | "edits" | "place" | "ref";

/** The options that are folded away. */
export const rareOptions = {
  pins: "",
  hostsFile: "",
  jobs: "",
  statuses: "" as "" | "post" | "noPost",
  noDeps: false,
  noWait: false,
  failFast: false,
  noCache: false,
  linger: false,
};

const blank = {
  /** Undefined until the user types one, or the newest run's is offered. */
  checkout: undefined as string | undefined,
  root: "",
  /** Undefined until the user chooses. */
  content: undefined as Content | undefined,
  ref: "",
  /** The picked recipe's arguments, one on each line. */
  args: "",
  recipes: [] as string[],
  platforms: [] as string[],
  ...rareOptions,
};

export type Form = typeof blank;

export const createForm = () => createDraft("new run", structuredClone(blank));

export type SetForm = ReturnType<typeof createForm>[1];

export const contentOf = (form: Form, pipeline?: Pipeline) => form.content ?? (pipeline?.dirty ? "edits" : "commit");

/** The picked recipes that the pipeline on show has. Another checkout's stay in the form, unseen and unused. */
export const recipesOf = (form: Form, shown: Pipeline) =>
  form.recipes.filter((id) => shown.tasks.some((task) => task.id === id));

/** `shown` is the pipeline whose choices were on the page, and `target` that of the checkout which the form names. */
export function startOf(form: Form, shown: Pipeline, target: Pipeline): Start {
  const content = contentOf(form, target);
  const selectors = recipesOf(form, shown);
  const posts = content === "commit" || content === "ref" ? form.statuses : "";
  return {
    checkout: checkoutOf(target),
    expectedSha: target.sha,
    root: form.root.trim() || undefined,
    ref: content === "ref" ? form.ref.trim() : undefined,
    selectors,
    args: selectors.length === 1 ? form.args.split("\n").filter(Boolean) : undefined,
    platforms: form.platforms.filter((platform) => shown.platforms.length > 1 && shown.platforms.includes(platform)),
    hostPins: form.pins.split(/[\s,]+/).filter(Boolean),
    hostsFile: form.hostsFile.trim() || undefined,
    jobs: Number(form.jobs) || undefined,
    noDeps: form.noDeps && selectors.length > 0,
    noWait: form.noWait,
    failFast: form.failFast,
    noCache: form.noCache,
    linger: form.linger && content === "place",
    noStrict: content === "edits",
    noSnapshot: content === "place",
    post: posts === "post",
    noPost: posts === "noPost",
  };
}
