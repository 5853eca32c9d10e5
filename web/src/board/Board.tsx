import { useNavigate, useSearchParams } from "@solidjs/router";
import { createComputed, createMemo, For, Show } from "solid-js";
import { createStore, reconcile } from "solid-js/store";
import { checkoutOf, count, nodeName, runPath } from "../format.ts";
import type { ListInput, Row } from "../odu.gen.ts";
import { online, useListing } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Empty, Loading } from "../ui/Empty.tsx";
import { Icon } from "../ui/Icon.tsx";
import { neighbour, useKeys } from "../ui/keys.tsx";
import { Mark, standing, useTab } from "../ui/Mark.tsx";
import { Problem } from "../ui/Notice.tsx";
import { Place, Progress, runTime, runTitle, Tags, When } from "../ui/RunFacts.tsx";
import { usePlace } from "../ui/remember.ts";
import { SearchBox } from "../ui/SearchBox.tsx";
import "./board.css";

const pageSize = 25;

const filters: { name?: string; label: string; input: ListInput }[] = [
  { label: "All", input: {} },
  { name: "live", label: "Live", input: { live: true } },
  { name: "failed", label: "Failed", input: { failing: true } },
  { name: "passed", label: "Passed", input: { outcome: "passed" } },
  { name: "incomplete", label: "Incomplete", input: { outcome: "incomplete" } },
  { name: "lost", label: "Lost", input: { state: "owner_lost" } },
];

export function Board() {
  // `pages` holds the cursor of each page turned, so that Newer can go back.
  const [params, setParams] = useSearchParams<{ q: string; show: string; pages: string }>();
  const pages = () => params.pages?.split(" ") ?? [];
  const listing = useListing(() => ({
    ...filters.find((filter) => filter.name === params.show)?.input,
    query: params.q,
    before: pages().at(-1),
    limit: pageSize,
  }));
  // Rows keep their elements as they change, and so the keyboard's focus.
  const [rows, setRows] = createStore<Row[]>([]);
  createComputed(() => setRows(reconcile(structuredClone(listing.rows() ?? []), { key: "runId" })));

  const narrowed = () => params.q || params.show || params.pages;
  const next = () => listing.value()?.next;
  const folders = createMemo(() => [...new Set(rows.map(checkoutOf))]);
  usePlace(listing.current);
  const older = () => next() && listing.current() && setParams({ pages: [...pages(), next()].join(" ") });
  const newer = () => params.pages && setParams({ pages: pages().slice(0, -1).join(" ") });
  const move = (by: number) =>
    neighbour(
      [...document.querySelectorAll<HTMLElement>(".runs a")],
      document.activeElement as HTMLElement,
      by,
    )?.focus();
  const navigate = useNavigate();
  let search!: HTMLInputElement;

  useKeys("Board", [
    { key: "j", label: "Next run", run: () => move(1), repeats: true },
    { key: "k", label: "Previous run", run: () => move(-1), repeats: true },
    { key: "Enter", label: "Open the run" },
    { key: "/", label: "Search", run: () => search?.select() },
    { key: "]", label: "Older runs", run: older },
    { key: "[", label: "Newer runs", run: newer },
  ]);

  function Listing() {
    useTab(() => "Runs");
    return (
      <div class="page board">
        <header>
          <h1>Runs</h1>
          <SearchBox
            ref={search}
            label="Search runs, or branch:NAME"
            shortcut="/"
            value={params.q ?? ""}
            onInput={(q) => setParams({ q, pages: undefined }, { replace: true })}
            onKeyDown={(event) => {
              if (event.key === "ArrowDown") move(1);
              if (event.key === "Enter" && rows[0] && listing.current()) navigate(runPath(rows[0].runId));
            }}
          />
          <fieldset class="segments" aria-label="Show">
            <For each={filters}>
              {(filter) => (
                <button
                  type="button"
                  aria-pressed={params.show === filter.name}
                  onClick={() => setParams({ show: filter.name, pages: undefined })}
                >
                  {filter.label}
                </button>
              )}
            </For>
          </fieldset>
        </header>
        <Problem error={listing.error()} />
        <Show
          when={(online() || listing.current()) && listing.value()}
          fallback={listing.error() ? undefined : <Awaited />}
        >
          {(page) => (
            <Show when={rows.length > 0} fallback={<NoMatch />}>
              <ul class="runs card" aria-label="Runs">
                <For each={rows}>{(row) => <BoardRow row={row} folders={folders()} />}</For>
              </ul>
              <footer>
                <span>
                  {count(page().total, "run")}
                  <Show when={next() || params.pages}>, page {pages().length + 1}</Show>
                </span>
                <Show when={next() || params.pages}>
                  <Button disabled={!params.pages} onPress={newer}>
                    Newer
                  </Button>
                  <Button disabled={!next()} onPress={older}>
                    Older
                  </Button>
                </Show>
              </footer>
            </Show>
          )}
        </Show>
      </div>
    );
  }

  // Only an answer to the unfiltered question can say that there are no runs at all.
  const bare = () => listing.value()?.total === 0 && !narrowed() && listing.current();
  return (
    <Show when={!bare()} fallback={<FirstRun />}>
      <Listing />
    </Show>
  );
}

function BoardRow(props: { row: Row; folders: string[] }) {
  const state = () => standing(props.row);
  return (
    <li>
      <a href={runPath(props.row.runId)}>
        <Mark look={state().look} label={state().label} />
        <span class="run-title">
          <b class="clip">{runTitle(props.row)}</b>
          <Tags row={props.row} />
        </span>
        <span class="run-place">
          <Place row={props.row} folders={props.folders} />
        </span>
        <span class={`run-state ${state().look}`}>
          {state().label}
          <Show when={props.row.firstFailure}>
            {(id) => (
              <>
                <span class="clip" title={id()}>
                  {" · "}
                  {nodeName(id())}
                </span>
                {props.row.unresolvedFailures > 1 && <span> +{props.row.unresolvedFailures - 1}</span>}
              </>
            )}
          </Show>
        </span>
        <Progress row={props.row} />
        <span class="run-time">{runTime(props.row)}</span>
        <When at={props.row.createdAt} />
      </a>
    </li>
  );
}

function Awaited() {
  return (
    <Show when={online()} fallback={<p class="card nothing">These runs will be listed when the service is back.</p>}>
      <Loading />
    </Show>
  );
}

function NoMatch() {
  return (
    <p class="card nothing">
      No run matches. <a href="/">Show all runs</a>
    </p>
  );
}

function FirstRun() {
  return (
    <Empty title="No runs yet">
      <p>
        In a git checkout whose justfile has a <code>ci</code> recipe, start one from a terminal. It shows up here at
        once.
      </p>
      <pre class="command">odu run</pre>
      <a class="button primary" href="/new">
        <Icon name="plus" />
        Start a run from here
      </a>
    </Empty>
  );
}
