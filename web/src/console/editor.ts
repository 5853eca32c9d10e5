import {
  acceptCompletion,
  autocompletion,
  type CompletionSource,
  closeBrackets,
  closeBracketsKeymap,
  completionKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { localCompletionSource, typescriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { highlightCode, tags } from "@lezer/highlight";
import { type Accessor, onCleanup, onMount } from "solid-js";
import type { ScriptEntry, ScriptGuide } from "../odu.gen.ts";
import { completions } from "./complete.ts";

const colours = [
  { tag: tags.keyword, color: "var(--magenta)" },
  { tag: [tags.string, tags.regexp], color: "var(--green)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--yellow)" },
  { tag: [tags.function(tags.propertyName), tags.function(tags.variableName)], color: "var(--blue)" },
  { tag: tags.typeName, color: "var(--cyan)" },
  { tag: tags.comment, color: "var(--muted)" },
];

const theme = EditorView.theme({
  "&": { maxHeight: "40vh" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "13px / 20px var(--mono)" },
  ".cm-content": { padding: "10px 6px", minHeight: "80px", caretColor: "var(--text)" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-tooltip": { background: "var(--raised)", border: "1px solid var(--edge)", borderRadius: "6px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { font: "12.5px var(--mono)", padding: "4px", maxHeight: "16em" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 8px", borderRadius: "4px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-wash)", color: "var(--text)" },
  ".cm-completionMatchedText": { textDecoration: "none", color: "var(--accent)" },
  ".cm-tooltip.cm-completionInfo": { padding: "8px 10px" },
});

interface Options {
  /** The text to start with. */
  draft: string;
  onChange(text: string): void;
  run(): void;
  guide: Accessor<ScriptGuide | undefined>;
  entries: Accessor<ScriptEntry[]>;
}

export function createEditor({ draft, onChange, run, guide, entries }: Options) {
  const complete: CompletionSource = (context) => {
    const from = context.matchBefore(/\w*/)?.from ?? context.pos;
    const before = context.state.sliceDoc(Math.max(0, from - 1000), from);
    const quoted = context.tokenBefore(["String", "LineComment", "BlockComment"]);
    if (quoted || (from === context.pos && !context.explicit && !before.endsWith("."))) return null;
    return { from, options: completions(before, guide()?.calls ?? [], entries()), validFor: /^\w*$/ };
  };
  const handled = (action: () => void) => () => {
    action();
    return true;
  };

  // In a document CodeMirror adds a <style>, which the content security policy
  // forbids. In a shadow root it adopts a style sheet, which the policy allows.
  const element = document.createElement("div");
  const root = element.attachShadow({ mode: "open" });
  let view: EditorView;
  onMount(() => {
    view = new EditorView({
      root,
      parent: root,
      doc: draft,
      selection: { anchor: draft.length },
      extensions: [
        keymap.of([
          { key: "Mod-Enter", run: handled(run) },
          { key: "Tab", run: acceptCompletion },
          // Enter always starts a new line, also after a name that could be completed.
          ...completionKeymap.filter(({ key }) => key !== "Enter"),
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        typescriptLanguage,
        syntaxHighlighting(HighlightStyle.define(colours)),
        autocompletion({ override: [complete, localCompletionSource], icons: false, defaultKeymap: false }),
        history(),
        closeBrackets(),
        bracketMatching(),
        indentOnInput(),
        placeholder("await odu.run_list({ limit: 5 })"),
        EditorView.updateListener.of((update) => update.docChanged && onChange(update.state.doc.toString())),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Script" }),
        theme,
      ],
    });
    view.focus();
    onCleanup(() => view.destroy());
  });

  return {
    element,
    text: () => view.state.doc.toString(),
    focus: () => view.focus(),
    set(code: string) {
      const insert = view.state.toText(code);
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, selection: { anchor: insert.length } });
      view.focus();
    },
  };
}

// The same colours for scripts outside the editor, with each colour standing in for its class.
const colourOf = HighlightStyle.define(colours.map(({ tag, color }) => ({ tag, class: color })));

/** The coloured pieces of each line. */
export function highlight(code: string): Node[][] {
  const lines: Node[][] = [[]];
  const put = (text: string, colour = "") => {
    const span = Object.assign(document.createElement("span"), { textContent: text });
    span.style.color = colour;
    lines.at(-1)?.push(span);
  };
  highlightCode(code, typescriptLanguage.parser.parse(code), colourOf, put, () => lines.push([]));
  return lines;
}
