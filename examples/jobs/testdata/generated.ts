// Calls the service through types that openapi-typescript made from a member's document: generated.ts URL TOKEN

import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { paths } from "./api.js";

const [baseUrl, token] = process.argv.slice(2);
const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });

const { data: id } = await api.POST("/rpc/job_submit", { body: { title: "Count the visits" } });
assert.ok(id);
const { data: job } = await api.GET("/rpc/jobs/{key}", { params: { path: id } });
assert.deepEqual(job, { title: "Count the visits", owner: "stats", status: "queued" });
assert.equal((await api.POST("/rpc/job_cancel", { body: id })).data?.status, "cancelled");
assert.equal((await api.POST("/rpc/job_cancel", { body: id })).error?.code, "conflict");

// @ts-expect-error a member's document does not have an operator's procedures
const hidden = await api.POST("/rpc/job_finish", { body: id });
assert.equal(hidden.response.status, 404);
console.log("done");
