// Calls a Go server with Effect's own RPC client, and prints what it got as JSON.

import { Effect, Layer, Schema, Stream } from "effect";
import { Rpc, RpcClient, RpcGroup, RpcSerialization } from "effect/rpc";
import { Socket } from "effect/socket";
import { WebSocket } from "ws";

const Note = Schema.Struct({ text: Schema.String });
const Busy = Schema.TaggedStruct("Busy", { why: Schema.String });
const Snapshot = Schema.Struct({
  kind: Schema.Literal("snapshot"),
  entries: Schema.Array(Schema.Tuple([Schema.String, Note])),
});

const Api = RpcGroup.make(
  Rpc.make("surface/system/live", { payload: {}, success: Schema.Struct({}) }),
  Rpc.make("surface/note/echo", { payload: Note, success: Note, error: Busy }),
  Rpc.make("surface/title/set", { payload: Schema.String }),
  Rpc.make("surface/title/get", { success: Schema.String, stream: true }),
  Rpc.make("surface/notes/deltas", { success: Snapshot, stream: true }),
  Rpc.make("surface/count/get", { payload: { to: Schema.Number }, success: Schema.Number, stream: true }),
  Rpc.make("surface/note/hidden"),
);

const program = Effect.gen(function* () {
  const client = yield* RpcClient.make(Api);
  const counted = yield* Stream.runCollect(client["surface/count/get"]({ to: 100_000 }));
  return {
    echo: yield* client["surface/note/echo"]({ text: "héllo\n" }),
    refusal: yield* Effect.flip(client["surface/note/echo"]({ text: "" })),
    counted: counted.length,
    inOrder: counted.every((n, i) => n === i),
    titles: yield* client["surface/title/get"]().pipe(
      Stream.tap(() => client["surface/title/set"]("second")),
      Stream.take(2),
      Stream.runCollect,
    ),
    notes: yield* client["surface/notes/deltas"]().pipe(Stream.take(1), Stream.runCollect),
    hidden: yield* Effect.catchDefect(client["surface/note/hidden"](), (defect) => Effect.succeed(String(defect))),
    live: yield* client["surface/system/live"]({}),
  };
});

const protocol = RpcClient.layerProtocolSocket().pipe(
  Layer.provide([RpcSerialization.layerNdjson, Socket.layerWebSocket(process.argv[2] ?? "")]),
  Layer.provide(Layer.succeed(Socket.WebSocketConstructor, (url) => new WebSocket(url))),
);

console.log(JSON.stringify(await Effect.runPromise(program.pipe(Effect.scoped, Effect.provide(protocol)))));
