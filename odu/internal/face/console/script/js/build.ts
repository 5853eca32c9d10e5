// Writes ../dist, which is committed so that `go install` needs no Node.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { gunzipSync, gzipSync } from "node:zlib";
import { type BuildOptions, buildSync } from "esbuild";
import ts from "typescript";

const { resolve } = createRequire(import.meta.url);
const read = (module: string) => readFileSync(resolve(module), "utf8");

/** One of TypeScript's library files after those that it refers to, without comments, which are most of the parsing. */
function library(name: string, seen = new Set<string>()): string {
  if (seen.has(name)) return "";
  seen.add(name);
  const file = ts.createSourceFile("lib.d.ts", read(`typescript/lib/lib.${name}.d.ts`), ts.ScriptTarget.Latest);
  const before = file.libReferenceDirectives.map(({ fileName }) => library(fileName, seen));
  const printer = ts.createPrinter({ removeComments: true });
  const own = file.statements.map((statement) => printer.printNode(ts.EmitHint.Unspecified, statement, file));
  return `${before.join("")}${own.join("\n").replace(/^ +/gm, "")}\n`;
}

function bundle(name: string, options: BuildOptions = {}): string {
  const { outputFiles = [] } = buildSync({
    entryPoints: [`${name}.ts`],
    bundle: true,
    globalName: name,
    target: "es2023",
    minify: true,
    write: false,
    ...options,
  });
  return outputFiles.map(({ text }) => text).join("");
}

const checker = bundle("checker", { define: { LIBRARY: JSON.stringify(library("es2024")) } });
// Each Node packs a little differently, so the same content is left as it is.
const packed = "../dist/checker.js.gz";
if (!existsSync(packed) || gunzipSync(readFileSync(packed)).toString() !== checker) {
  writeFileSync(packed, gzipSync(checker, { level: 9 }));
}
const codecLicence = readFileSync(resolve("@jridgewell/sourcemap-codec/package.json").replace(/[^/]+$/, "LICENSE"));
writeFileSync("../dist/runtime.js", bundle("runtime"));
writeFileSync(
  "../dist/NOTICE",
  `checker.js.gz holds TypeScript ${ts.version} (Copyright Microsoft Corporation) and ts-blank-space (Copyright Bloomberg ` +
    `Finance L.P.), both under this licence.\n\n${read("typescript/LICENSE.txt").replaceAll("\r", "")}\n` +
    `It also holds @jridgewell/sourcemap-codec, under this one.\n\n${codecLicence}`,
);
