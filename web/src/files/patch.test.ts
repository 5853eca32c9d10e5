import { expect, test } from "vitest";
import { readPatch } from "./patch.ts";

test("a patch gives its files, and lines that look like headers stay lines", () => {
  const patch = [
    "diff --git a/a b/c.sql b/a b/c.sql",
    "--- a/a b/c.sql",
    "+++ b/a b/c.sql",
    "@@ -7,2 +9,2 @@",
    " same",
    "--- a comment",
    "+new file mode",
    "\\ No newline at end of file",
    "diff --git a/old b/much longer",
    "rename from old",
    "rename to much longer",
    "diff --git a/x.png b/x.png",
    "new file mode 100644",
    "GIT binary patch",
    "literal 3",
    "",
  ];
  expect(readPatch(patch.join("\n"))).toEqual([
    {
      path: "a b/c.sql",
      notes: [],
      lines: [
        { kind: "hunk", text: "@@ -7,2 +9,2 @@" },
        { kind: "context", text: "same", number: 9 },
        { kind: "removed", text: "-- a comment", number: 8 },
        { kind: "added", text: "new file mode", number: 10 },
      ],
    },
    { path: "much longer", notes: ["renamed"], lines: [] },
    { path: "x.png", notes: ["new", "binary"], lines: [] },
  ]);
});
