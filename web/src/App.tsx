import { useOutdated } from "@odu-ci/surface-client/solid";
import { A, type RouteSectionProps, useNavigate } from "@solidjs/router";
import { createEffect, createSignal, ErrorBoundary, Match, on, onCleanup, Show, Switch } from "solid-js";
import { link, odu, online } from "./service.ts";
import { Button } from "./ui/Button.tsx";
import { Empty } from "./ui/Empty.tsx";
import { Icon } from "./ui/Icon.tsx";
import { Help, useKeys } from "./ui/keys.tsx";

export function App(props: RouteSectionProps) {
  const navigate = useNavigate();
  const [help, setHelp] = createSignal(false);
  const [reached, setReached] = createSignal(false);
  createEffect(() => online() && setReached(true));
  let main!: HTMLElement;

  useKeys("Anywhere", [
    { key: "b", label: "Board", run: () => navigate("/") },
    { key: "n", label: "New run", run: () => navigate("/new") },
    { key: "c", label: "Console", run: () => navigate("/repl") },
    { key: "t", label: "Light or dark", run: toggleTheme },
    { key: "?", label: "This help", run: () => setHelp(true) },
  ]);

  return (
    <>
      <header class="top">
        <button type="button" class="skip" onClick={() => main.focus()}>
          Skip to content
        </button>
        <a href="/" class="brand" aria-label="Odu">
          <Icon name="brand" />
          <span>odu</span>
        </a>
        <nav aria-label="Pages">
          <A href="/" end classList={{ within: props.location.pathname.startsWith("/runs/") }}>
            Runs
          </A>
          <A href="/new">New run</A>
          <A href="/repl">Console</A>
        </nav>
        <span class={`link ${link()}`}>
          <span>{online() ? "Live" : link() === "connecting" ? "Connecting" : "Offline"}</span>
        </span>
        <Button quiet icon="theme" label="Switch between light and dark" onPress={toggleTheme} />
        <Button quiet icon="keyboard" label="Keyboard shortcuts" onPress={() => setHelp(true)} />
      </header>
      <div role="status">
        <Show when={reached()}>
          <LinkBanner />
        </Show>
      </div>
      <main ref={main} tabindex="-1" classList={{ stale: reached() && !online() }}>
        <Show when={reached() || link() === "connecting"} fallback={<Unavailable />}>
          <ErrorBoundary fallback={(error) => <Broken error={error} />}>{props.children}</ErrorBoundary>
        </Show>
      </main>
      <Help open={help()} onClose={() => setHelp(false)} />
    </>
  );
}

function LinkBanner() {
  const outdated = useOutdated(odu);
  const [lostAt, setLostAt] = createSignal<Date>();
  createEffect(
    on(online, (live) => {
      if (!live) return setLostAt(new Date());
      const timer = setTimeout(setLostAt, 6000, undefined);
      onCleanup(() => clearTimeout(timer));
    }),
  );
  return (
    <Switch>
      <Match when={!online()}>
        <div class="banner warn">
          <span>
            <b>Reconnecting.</b> This page is stale: it shows what was known at {lostAt()?.toLocaleTimeString()}. Runs
            go on without the service, and <code>odu web</code> starts it again.
          </span>
          <Button onPress={() => odu.redial()}>Try now</Button>
        </div>
      </Match>
      <Match when={outdated()}>
        <div class="banner info">
          <span>
            <b>Odu was updated.</b> This page is from the earlier build.
          </span>
          <Button onPress={() => location.reload()}>Reload</Button>
        </div>
      </Match>
      <Match when={lostAt()}>
        <div class="banner good">
          <span>
            <b>Reconnected.</b> This page is live again.
          </span>
        </div>
      </Match>
    </Switch>
  );
}

function Unavailable() {
  return (
    <Empty title="The service is unavailable">
      <p>
        Start it with <code>odu web</code>. This page keeps trying, and carries on by itself.
      </p>
      <Button onPress={() => odu.redial()}>Try now</Button>
    </Empty>
  );
}

// Most often a route's script is gone, because the service was replaced.
function Broken(props: { error: unknown }) {
  console.error(props.error);
  return (
    <Empty title="This page could not be shown">
      <p>{String(props.error)}</p>
      <Button onPress={() => location.reload()}>Reload</Button>
    </Empty>
  );
}

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

// Choosing the system's own theme goes back to following the system.
function toggleTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === other ? "" : other;
  localStorage.setItem("theme", root.dataset.theme);
}
