// Reads a patch in git's format into what the page draws.

export interface PatchLine {
  kind: "added" | "removed" | "context" | "hunk";
  text: string;
  /** Its number in the new file, or for a removed line in the old. */
  number?: number;
}

export interface PatchedFile {
  path: string;
  /** Such as "new" or "binary". */
  notes: string[];
  lines: PatchLine[];
}

const notes: [start: string, note: string][] = [
  ["new file mode", "new"],
  ["deleted file mode", "deleted"],
  ["rename from", "renamed"],
  ["new mode", "mode changed"],
  ["Binary files", "binary"],
  ["GIT binary patch", "binary"],
];

export function readPatch(patch: string): PatchedFile[] {
  const files: PatchedFile[] = [];
  let [before, after] = [0, 0];
  for (const line of patch.split("\n")) {
    const file = files.at(-1);
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const text = line.slice(1);
    if (line.startsWith("diff --git ")) {
      files.push({ path: newPath(line), notes: [], lines: [] });
    } else if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      file?.lines.push({ kind: "hunk", text: line });
    } else if (!file?.lines.length) {
      file?.notes.push(...notes.filter(([start]) => line.startsWith(start)).map(([, note]) => note));
      if (file && line.startsWith("rename to ")) file.path = line.slice("rename to ".length);
    } else if (line.startsWith("+")) {
      file.lines.push({ kind: "added", text, number: after++ });
    } else if (line.startsWith("-")) {
      file.lines.push({ kind: "removed", text, number: before++ });
    } else if (line.startsWith(" ")) {
      before++;
      file.lines.push({ kind: "context", text, number: after++ });
    }
  }
  return files;
}

// The header names the file twice, so its second half is the new name, whatever spaces that has.
function newPath(header: string): string {
  const names = header.slice("diff --git ".length);
  return names.slice((names.length + 1) / 2).replace(/^"?b\/|"$/g, "");
}
