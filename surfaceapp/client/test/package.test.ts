// The package as a user gets it: packed, and unpacked in a project outside this repository.

import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "./serve.ts";

const program = `
import { Client, cellStore } from "@odu-ci/surface-client";
import { WebSocket } from "ws";
import { type Surface, surfaceVersion } from "./board.gen.js";

const client = new Client<Surface>({ url: process.argv[2], version: surfaceVersion, WebSocket });
await client.call("title.set", "Packed");
// @ts-expect-error the types came with the package
cellStore(client, "titel");
cellStore(client, "title").subscribe(({ value, error }) => {
  if (value === undefined || error) return;
  console.log(value.toUpperCase());
  client.close();
});
`;

const installed = (name: string) => dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));

test("npm pack gives a package that works in Node and in a bundler", async () => {
  const project = mkdtempSync(join(tmpdir(), "surface-package-"));
  onTestFinished(() => rmSync(project, { recursive: true }));
  const run = async (command: string, ...args: string[]) =>
    (await promisify(execFile)(command, args, { cwd: project })).stdout.trim();

  const archive = await run("npm", "pack", "--silent", join(import.meta.dirname, ".."));
  const target = join(project, "node_modules/@odu-ci/surface-client");
  mkdirSync(target, { recursive: true });
  mkdirSync(join(project, "node_modules/@types"));
  await run("tar", "-xzf", archive, "-C", target, "--strip-components=1");
  for (const name of ["ws", "@types/ws", "@types/node", "react"]) {
    symlinkSync(installed(name), join(project, "node_modules", name));
  }
  writeFileSync(join(project, "package.json"), '{"type":"module"}');
  writeFileSync(join(project, "main.ts"), program);
  copyFileSync(join(import.meta.dirname, "board.gen.ts"), join(project, "board.gen.ts"));

  const tsc = join(installed("typescript"), "bin/tsc");
  await run("node", tsc, "--strict", "--module", "nodenext", "--lib", "es2022", "--skipLibCheck", "main.ts");
  const { address } = await serve();
  expect(await run("node", "main.js", `http://${address}`)).toBe("PACKED");

  // Solid is not installed here, and a React page must not need it.
  const contents = 'export * from "@odu-ci/surface-client"; export * from "@odu-ci/surface-client/react";';
  const bundle = await build({ stdin: { contents, resolveDir: project }, bundle: true, format: "esm", write: false });
  expect(bundle.outputFiles[0]?.text).toContain("useCollection");
});
