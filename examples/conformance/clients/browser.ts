// The browser client as a command, for the Go tests. It prints one line of JSON for each value.
//
//   browser.ts URL call PROCEDURE INPUT | read MEMBER INPUT | watch CELL

import { Client, type SurfaceError, type SurfaceTypes } from "@odu-ci/surface-client";
import { WebSocket } from "ws";

const [url = "", mode, name = "", input = "null"] = process.argv.slice(2);
const client = new Client<SurfaceTypes>({ url, WebSocket });

function end(error?: SurfaceError) {
  if (error) console.error(error.kind, error.code, error.message, JSON.stringify(error.refusal));
  process.exit(error ? 1 : 0);
}

function print(value: unknown) {
  if (value !== undefined) console.log(JSON.stringify(value));
  if (mode !== "watch") end();
}

if (mode === "call") {
  client.request(`surface/${name.replace("_", "/")}`, JSON.parse(input)).then(print, end);
} else {
  client.follow(`surface/${name}/get`, JSON.parse(input), { next: (values) => values.forEach(print), end });
}
