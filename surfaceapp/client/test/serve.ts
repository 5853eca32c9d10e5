import { spawn } from "node:child_process";
import { once } from "node:events";
import { inject, onTestFinished } from "vitest";
import { Client, type ClientOptions } from "../src/index.ts";
import type { Surface } from "./board.gen.ts";

async function start(...args: string[]) {
  const child = spawn(inject("server"), args, { stdio: ["pipe", "pipe", "ignore"] });
  const exited = once(child, "exit");
  const kill = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(kill);
  return { address: String(await once(child.stdout, "data")).trim(), kill };
}

/** A real Go server for one test, and a client of it. A restarted server has forgotten everything. */
export async function serve(options: ClientOptions = {}, ...args: string[]) {
  const { address, kill } = await start(...args);
  const client = new Client<Surface>({ url: `http://${address}`, ...options });
  onTestFinished(() => client.close());
  return { client, address, kill, restart: (...args: string[]) => start("-listen", address, ...args) };
}
