import { Effect, Stream, SubscriptionRef } from "effect";
import { Api } from "./api.ts";

const endless = (batch: number) => Stream.range(0, Number.MAX_SAFE_INTEGER, batch);

/** Texts by number, which differ within a batch: see Letters in the Go package peer. */
function letters(size: number) {
  const different = 4096;
  const all = String.fromCharCode(...Array.from({ length: different + size }, () => 97 + Math.random() * 26));
  const texts = Array.from({ length: different }, (_, n) => all.slice(n, n + size));
  return (n: number) => texts[n % different] as string;
}

export const handlers = Api.toLayer(
  Effect.map(SubscriptionRef.make(0), (cell) =>
    Api.of({
      echo: (message) => Effect.succeed(message),
      items: ({ size, batch }) => {
        const text = letters(size);
        return Stream.map(endless(batch), (seq) => ({ seq, text: text(seq) }));
      },
      texts: ({ size, batch }) => Stream.map(endless(batch), letters(size)),
      chunks: ({ size, batch }) => {
        const chunk = new Uint8Array(size).fill(120);
        return Stream.map(endless(batch), () => chunk);
      },
      set: ({ value }) => SubscriptionRef.set(cell, value),
      watch: () => SubscriptionRef.changes(cell),
    }),
  ),
);

/** Prints the address, and serves until standard input closes. */
export function announce(address: object): Effect.Effect<never> {
  console.log(`127.0.0.1:${"port" in address && address.port}`);
  process.stdin.on("end", () => process.exit()).resume();
  return Effect.never;
}
