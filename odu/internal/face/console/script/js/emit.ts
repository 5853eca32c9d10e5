// Turns a checked script into JavaScript whose errors can be traced to the script's own lines.
import { decode } from "@jridgewell/sourcemap-codec";
import blankTypes from "ts-blank-space";
import ts from "typescript";

export interface Emitted {
  /** An expression whose value is an async function. */
  js: string;
  /** The script's line for each line of js, unless they are the same. */
  lines?: number[];
}

/** Text to add, by position. None has a line break. */
function additions(file: ts.SourceFile, body: ts.Block): [number, string][] {
  const found: [number, string][] = [];
  const last = body.statements.findLast((statement) => !ts.isEmptyStatement(statement));
  if (last && ts.isExpressionStatement(last)) found.push([last.getStart(file), "return "]);

  function visit(node: ts.Node, parent: ts.Node) {
    // QuickJS notes no place for a declaration, so its errors would get the line of the statement before.
    if (ts.isVariableStatement(node) && "statements" in parent) found.push([node.getStart(file), "undefined;"]);
    // What is thrown may be no Error, and so have no place of its own.
    if (ts.isThrowStatement(node)) {
      found.push([node.expression.getStart(file), " __throwing(("], [node.expression.end, "))"]);
    }
    ts.forEachChild(node, (child) => visit(child, node));
  }
  visit(body, file);
  return found;
}

export function emit(file: ts.SourceFile, body: ts.Block): Emitted {
  let text = file.text;
  for (const [at, added] of additions(file, body).sort(([a], [b]) => b - a)) {
    text = text.slice(0, at) + added + text.slice(at);
  }

  // Blanking the types out keeps every line. Only enums and their like need the compiler.
  let blankable = true;
  const js = blankTypes(text, () => {
    blankable = false;
  });
  if (blankable) return { js };
  const compiled = ts.transpileModule(text, { compilerOptions: { target: ts.ScriptTarget.ES2024, sourceMap: true } });
  const { mappings } = JSON.parse(compiled.sourceMapText ?? "") as { mappings: string };
  return { js: compiled.outputText, lines: decode(mappings).map(([first]) => (first?.[2] ?? -1) + 1) };
}
