// The server on Bun, behind Bun's own WebSocket server.

import * as BunHttpServer from "@effect/platform-bun/BunHttpServer";
import { Effect, Layer } from "effect";
import { HttpServer } from "effect/http";
import { RpcServer } from "effect/rpc";
import { Api, serialization } from "./api.ts";
import { announce, handlers } from "./handlers.ts";

const program = Effect.gen(function* () {
  yield* HttpServer.serveEffect(yield* RpcServer.toHttpEffectWebsocket(Api, { disableTracing: true }));
  yield* HttpServer.HttpServer.use((s) => announce(s.address));
});

const services = Layer.mergeAll(handlers, serialization, BunHttpServer.layerServer({ hostname: "127.0.0.1", port: 0 }));

Effect.runPromise(program.pipe(Effect.scoped, Effect.provide(services)));
