import { defineConfig } from "vite";

export default defineConfig({
  base: "./", // relative links hold under any path prefix
  build: { license: { fileName: "licenses.md" } },
});
