// Times each page and action of the browser app on a small and a large input, and prints Markdown.
//
//   npm run --silent bench -w web -- [-quick] [-rows REGEXP]
//
// That script widens Node's thread pool: on some disks, removing 10,000 runs one by one takes minutes.

import { execFileSync } from "node:child_process";
import { chromium, type Page } from "@playwright/test";
import buildOdu, { chromium as executablePath } from "../../web/e2e/programs.ts";
import { platform, World } from "../../web/e2e/world.ts";
import { after, install, longestFrame, open, type Sample, type Sight } from "./stopwatch.ts";

const args = process.argv.slice(2);
const quick = args.includes("-quick");
const wanted = new RegExp(args.includes("-rows") ? (args[args.indexOf("-rows") + 1] ?? "") : "", "i");

interface Size {
  runs: number;
  lines: number;
  nodes: number;
}
const small: Size = { runs: 50, lines: 1000, nodes: 5 };
const large: Size = quick ? { runs: 300, lines: 10_000, nodes: 50 } : { runs: 10_000, lines: 1_000_000, nodes: 500 };

/** One size of everything, with a service and a tab of its own. */
interface Side extends Size {
  world: World;
  page: Page;
  /** The addresses of the board, of the run with the log, and of the run with the nodes. */
  board: string;
  log: string;
  wide: string;
}

const flood = (lines: number, gate: string) => ({ justfile: `ci:\n @sh ~/gate ${gate}; seq ${lines}\n` });

/** Five layers, in which each recipe needs one of the layer before. The last recipe fails. */
function layers(nodes: number, gate: string) {
  const width = nodes / 5;
  const recipes = Array.from({ length: nodes }, (_, i) => {
    return `n${i}: ${i < width ? "start" : `n${i - width}`}\n @echo output of n${i}; exit ${Number(i === nodes - 1)}\n`;
  });
  const last = Array.from({ length: width }, (_, i) => `n${nodes - width + i}`);
  return { justfile: `[metadata("ci")]\nci: ${last.join(" ")}\nstart:\n @sh ~/gate ${gate}\n${recipes.join("")}` };
}

const row: Sight = [".runs li"];
const cause: Sight = [".cause"];
const line = (n: number): Sight => [`.line a[data-line="${n}"]`];
const key = (page: Page, name: string) => () => page.keyboard.press(name);

async function from(page: Page, url: string, first: Sight, act: () => Promise<unknown>, then: Sight) {
  await open(page, url, first);
  return after(page, act, then);
}

const type = (page: Page, text: string) => () => page.getByRole("searchbox").last().fill(text);

async function live({ world, page }: Side, name: string, files: Record<string, string>, end: Sight) {
  const runId = await world.start(await world.repo(name, files));
  await open(page, `${world.origin}/runs/${runId}`, [".log .nothing", "No output yet"]);
  return longestFrame(page, async () => world.open(name), end);
}

interface Work {
  name: string;
  of: keyof Size;
  /** The most that the large side may take, as a multiple of the small. */
  goal?: number;
  once?: boolean;
  time(side: Side): Promise<Sample>;
}

const works: Work[] = [
  { name: "Open the board", of: "runs", goal: 1.5, time: (s) => open(s.page, s.board, row) },
  {
    name: "Turn its page",
    of: "runs",
    time: async (s) => {
      await open(s.page, s.board, row);
      const first = await s.page.locator(".runs a").first().getAttribute("href");
      return after(s.page, key(s.page, "]"), [`.runs li:first-child a:not([href="${first}"])`]);
    },
  },
  { name: "Search it", of: "runs", time: (s) => from(s.page, s.board, row, type(s.page, "none"), [".nothing"]) },
  { name: "Open New run", of: "runs", time: (s) => open(s.page, `${s.board}new`, [".picks label"]) },
  { name: "Open the console", of: "runs", time: (s) => open(s.page, `${s.board}repl`, [".console .empty"]) },
  { name: "Open a log at its end", of: "lines", goal: 1.5, time: (s) => open(s.page, s.log, line(s.lines)) },
  {
    name: "Open a link to its middle line",
    of: "lines",
    goal: 1.5,
    time: (s) => open(s.page, `${s.log}?node=ci@${platform}&line=${s.lines / 2}`, line(s.lines / 2)),
  },
  {
    name: "Jump to its start",
    of: "lines",
    time: (s) => from(s.page, s.log, line(s.lines), key(s.page, "g"), line(1)),
  },
  {
    name: "Search it for its last line",
    of: "lines",
    time: (s) => from(s.page, s.log, line(s.lines), type(s.page, String(s.lines)), [".matches li"]),
  },
  { name: "Open a run on its failure", of: "nodes", time: (s) => open(s.page, s.wide, cause) },
  {
    name: "Show another node's log",
    of: "nodes",
    time: (s) => from(s.page, s.wide, line(1), key(s.page, "k"), [".line", `output of n${s.nodes - 1 - s.nodes / 5}`]),
  },
  { name: "Show the graph", of: "nodes", time: (s) => from(s.page, s.wide, line(1), key(s.page, "2"), [".box"]) },
  {
    name: "Show the timeline",
    of: "nodes",
    time: (s) => from(s.page, s.wide, line(1), key(s.page, "3"), [".track i"]),
  },
  {
    name: "Longest frame while a log is printed",
    of: "lines",
    once: true,
    time: (s) => live(s, "flood", flood(s.lines, "flood"), line(s.lines)),
  },
  {
    name: "Longest frame while a run goes on",
    of: "nodes",
    once: true,
    time: (s) => live(s, "busy", layers(s.nodes, "busy"), [".verdict", "Failed"]),
  },
];

async function prepare(world: World, page: Page, size: Size): Promise<Side> {
  console.error(`Making ${size.runs} runs, ${size.lines} lines and ${size.nodes} nodes`);
  execFileSync("go", ["run", "../bench/odu", "-seed", world.state, "-runs", String(size.runs)], {
    env: { ...process.env, ODU_BENCH_BIN: process.env.ODU_TEST_BIN },
    stdio: ["ignore", 2, 2],
  });
  world.open("now");
  const finished = async (name: string, files: Record<string, string>) =>
    `${world.origin}/runs/${await world.finish(await world.repo(name, files))}`;
  const wide = await finished("wide", layers(size.nodes, "now"));
  const log = await finished("log", flood(size.lines, "now"));
  await install(page);
  return { ...size, world, page, board: `${world.origin}/`, log, wide };
}

async function firstLoadBytes({ page, board }: Side): Promise<number> {
  await page.goto(board);
  return page.evaluate(() =>
    performance.getEntries().reduce((sum, entry) => sum + ((entry as PerformanceResourceTiming).transferSize ?? 0), 0),
  );
}

async function measure(work: Work, sides: Side[]): Promise<string> {
  const samples = sides.map((): Sample[] => []);
  const rounds = work.once || quick ? 1 : work.goal ? 9 : 3;
  for (let round = 0; round < rounds; round++) {
    for (const [i, side] of sides.entries()) samples[i]?.push(await work.time(side));
  }
  const [few, many] = samples.map((all) => all.sort((a, b) => a.ms - b.ms)[all.length >> 1]) as [Sample, Sample];
  const ratio = many.ms / few.ms;
  const cells = [
    work.name,
    `${sides.map((side) => side[work.of].toLocaleString("en")).join(" and ")} ${work.of}`,
    ...[few, many].map(({ ms }) => `${Math.round(ms)} ms`),
    `${ratio.toFixed(2)}×`,
    `${few.elements} and ${many.elements}`,
    work.goal ? `≤ ${work.goal}×: ${ratio <= work.goal ? "met" : "**missed**"}` : "",
  ];
  return `| ${cells.join(" | ")} |`;
}

const chosen = works.filter(({ name }) => wanted.test(name));
// A long history takes a minute to make.
if (!chosen.some(({ of }) => of === "runs")) large.runs = small.runs;

if (process.env.ODU_BENCH_BIN) process.env.ODU_TEST_BIN = process.env.ODU_BENCH_BIN;
const removeBinary = buildOdu();
const browser = await chromium.launch({ executablePath: executablePath() });
const worlds: World[] = [];
try {
  const sides: Side[] = [];
  for (const size of [small, large]) {
    const world = await World.create(process.env.ODU_TEST_BIN as string);
    worlds.push(world);
    sides.push(await prepare(world, await browser.newPage({ viewport: { width: 1280, height: 800 } }), size));
  }
  const [bytes = 0] = await Promise.all(sides.map(firstLoadBytes));
  console.log("| Work | Inputs | Small | Large | Large ÷ small | Elements | Goal |\n|---|---|--:|--:|--:|--:|---|");
  for (const work of chosen) console.log(await measure(work, sides));
  const met = bytes < 150_000 ? "met" : "**missed**";
  console.log(
    `\nThe first load transfers ${Math.round(bytes / 1000)} KB (under 150 KB: ${met}). Chromium ${browser.version()}.`,
  );
} finally {
  await browser.close();
  for (const world of worlds) await world.close();
  removeBinary();
}
