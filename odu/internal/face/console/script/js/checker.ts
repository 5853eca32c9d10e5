// Checks a script's types and turns it into JavaScript. It runs in QuickJS, in the checker's process.
import ts from "typescript";
import { type Emitted, emit } from "./emit.ts";

/** The declarations of JavaScript's own globals, put here by build.ts. */
declare const LIBRARY: string;

interface Diagnostic {
  line: number;
  column: number;
  message: string;
}

type Checked = { diagnostics: Diagnostic[] } & Partial<Emitted>;

const options: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2024,
  module: ts.ModuleKind.ESNext,
  strict: true,
  useUnknownInCatchVariables: false,
  noLib: true,
  noResolve: true,
  noEmit: true,
  types: [],
};

// Nobody annotates at a prompt. Turning noImplicitAny off instead would make [] an array of never.
const implicitAny = new Set([7005, 7006, 7008, 7015, 7019, 7022, 7023, 7024, 7031, 7034, 7053]);
const aboutModules = new Set([1231, 1232, 1233, 1258, 2307, 2792]);
const aboutUnknownNames = new Set([2304, 2552, 18004]);
const maxDiagnostics = 20;
const maxMessage = 600;

const parse = (name: string, text: string) =>
  ts.createSourceFile(name, text, {
    languageVersion: ts.ScriptTarget.ES2024,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
  });

const library = parse("/library.d.ts", LIBRARY);

// Parsing is most of the cost of a declaration, so each text is parsed once.
const declared = new Map<string, ts.SourceFile>();

function declaration(text: string): ts.SourceFile {
  const file = declared.get(text) ?? parse(`/${declared.size}.d.ts`, text);
  declared.set(text, file);
  return file;
}

function program(files: ts.SourceFile[]): ts.Program {
  const byName = new Map(files.map((file) => [file.fileName, file]));
  return ts.createProgram([...byName.keys()], options, {
    getSourceFile: (name) => byName.get(name),
    fileExists: (name) => byName.has(name),
    readFile: () => undefined,
    writeFile: () => {},
    getDefaultLibFileName: () => library.fileName,
    getCurrentDirectory: () => "/",
    getCanonicalFileName: (name) => name,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
  });
}

/** A script as the body of a function, whose first line is the script's. */
interface Wrapped {
  file: ts.SourceFile;
  /** Where the script begins in file. */
  start: number;
}

function wrap(before: string, code: string, after: string): Wrapped {
  const head = `(async()=>{${before}`;
  return { file: parse("/script.ts", `${head}${code}\n${after}})`), start: head.length };
}

/** Braces around a whole script are an object if they can be, as in Node's prompt. Elsewhere they are a block. */
function read(code: string): Wrapped {
  const first = ts.createScanner(ts.ScriptTarget.ES2024, true, ts.LanguageVariant.Standard, code).scan();
  if (first === ts.SyntaxKind.OpenBraceToken) {
    const object = wrap("(", code.replace(/;(?=\s*(\/\/[^\n"'`]*\s*)?$)/, ""), ")");
    if (program([object.file]).getSyntacticDiagnostics(object.file).length === 0) return object;
  }
  return wrap("", code, "");
}

/** The function's body, unless a stray brace has closed it early. */
function bodyOf({ statements: [first], text }: ts.SourceFile): ts.Block | undefined {
  if (!first || !ts.isExpressionStatement(first) || !ts.isParenthesizedExpression(first.expression)) return;
  const inner = first.expression.expression;
  return ts.isArrowFunction(inner) && ts.isBlock(inner.body) && inner.end === text.length - 1 ? inner.body : undefined;
}

function explain(found: ts.Diagnostic, { file, start }: Wrapped, code: string): Diagnostic {
  const at = Math.min(Math.max(found.start ?? 0, start), start + code.trimEnd().length);
  const { line, character } = file.getLineAndCharacterOfPosition(at);
  const message = aboutModules.has(found.code)
    ? "A script cannot import or export."
    : ts
        .flattenDiagnosticMessageText(found.messageText, "\n")
        .replace(/ Do you need to (install|change) .*/, "")
        .slice(0, maxMessage);
  const hint = aboutUnknownNames.has(found.code)
    ? " An earlier script's names are gone: only its result carries over, in results."
    : "";
  return { line: line + 1, column: character + 1 - (line === 0 ? start : 0), message: message + hint };
}

function checkScript(code: string, declarations: string[]): Checked {
  if (declared.size > 200) declared.clear();
  const script = read(code);
  const { file } = script;
  const whole = program([library, ...declarations.map(declaration), file]);
  let found = whole.getSyntacticDiagnostics(file) as readonly ts.Diagnostic[];
  const body = bodyOf(file);
  if (found.length === 0 && body) {
    found = whole.getSemanticDiagnostics(file).filter(({ code }) => !implicitAny.has(code));
    if (found.length === 0) return { diagnostics: [], ...emit(file, body) };
  }
  const diagnostics = found.slice(0, maxDiagnostics).map((each) => explain(each, script, code));
  return { diagnostics: found.length > 0 ? diagnostics : [{ line: 1, column: 1, message: "A '}' closes nothing." }] };
}

/** Takes and gives JSON. */
export function check(request: string): string {
  const { code, declarations } = JSON.parse(request) as { code: string; declarations: string[] };
  return JSON.stringify(checkScript(code, declarations));
}
