import { createMemo, createSignal, For, type JSX, Show } from "solid-js";
import { count } from "../format.ts";
import type { Pipeline } from "../odu.gen.ts";
import { Icon } from "../ui/Icon.tsx";
import { SearchBox } from "../ui/SearchBox.tsx";
import type { Start } from "./Busy.tsx";

interface Props {
  pipeline: Pipeline;
  ready: boolean;
  onSubmit(options: Omit<Start, "checkout" | "expectedSha">): void;
  /** The answer to the last submission. */
  children: JSX.Element;
}

const contents = [
  { name: "commit", label: "The commit", hint: "HEAD, in a clean workspace. It can post GitHub statuses." },
  { name: "edits", label: "The working tree", hint: "A snapshot, with your uncommitted edits." },
  { name: "place", label: "In place", hint: "The checkout itself, on this machine. It cannot be replayed." },
] as const;

/** What to test, which recipes, and where. The browser's form holds the values until they are submitted. */
export function Options(props: Props) {
  const [chosen, setChosen] = createSignal<string>();
  const content = () => chosen() ?? (props.pipeline.dirty ? "edits" : "commit");
  const [picked, setPicked] = createSignal<string[]>([]);
  const [filter, setFilter] = createSignal("");
  const tasks = createMemo(() => props.pipeline.tasks.map((task) => task.id));
  const selectors = () => picked().filter((id) => tasks().includes(id));
  const shards = createMemo(() => new Map(props.pipeline.tasks.map((task) => [task.id, task.shards])));

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    if (!props.ready) return;
    const form = new FormData(event.currentTarget);
    const text = (name: string) => String(form.get(name) ?? "").trim();
    const platforms = form.getAll("platform").map(String);
    props.onSubmit({
      selectors: selectors(),
      platforms,
      hostPins: text("pins")
        .split(/[\s,]+/)
        .filter(Boolean),
      hostsFile: text("hostsFile") || undefined,
      jobs: Number(text("jobs")) || undefined,
      noDeps: form.has("noDeps"),
      noWait: form.has("noWait"),
      linger: form.has("linger"),
      noStrict: content() === "edits",
      noSnapshot: content() === "place",
      post: text("statuses") === "post",
      noPost: text("statuses") === "noPost",
    });
  }

  return (
    <form class="card" onSubmit={submit}>
      <fieldset>
        <legend>What to test</legend>
        <div class="contents">
          <For each={contents}>
            {({ name, label, hint }) => (
              <label>
                <input type="radio" name="content" checked={content() === name} onChange={() => setChosen(name)} />
                <b>{label}</b>
                <span>{hint}</span>
              </label>
            )}
          </For>
        </div>
      </fieldset>

      <fieldset>
        <legend>
          Recipes <span>Pick none to run all of {props.pipeline.name}.</span>
        </legend>
        <Show when={tasks().length > 20}>
          <SearchBox
            label="Filter recipes"
            value={filter()}
            onInput={setFilter}
            onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
          />
        </Show>
        <div class="picks">
          <For each={tasks().filter((id) => id.toLowerCase().includes(filter().toLowerCase()))}>
            {(id) => (
              <label class="check">
                <input
                  type="checkbox"
                  checked={picked().includes(id)}
                  onChange={({ target }) =>
                    setPicked((ids) => (target.checked ? [...ids, id] : ids.filter((other) => other !== id)))
                  }
                />
                <span class="clip" title={id}>
                  {id}
                </span>
                <Show when={shards().get(id)}>{(most) => <span class="tag">×{most()}</span>}</Show>
              </label>
            )}
          </For>
        </div>
      </fieldset>

      <Show when={props.pipeline.platforms.length > 1}>
        <fieldset>
          <legend>
            Platforms <span>Pick none to run on all.</span>
          </legend>
          <div class="picks">
            <For each={props.pipeline.platforms}>
              {(platform) => (
                <label class="check">
                  <input type="checkbox" name="platform" value={platform} />
                  {platform}
                </label>
              )}
            </For>
          </div>
        </fieldset>
      </Show>

      <details>
        <summary>
          <Icon name="chevron" />
          More options
        </summary>
        <div class="fields">
          <label class="field wide">
            Pinned hosts
            <input name="pins" class="mono" placeholder="x86_64-linux=ci-1" spellcheck={false} />
          </label>
          <label class="field wide">
            Hosts file
            <input name="hostsFile" class="mono" placeholder="the usual one" spellcheck={false} />
          </label>
        </div>
        <div class="fields">
          <label class="field">
            Recipes at once
            <input name="jobs" type="number" min="1" max="4096" placeholder="one per CPU, at least 8" />
          </label>
          <label class="field">
            GitHub statuses
            <select name="statuses" disabled={content() !== "commit"}>
              <option value="">If the pipeline is tagged</option>
              <option value="post">Post</option>
              <option value="noPost">Do not post</option>
            </select>
          </label>
        </div>
        <label class="check">
          <input type="checkbox" name="noDeps" disabled={selectors().length === 0} />
          Leave out the picked recipes' dependencies
        </label>
        <label class="check">
          <input type="checkbox" name="noWait" />
          Fail instead of queueing when every host is busy
        </label>
        <label class="check">
          <input type="checkbox" name="linger" disabled={content() !== "place"} />
          Keep an in-place run open to retries for 30 minutes
        </label>
      </details>

      {props.children}
      <footer>
        <span>
          {selectors().length
            ? count(selectors().length, "picked recipe")
            : `The whole pipeline: ${count(tasks().length, "recipe")}`}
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
