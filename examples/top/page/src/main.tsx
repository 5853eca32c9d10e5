import { Client } from "@odu-ci/surface-client";
import { useCell, useCollection, useLink } from "@odu-ci/surface-client/solid";
import { createMemo, createSignal, For, Show } from "solid-js";
import { render } from "solid-js/web";
import "./style.css";
import { type Surface, surfaceVersion } from "./top.gen.ts";

const client = new Client<Surface>({ version: surfaceVersion });

function Top() {
  const link = useLink(client);
  const load = useCell(client, "load");
  const processes = useCollection(client, "processes");
  const [filter, setFilter] = createSignal("");
  const [problem, setProblem] = createSignal("");

  // Rows are keyed by pid, so a button always belongs to the same process.
  const pids = createMemo(() =>
    [...(processes.value()?.values() ?? [])]
      .filter((p) => `${p.pid} ${p.command}`.includes(filter()))
      .sort((a, b) => b.cpu - a.cpu || a.pid - b.pid)
      .map((p) => p.pid),
  );
  const row = (pid: number) => processes.value()?.get(String(pid));

  function stop(pid: number) {
    if (!confirm(`Send TERM to ${row(pid)?.command} (${pid})?`)) return;
    setProblem("");
    client.call("proc.kill", { pid }).catch((error: Error) => setProblem(error.message));
  }

  return (
    <main>
      <h1>Load {load.value()?.toFixed(2)}</h1>
      <p role="status">
        <Show when={link() === "live"} fallback="Not connected. Run top web for the address.">
          {problem()}
        </Show>
      </p>
      <input type="search" aria-label="Filter" placeholder="Filter" onInput={(e) => setFilter(e.target.value)} />
      <table>
        <thead>
          <tr>
            <For each={["PID", "%CPU", "MiB", "Command", "Action"]}>{(name) => <th>{name}</th>}</For>
          </tr>
        </thead>
        <tbody>
          <For each={pids()}>
            {(pid) => (
              <tr>
                <td>{pid}</td>
                <td>{row(pid)?.cpu.toFixed(1)}</td>
                <td>{((row(pid)?.memory ?? 0) / 2 ** 20).toFixed()}</td>
                <td>{row(pid)?.command}</td>
                <td>
                  <button type="button" aria-label={`Stop ${pid}`} onClick={() => stop(pid)}>
                    Stop
                  </button>
                </td>
              </tr>
            )}
          </For>
        </tbody>
      </table>
    </main>
  );
}

render(Top, document.body);
