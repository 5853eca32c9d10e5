// Time is what these are about, so the clock and the socket are fakes.

import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Client, type Socket } from "../src/index.ts";

class FakeSocket {
  readonly dialledAt = Date.now();
  readonly sent: string[] = [];
  onopen = () => {};
  onclose = (_?: { code: number; reason: string }) => {};
  onmessage = (_: { data: string }) => {};
  send = (data: string) => this.sent.push(data);
  close() {}
}

function connect() {
  const sockets: FakeSocket[] = [];
  const last = () => sockets.at(-1) as FakeSocket;
  const dial = () => {
    sockets.push(new FakeSocket());
    return last() as unknown as Socket;
  };
  return { client: new Client({ dial }), sockets, last };
}

const pong = { data: '{"_tag":"Pong"}\n' };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("redials slow down to five seconds, and only an answer resets them", () => {
  const { sockets, last } = connect();
  const nextWait = () => {
    const from = Date.now();
    last().onclose();
    vi.advanceTimersToNextTimer();
    return last().dialledAt - from;
  };
  const waits = Array.from({ length: 12 }, () => {
    last().onopen();
    return nextWait();
  });
  expect(sockets.length).toBe(13);
  expect(waits).toEqual(waits.toSorted((a, b) => a - b));
  expect([waits[0], waits.at(-1)]).toEqual([250, 5000]);
  last().onopen();
  last().onmessage(pong);
  expect(nextWait()).toBe(250);
});

test("a server that stops answering is dropped after two pings", () => {
  const { client, last } = connect();
  last().onopen();
  vi.advanceTimersByTime(14_999);
  expect([client.state, last().sent.length]).toEqual(["live", 2]);
  vi.advanceTimersByTime(1);
  expect(client.state).toBe("reconnecting");
});

test("a night's sleep is not taken for silence", () => {
  const { client, sockets, last } = connect();
  last().onopen();
  vi.advanceTimersToNextTimer();
  vi.setSystemTime(Date.now() + 8 * 3600_000);
  vi.advanceTimersToNextTimer();
  last().onmessage(pong);
  vi.advanceTimersToNextTimer();
  expect([client.state, sockets.length]).toEqual(["live", 1]);
});

test("a token travels as a subprotocol, to the service's own path prefix", () => {
  const dials: unknown[] = [];
  class Recorded extends FakeSocket {
    constructor(url: string, protocols: string[]) {
      super();
      dials.push([url, protocols]);
    }
  }
  vi.stubGlobal("location", new URL("https://example.com/jobs/?tab=1"));
  new Client({ url: ".", token: "é?>", WebSocket: Recorded });
  new Client({ WebSocket: Recorded });
  vi.unstubAllGlobals();
  expect(dials).toEqual([
    ["wss://example.com/jobs/rpc/ws", ["surface", "surface.bearer.w6k_Pg"]],
    ["wss://example.com/rpc/ws", ["surface"]],
  ]);
  expect(() => new Client({ url: "localhost:8080" })).toThrow("such as http://");
});

test("a refused client does not dial again by itself", () => {
  const { client, sockets, last } = connect();
  last().onclose({ code: 4401, reason: "unknown token" });
  vi.advanceTimersByTime(3600_000);
  expect([client.state, sockets.length]).toEqual(["unauthenticated", 1]);
});

test("frames may be split over messages, or share one", () => {
  const { client, last } = connect();
  last().onopen();
  const seen: unknown[] = [];
  client.follow("surface/count/get", null, { next: (frames) => seen.push(...frames) });
  const text = [1, 2, 3].map((n) => `{"_tag":"Chunk","requestId":0,"values":[${n}]}\n`).join("");
  for (const data of [text.slice(0, 10), text.slice(10)]) last().onmessage({ data });
  expect(seen).toEqual([1, 2, 3]);
});
