import { appendFileSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { defineConfig, type Plugin } from "vite";
import solid from "vite-plugin-solid";

const licenses = "licenses.md";

// Vite's list of licences leaves out what only a worker imports.
const workerLicenses = (...packages: string[]): Plugin => ({
  name: "worker-licenses",
  writeBundle: ({ dir = "" }) => {
    for (const name of packages) {
      const text = readFileSync(join(dirname(createRequire(import.meta.url).resolve(name)), "../LICENSE"), "utf8");
      appendFileSync(join(dir, licenses), `\n## ${name}\n\n${text}`);
    }
  },
});

export default defineConfig({
  plugins: [solid(), workerLicenses("@dagrejs/dagre", "@dagrejs/graphlib")],
  build: {
    license: { fileName: licenses },
    target: "es2023",
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
  worker: { format: "es" },
});
