// Types the README's two checks into a real terminal, in a small project that has real Go and TypeScript tools.

import { execFileSync } from "node:child_process";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Anser from "anser";
import type { World } from "./world.ts";

const columns = 92;

const total = (step: string) => `package api

func Total(prices ...int) (sum int) {
	for _, price := range prices {
		${step}
	}
	return sum
}
`;

const label = (currency: string) => `export const label = (cents: number) => "${currency}" + cents / 100;\n`;

const project = {
  justfile: `[metadata("ci", "odu:cache")]
ci: typecheck test

typecheck:
    tsc --noEmit web/label.ts

test:
    cd api && go test ./...
`,
  "web/label.ts": label("$"),
  "api/go.mod": "module example.com/api\n\ngo 1.21\n",
  "api/total.go": total("sum = sum + price"),
  "api/total_test.go": `package api

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(2, 3); got != 5 {
		t.Errorf("Total(2, 3) = %d, want 5", got)
	}
}
`,
};

const style = `
pre { display: inline-block; width: ${columns}ch; margin: 0; padding: 20px 24px; border-radius: 10px;
  background: #16191f; color: #dde1e8; font: 14px / 18px "JetBrains Mono", "DejaVu Sans Mono", Menlo, monospace;
  font-variant-ligatures: none; }
.ansi-red-fg { color: #ff8080; }
.ansi-green-fg { color: #5fd38d; }
.ansi-yellow-fg { color: #e8c468; }
.ansi-cyan-fg { color: #6fd0e0; }
.ansi-bold { font-weight: bold; }
.ansi-dim { opacity: 0.6; }`;

/** Breaks a test, checks, fixes it and checks again. It returns a page that shows the terminal as it is then. */
export async function checkInTerminal(world: World, binary: string): Promise<string> {
  const checkout = await world.repo("prices", project);
  const screen = async () => (await world.tmux("capture-pane", "-p", "-e")).trimEnd();
  const type = async (line: string) => {
    await world.tmux("send-keys", line, "Enter");
    do await sleep(500);
    while (!/(^|\n)\$$/.test(Anser.ansiToText(await screen())));
  };

  await world.tmux("new-session", "-d", "-x", `${columns}`, "-y", "50", "-c", checkout, "env", "PS1=$ ", "sh");
  try {
    // With the world's empty cache, Go would first compile its standard library.
    const goCache = execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim();
    await type(`export GOCACHE='${goCache}' PATH='${dirname(binary)}':"$PATH"`);
    // A pass of the commit lets Odu tell that the failure is new.
    await type("odu check");
    await type("clear");
    world.write(checkout, { "api/total.go": total("sum = price"), "web/label.ts": label("€") });
    await type("odu check");
    await type("sed -i 's/sum = price/sum += price/' api/total.go");
    await type("odu check");
    // Newer versions of tmux keep links, which Anser does not read.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: a link is an escape sequence
    const text = (await screen()).replace(/\x1b\]8;.*?\x1b\\/g, "").replace(/\n.*$/, "");
    const html = Anser.ansiToHtml(Anser.escapeForHtml(text), { use_classes: true });
    return `<style>${style}</style><pre>${html}</pre>`;
  } finally {
    await world.tmux("kill-server");
  }
}
