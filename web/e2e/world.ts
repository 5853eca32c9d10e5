// One user of the real binary, with a home, a state folder, a port and a GitHub of their own.

import { execFile } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import type { ServiceInfo, StartInput, Verbs } from "../src/odu.gen.ts";

const run = promisify(execFile);

export const platform = `${process.arch === "arm64" ? "aarch64" : "x86_64"}-${process.platform}`;

type Files = Record<string, string | Uint8Array>;

export class World {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "odu-web-")));
  readonly state = join(this.home, "state");
  readonly origin: string;
  /** The HTTP status with which this world's GitHub answers. */
  githubStatus = 201;
  /** What has been posted to it. */
  readonly statuses: object[] = [];
  readonly #github: Server;
  readonly #env: NodeJS.ProcessEnv;
  readonly #binary: string;

  static async create(binary: string): Promise<World> {
    const github = createServer().listen(0, "127.0.0.1");
    await once(github, "listening");
    return new World(binary, await freePort(), github);
  }

  private constructor(binary: string, port: number, github: Server) {
    this.#binary = binary;
    this.origin = `http://127.0.0.1:${port}`;
    this.#github = github.on("request", async (request, answer) => {
      this.statuses.push({ path: request.url, ...((await json(request)) as object) });
      answer.writeHead(this.githubStatus).end("{}");
    });
    this.#env = {
      PATH: `${this.home}/bin:${process.env.PATH}`,
      HOME: this.home,
      ODU_STATE_DIR: this.state,
      ODU_WEB_ORIGIN: this.origin,
      ODU_GITHUB_API: `http://127.0.0.1:${(github.address() as AddressInfo).port}`,
      ODU_LEASE_LOCK: join(this.home, "lease"),
      GH_TOKEN: "not-a-real-token",
    };
    this.write(this.home, {
      ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
      // `sh ~/gate NAME` holds a recipe until the test opens that gate, or ends.
      gate: 'while [ -e ~/gate ] && [ ! -e ~/opened/"$1" ]; do sleep 0.05; done\n',
    });
  }

  /** Runs odu, and returns what it printed. An exit other than 0 throws. */
  async odu(...args: string[]): Promise<string> {
    return (await run(this.#binary, args, { env: this.#env, cwd: this.home, maxBuffer: 1 << 26 })).stdout;
  }

  /** Calls a verb through the command line. */
  async call<V extends keyof Verbs>(verb: V, input: Parameters<Verbs[V]>[0]): Promise<Awaited<ReturnType<Verbs[V]>>> {
    return JSON.parse(await this.odu("surface", verb, "--input", JSON.stringify(input), "--json"));
  }

  async git(checkout: string, ...args: string[]): Promise<string> {
    return (await run("git", args, { env: this.#env, cwd: checkout })).stdout.trim();
  }

  /** Runs a command of this world's own tmux server, and returns what it printed. */
  async tmux(...args: string[]): Promise<string> {
    return (await run("tmux", ["-u", "-S", join(this.home, "tmux"), ...args], { env: this.#env })).stdout;
  }

  write(folder: string, files: Files): void {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
  }

  /** Makes a repository with one commit, and returns its path. */
  async repo(name: string, files: Files, subject = "Start"): Promise<string> {
    const checkout = join(this.home, "code", name);
    this.write(checkout, files);
    await this.git(checkout, "init");
    await this.commit(checkout, subject);
    return checkout;
  }

  async commit(checkout: string, subject: string): Promise<void> {
    await this.git(checkout, "add", "--all");
    await this.git(checkout, "commit", "--allow-empty", "--message", subject);
  }

  hosts(file: object): void {
    this.write(this.home, { ".config/odu/hosts.json": JSON.stringify(file) });
  }

  open(gate: string): void {
    this.write(this.home, { [`opened/${gate}`]: "" });
  }

  /** Whether a recipe has made this file in the home folder. */
  has(file: string): boolean {
    return existsSync(join(this.home, file));
  }

  async start(checkout: string, options: Partial<StartInput> = {}): Promise<string> {
    const expectedSha = await this.git(checkout, "rev-parse", "HEAD");
    return (await this.call("run_start", { checkout, expectedSha, requestId: randomUUID(), ...options })).runId;
  }

  async settle(runId: string) {
    for (;;) {
      const answer = await this.call("run_wait", { runId, settle: true });
      if (answer.reason !== "still_running") return answer;
    }
  }

  /** Starts a run, waits for its end, and returns its id. */
  async finish(checkout: string, options?: Partial<StartInput>): Promise<string> {
    return (await this.settle(await this.start(checkout, options))).runId;
  }

  async coordinator(runId: string): Promise<number> {
    const { stdout } = await run("ps", ["-A", "-ww", "-o", "pid=,args="]);
    const line = stdout.split("\n").find((process) => process.endsWith(`odu __coordinator ${runId}`));
    if (!line) throw new Error(`${runId} has no coordinator`);
    return Number.parseInt(line, 10);
  }

  async killService(): Promise<void> {
    const { identity }: ServiceInfo = JSON.parse(await this.odu("surface", "get", "service", "--json"));
    process.kill(identity.pid, "SIGKILL");
  }

  async close(): Promise<void> {
    this.githubStatus = 201;
    try {
      for (const { runId } of (await this.call("run_list", { live: true })).rows) {
        await this.call("run_cancel", { runId, requestId: randomUUID(), scope: { kind: "run" } });
        await this.settle(runId);
      }
    } finally {
      await this.odu("web", "--stop");
      this.#github.close();
      this.#github.closeAllConnections();
      await rm(this.home, { recursive: true, maxRetries: 20 });
    }
  }
}

// The system hands out ports above these, so none is taken while a killed service is down.
async function freePort(): Promise<number> {
  const port = randomInt(20_000, 32_000);
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch {
    return freePort();
  }
  await once(probe.close(), "close");
  return port;
}
