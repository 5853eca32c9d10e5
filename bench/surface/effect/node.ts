// The server on Node.

import * as NodeSocketServer from "@effect/platform-node-shared/NodeSocketServer";
import { Effect, Layer } from "effect";
import { RpcServer } from "effect/rpc";
import { SocketServer } from "effect/socket";
import { Api, serialization } from "./api.ts";
import { announce, handlers } from "./handlers.ts";

const server = RpcServer.layer(Api, { disableTracing: true }).pipe(
  Layer.provide([handlers, RpcServer.layerProtocolSocketServer]),
  Layer.provide(serialization),
  Layer.provideMerge(NodeSocketServer.layerWebSocket({ host: "127.0.0.1", port: 0 })),
);

Effect.runPromise(SocketServer.SocketServer.use((s) => announce(s.address)).pipe(Effect.provide(server)));
