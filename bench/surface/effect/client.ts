// The client on either runtime. It takes the commands that the Go package peer describes.

import { createInterface } from "node:readline";
import { Effect, Latch, Layer, type Scope, Stream } from "effect";
import { RpcClient } from "effect/rpc";
import { Socket } from "effect/socket";
import { WebSocket } from "ws";
import { Api, binary, serialization } from "./api.ts";

const connect = Effect.fnUntraced(function* (address: string) {
  const protocol = RpcClient.layerProtocolSocket().pipe(
    Layer.provide([serialization, Socket.layerWebSocket(`ws://${address}`)]),
    Layer.provide(Layer.succeed(Socket.WebSocketConstructor, (url) => new WebSocket(url))),
    Layer.fresh,
  );
  return yield* Effect.provide(RpcClient.make(Api, { disableTracing: true }), yield* Layer.build(protocol));
});

type Client = Effect.Success<ReturnType<typeof connect>>;
type Work = (client: Client, address: string, seconds: number) => Effect.Effect<number[], unknown, Scope.Scope>;

const now = () => performance.now() / 1000;
const hello = { seq: 1, text: "hello" };

/** Repeats step in several fibers, and gives steps a second. */
const rate = Effect.fnUntraced(function* (
  seconds: number,
  fibers: number,
  step: () => Effect.Effect<unknown, unknown>,
) {
  const start = now();
  let steps = 0;
  const loop = Effect.whileLoop({ while: () => now() < start + seconds, body: step, step: () => steps++ });
  yield* Effect.all(
    Array.from({ length: fibers }, () => loop),
    { concurrency: "unbounded", discard: true },
  );
  return [steps / (now() - start)];
});

/** Reads a stream, and gives weight a second, from the moment of subscribing. */
const drain = Effect.fnUntraced(function* (seconds: number, weight: number, stream: Stream.Stream<unknown, unknown>) {
  const start = now();
  let items = 0;
  yield* Stream.chunks(stream).pipe(
    Stream.runForEachWhile((chunk) => {
      items += chunk.length;
      return Effect.succeed(now() < start + seconds);
    }),
  );
  return [(items * weight) / (now() - start)];
});

const buffered = { streamBufferSize: 8192 };

const items =
  (size: number, weight: number, batch: number): Work =>
  (client, _, seconds) =>
    drain(seconds, weight, client.items({ size, batch }, buffered));

const texts: Work = (client, _, seconds) => drain(seconds, 4096, client.texts({ size: 4096, batch: 64 }, buffered));

const fanOut = (ownLinks: boolean): Work =>
  Effect.fnUntraced(function* (client, address, seconds) {
    const seen = Latch.makeUnsafe();
    let waiting = 100;
    const arrive = Effect.sync(() => --waiting === 0 && seen.openUnsafe());
    let value = 0;
    yield* client.set({ value });
    for (let i = 0; i < 100; i++) {
      const reader = ownLinks ? yield* connect(address) : client;
      yield* Effect.forkScoped(Stream.runForEach(reader.watch(), () => arrive));
    }
    yield* seen.await;
    return yield* rate(seconds, 1, () => {
      waiting = 100;
      seen.closeUnsafe();
      return Effect.andThen(client.set({ value: ++value }), seen.await);
    });
  });

const works: Record<string, Work> = {
  latency: Effect.fnUntraced(function* (client, _, seconds) {
    const times: number[] = [];
    for (let end = now() + seconds, start = now(); start < end; start = now()) {
      yield* client.echo(hello);
      times.push(now() - start);
    }
    times.sort((a, b) => a - b);
    return [0.5, 0.99].map((q) => times[Math.floor(q * times.length)] ?? Number.NaN);
  }),
  calls: (client, _, seconds) => rate(seconds, 64, () => client.echo(hello)),
  items: items(5, 1, 1024),
  text: texts,
  records: items(4096, 4096, 64),
  // JSON has no bytes, and text is faster there than base64.
  chunks: binary
    ? (client, _, seconds) => drain(seconds, 4096, client.chunks({ size: 4096, batch: 64 }, buffered))
    : texts,
  distant: items(5, 1, 4096),
  cell: fanOut(false),
  cellLinks: fanOut(true),
};

const using = <A>(address: string, use: (client: Client) => Effect.Effect<A, unknown, Scope.Scope>) =>
  Effect.runPromise(Effect.scoped(Effect.flatMap(connect(address), use)));

const greet = (address: string) =>
  using(address, (client) => Effect.map(client.echo(hello), (answer) => console.log(answer.text)));

async function drive(address: string, [name = "", seconds]: string[]) {
  const work = works[name];
  if (!work) throw new Error(`no work is named ${name}`);
  // Connecting is not part of any work.
  const figures = await using(address, (c) => Effect.andThen(c.echo(hello), work(c, address, Number(seconds))));
  console.log(figures.join(" "));
}

async function main(mode: string | undefined, address = "") {
  if (mode === "once") {
    await greet(address);
  } else {
    for await (const line of createInterface({ input: process.stdin })) {
      await (mode === "greet" ? greet(line) : drive(address, line.split(" ")));
    }
  }
  process.exit();
}

main(process.argv[2], process.argv[3]);
