// Calls the canvas through types that openapi-typescript made from its document.

import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

const api = createClient<paths>({ baseUrl: process.argv[2] });

function radii(figure: components["schemas"]["Figure"]): number[] {
  return figure.kind === "circle" ? [figure.radius] : figure.figures.flatMap(radii);
}

await api.POST("/rpc/drawing_add", {
  body: {
    figure: { kind: "cluster", figures: [{ kind: "cluster", figures: [{ kind: "circle", radius: 2 }] }] },
    label: null,
  },
});
const key = { params: { path: { key: "a/b" } } };
const { data: drawing } = await api.GET("/rpc/drawings/{key}", key);
assert.ok(drawing);
assert.deepEqual([radii(drawing.figure), drawing.layer, drawing.label], [[2], 1, null]);
assert.deepEqual((await api.GET("/rpc/drawings")).data, { "a/b": drawing });

const wide = await api.POST("/rpc/drawing_add", { body: { figure: { kind: "circle", radius: 10 } } });
assert.ok(wide.error && "most" in wide.error && wide.error.most === 9);

// @ts-expect-error a circle has a radius
const wrong = await api.POST("/rpc/drawing_add", { body: { figure: { kind: "circle" } } });
assert.equal(wrong.response.status, 400);

assert.equal((await api.POST("/rpc/clear", { body: {} })).data, 1);
assert.equal((await api.GET("/rpc/drawings/{key}", key)).response.status, 404);
assert.equal((await api.GET("/rpc/printer.ink")).data, 7);
const ring = await api.GET("/rpc/rings", { params: { query: { input: "3" } } });
assert.deepEqual(ring.data, { kind: "circle", radius: 3 });
console.log("done");
