import { createSignal, For, type JSX, Show } from "solid-js";
import { count, nodeName } from "../format.ts";
import type { Pipeline } from "../odu.gen.ts";
import { Icon } from "../ui/Icon.tsx";
import { SearchBox } from "../ui/SearchBox.tsx";
import { contentOf, type Form, rareOptions, recipesOf, type SetForm } from "./form.ts";

interface Props {
  form: Form;
  setForm: SetForm;
  pipeline: Pipeline;
  ready: boolean;
  onSubmit(): void;
  /** The answer to the last submission. */
  children: JSX.Element;
}

const contents = [
  { name: "commit", label: "The commit", hint: "HEAD, in a clean workspace. It can post GitHub statuses." },
  { name: "edits", label: "The working tree", hint: "A snapshot, with your uncommitted edits." },
  { name: "ref", label: "Another ref", hint: "A branch, tag or commit, with its own justfile." },
  { name: "place", label: "In place", hint: "The checkout itself, on this machine. It cannot be replayed." },
] as const;

/** The names of the form's fields that hold a T. */
type Holding<T> = { [K in keyof Form]: T extends Form[K] ? K : never }[keyof Form];

/** What to test, which recipes, and where. */
export function Options(props: Props) {
  const { form, setForm } = props;
  const content = () => contentOf(form, props.pipeline);
  const picked = () => recipesOf(form, props.pipeline);
  const [filter, setFilter] = createSignal("");
  const listed = () =>
    props.pipeline.tasks.map((task) => task.id).filter((id) => id.toLowerCase().includes(filter().toLowerCase()));
  const shardsOf = (id: string) => props.pipeline.tasks.find((task) => task.id === id)?.shards;
  const rareInUse = Object.keys(rareOptions).some((name) => form[name as keyof Form]);

  const text = (name: Holding<string>) => ({
    get value() {
      return form[name];
    },
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }) => setForm({ [name]: event.currentTarget.value }),
  });
  const Flag = (flag: { name: Holding<boolean>; disabled?: boolean; children: JSX.Element }) => (
    <label class="check">
      <input
        type="checkbox"
        checked={form[flag.name]}
        disabled={flag.disabled}
        onChange={({ target }) => setForm({ [flag.name]: target.checked })}
      />
      {flag.children}
    </label>
  );
  const Pick = (pick: { list: Holding<string[]>; id: string; children: JSX.Element }) => (
    <label class="check">
      <input
        type="checkbox"
        checked={form[pick.list].includes(pick.id)}
        onChange={({ target }) =>
          setForm(pick.list, (ids) => (target.checked ? [...ids, pick.id] : ids.filter((id) => id !== pick.id)))
        }
      />
      {pick.children}
    </label>
  );

  return (
    <form
      class="card"
      onSubmit={(event) => {
        event.preventDefault();
        if (props.ready) props.onSubmit();
      }}
    >
      <fieldset>
        <legend>What to test</legend>
        <div class="contents">
          <For each={contents}>
            {({ name, label, hint }) => (
              <label>
                <input
                  type="radio"
                  name="content"
                  checked={content() === name}
                  onChange={() => setForm({ content: name })}
                />
                <b>{label}</b>
                <span>{hint}</span>
              </label>
            )}
          </For>
        </div>
        <Show when={content() === "ref"}>
          <label class="field">
            Ref
            <input class="mono" placeholder="origin/main" required {...text("ref")} />
          </label>
        </Show>
      </fieldset>

      <fieldset>
        <legend>
          Recipes <span>Pick none to run all of {props.pipeline.name}.</span>
        </legend>
        <Show when={props.pipeline.tasks.length > 20}>
          <SearchBox
            label="Filter recipes"
            value={filter()}
            onInput={setFilter}
            onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
          />
        </Show>
        <div class="picks">
          <For each={listed()}>
            {(id) => (
              <Pick list="recipes" id={id}>
                <span class="clip" title={id}>
                  {nodeName(id)}
                </span>
                <Show when={shardsOf(id)}>{(most) => <span class="tag">×{most()}</span>}</Show>
              </Pick>
            )}
          </For>
        </div>
        <Show when={picked().length === 1}>
          <label class="field">
            Arguments, one a line
            <textarea class="mono" rows="2" {...text("args")} />
          </label>
        </Show>
      </fieldset>

      <Show when={props.pipeline.platforms.length > 1}>
        <fieldset>
          <legend>
            Platforms <span>Pick none to run on all.</span>
          </legend>
          <div class="picks">
            <For each={props.pipeline.platforms}>
              {(platform) => (
                <Pick list="platforms" id={platform}>
                  {platform}
                </Pick>
              )}
            </For>
          </div>
        </fieldset>
      </Show>

      <details open={rareInUse}>
        <summary>
          <Icon name="chevron" />
          More options
        </summary>
        <div class="fields">
          <label class="field wide">
            Pinned hosts
            <input class="mono" placeholder="x86_64-linux=ci-1" {...text("pins")} />
          </label>
          <label class="field wide">
            Hosts file
            <input class="mono" placeholder="the usual one" {...text("hostsFile")} />
          </label>
        </div>
        <div class="fields">
          <label class="field">
            Recipes at once
            <input type="number" min="1" max="4096" placeholder="one per CPU, at least 8" {...text("jobs")} />
          </label>
          <label class="field">
            GitHub statuses
            <select
              value={form.statuses}
              disabled={content() === "edits" || content() === "place"}
              onChange={({ target }) => setForm({ statuses: target.value as Form["statuses"] })}
            >
              <option value="">If the pipeline is tagged</option>
              <option value="post">Post</option>
              <option value="noPost">Do not post</option>
            </select>
          </label>
        </div>
        <Flag name="noCache">Run everything: reuse no earlier pass</Flag>
        <Flag name="failFast">Cancel the rest at the first failure</Flag>
        <Flag name="noDeps" disabled={picked().length === 0}>
          Leave out the picked recipes' dependencies
        </Flag>
        <Flag name="noWait">Fail instead of queueing when every host is busy</Flag>
        <Flag name="linger" disabled={content() !== "place"}>
          Keep an in-place run open to retries for 30 minutes
        </Flag>
      </details>

      {props.children}
      <footer>
        <span>
          {picked().length
            ? count(picked().length, "picked recipe")
            : `The whole pipeline: ${count(props.pipeline.tasks.length, "recipe")}`}
        </span>
        <button
          type="submit"
          class="button primary"
          aria-disabled={!props.ready}
          onClick={(event) => event.detail > 1 && event.preventDefault()}
        >
          <Icon name="play" />
          Start run
        </button>
      </footer>
    </form>
  );
}
