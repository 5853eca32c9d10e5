// The browser client as a command, for the Go tests. It prints one line of JSON for each value.
//
//   browser.ts URL call PROCEDURE INPUT | read MEMBER INPUT | watch CELL | deltas COLLECTION
//
// APP_TOKEN is its bearer token.

import { Client, type SurfaceError, type SurfaceTypes } from "@odu-ci/surface-client";
import { WebSocket } from "ws";

const [url = "", mode, name = "", input = "null"] = process.argv.slice(2);
const client = new Client<SurfaceTypes>({ url, WebSocket, token: () => process.env.APP_TOKEN });

function end(error?: SurfaceError) {
  if (error) console.error(error.kind, error.code, error.message, JSON.stringify(error.refusal));
  process.exit(error ? 1 : 0);
}

// A subscription waits for a new token, which this command will never have.
client.onState(() => client.refusal && end(client.refusal));

function print(value: unknown) {
  if (value !== undefined) console.log(JSON.stringify(value));
  if (mode !== "watch" && mode !== "deltas") end();
}

if (mode === "call") {
  client.request(`surface/${name.replace("_", "/")}`, JSON.parse(input)).then(print, end);
} else {
  const verb = mode === "deltas" ? mode : "get";
  client.follow(`surface/${name}/${verb}`, JSON.parse(input), { next: (values) => values.forEach(print), end });
}
