import { Schema } from "effect";
import { Rpc, RpcGroup, RpcSerialization } from "effect/rpc";

const Message = Schema.Struct({ seq: Schema.Int, text: Schema.String });
// How many items share one acknowledgement, which decides how fast a stream goes.
const feed = { size: Schema.Int, batch: Schema.Int };

export const Api = RpcGroup.make(
  Rpc.make("echo", { payload: Message, success: Message }),
  Rpc.make("items", { payload: feed, success: Message, stream: true }),
  Rpc.make("texts", { payload: feed, success: Schema.String, stream: true }),
  Rpc.make("chunks", { payload: feed, success: Schema.Uint8Array, stream: true }),
  Rpc.make("set", { payload: { value: Schema.Int } }),
  Rpc.make("watch", { success: Schema.Int, stream: true }),
);

export const binary = process.env.BENCH_VARIANT === "binary";
export const serialization = binary ? RpcSerialization.layerSchemaBinary() : RpcSerialization.layerNdjson;
