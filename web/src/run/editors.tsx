// Links that open a file of the checkout in the user's editor, through the URL scheme that the editor registers.

import { createSignal, For } from "solid-js";

const path = (file: string) => file.split("/").map(encodeURIComponent).join("/");

const editors: Record<string, (file: string, line: number) => string> = {
  "VS Code": (file, line) => `vscode://file${path(file)}:${line}`,
  Cursor: (file, line) => `cursor://file${path(file)}:${line}`,
  Zed: (file, line) => `zed://file${path(file)}:${line}`,
  "IntelliJ IDEA": (file, line) => `idea://open?file=${encodeURIComponent(file)}&line=${line}`,
};

const [editor, setEditor] = createSignal(localStorage.getItem("editor") ?? "VS Code");

/** `file` is relative to the top of the checkout. */
export function FileLink(props: { repoRoot: string; file: string; line?: number }) {
  const whole = () => (props.file.startsWith("/") ? props.file : `${props.repoRoot}/${props.file}`);
  return (
    <a class="file" href={editors[editor()]?.(whole(), props.line || 1)} rel="external" title={`Open in ${editor()}`}>
      {props.line ? `${props.file}:${props.line}` : props.file}
    </a>
  );
}

export function EditorChoice() {
  return (
    <select
      aria-label="The editor that opens files"
      value={editor()}
      onChange={({ target }) => localStorage.setItem("editor", setEditor(target.value))}
    >
      <For each={Object.keys(editors)}>{(name) => <option>{name}</option>}</For>
    </select>
  );
}
