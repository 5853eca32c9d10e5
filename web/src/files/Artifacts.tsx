import { useQuery } from "@odu-ci/surface-client/solid";
import { createMemo, createSignal, Index, Show } from "solid-js";
import { bytes, count, nodeName } from "../format.ts";
import type { Artifact, Row } from "../odu.gen.ts";
import { odu } from "../service.ts";
import { Button } from "../ui/Button.tsx";
import { Problem } from "../ui/Notice.tsx";

const pageSize = 200;
const largestImage = 20 << 20;

export function Artifacts(props: { row: Row; platformShown: boolean }) {
  const [limit, setLimit] = createSignal(pageSize);
  const kept = createMemo(() => `${props.row.artifacts} ${props.row.artifactsWithheld}`);
  const listing = useQuery(odu, "artifact.list", () => {
    kept();
    return { runId: props.row.runId, limit: limit() };
  });
  const omitted = () => (listing.value()?.total ?? 0) - limit();
  return (
    <Show when={listing.value()?.total} fallback={<Problem error={listing.error()} />}>
      <section aria-labelledby="artifacts">
        <header>
          <h2 id="artifacts">Artifacts</h2>
        </header>
        <ul class="card artifacts">
          <Index each={listing.value()?.artifacts}>
            {(artifact) => <Item artifact={artifact()} platformShown={props.platformShown} />}
          </Index>
        </ul>
        <Show when={omitted() > 0}>
          <Button onPress={() => setLimit(Math.min(10_000, limit() * 3))}>
            Show more of {count(omitted(), "other")}
          </Button>
        </Show>
      </section>
    </Show>
  );
}

// A recipe made these files, so they are only ever saved, or drawn by an <img>, which runs no script.
function Item(props: { artifact: Artifact; platformShown: boolean }) {
  const href = () => `/download/artifact/${encodeURIComponent(props.artifact.key ?? "")}`;
  const imageType = () =>
    props.artifact.key &&
    props.artifact.bytes <= largestImage &&
    /\.(png|jpe?g|gif|webp|avif|svg)$/.exec(props.artifact.path.toLowerCase())?.[1];
  return (
    <li>
      <Show when={props.artifact.key} fallback={<span class="mono">{props.artifact.path}</span>}>
        <a class="mono" href={href()} download={props.artifact.path.split("/").at(-1)}>
          {props.artifact.path}
        </a>
      </Show>
      <span class="muted">
        {props.platformShown ? props.artifact.node : nodeName(props.artifact.node)}, {bytes(props.artifact.bytes)}
      </span>
      <Show when={props.artifact.withheld}>
        <span class="withheld">Withheld: {props.artifact.withheld}</span>
      </Show>
      <Show when={imageType()}>
        <span class="picture">
          <img src={`${href()}?as=${imageType()}`} alt={`The artifact ${props.artifact.path}`} loading="lazy" />
        </span>
      </Show>
    </li>
  );
}
