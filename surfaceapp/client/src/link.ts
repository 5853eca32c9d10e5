/** `connecting` lasts until the first dial ends. After that the link is `live` or `reconnecting`, until it is `closed`. */
export type LinkState = "connecting" | "live" | "reconnecting" | "closed";

/** The part of a WebSocket that a link uses. */
export type Socket = Pick<WebSocket, "send" | "close" | "onopen" | "onmessage" | "onclose">;

interface Listener {
  state(state: LinkState): void;
  line(line: string): void;
}

const pingEveryMs = 5_000;
const silentPingsAllowed = 2;
const firstBackoffMs = 250;
const maxBackoffMs = 5_000;

/** One socket at a time: it dials, watches for silence, and redials with backoff until closed. */
export class Link {
  readonly #dial: () => Socket;
  readonly #listener: Listener;
  #socket: Socket | undefined;
  #open = false;
  #closed = false;
  #failures = 0;
  #silentPings = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(dial: () => Socket, listener: Listener) {
    this.#dial = dial;
    this.#listener = listener;
    this.redial();
  }

  /** Dials now instead of at the end of the backoff. It does nothing while there is a socket. */
  redial(): void {
    if (this.#socket || this.#closed) return;
    const socket = this.#dial();
    this.#socket = socket;
    this.#silentPings = 0;
    let partial = "";
    socket.onopen = () => {
      this.#open = true;
      this.#silentPings = 0;
      this.#listener.state("live");
    };
    socket.onmessage = (event) => {
      // Only an answer resets the backoff: a server that accepts and hangs up is still down.
      this.#failures = 0;
      this.#silentPings = 0;
      const lines = (partial + event.data).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) if (line) this.#listener.line(line);
    };
    socket.onclose = () => this.#drop();
    this.#beat();
  }

  /** Sends one frame, unless the link is down. */
  send(frame: object): void {
    if (this.#open) this.#socket?.send(`${JSON.stringify(frame)}\n`);
  }

  close(): void {
    this.#closed = true;
    this.#hangUp();
  }

  // Silence is counted in pings sent, never in time passed. A sleeping laptop
  // sends none, so on waking the server still gets its full chance to answer.
  #beat(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (this.#silentPings++ >= silentPingsAllowed) return this.#drop();
      this.send({ _tag: "Ping" });
      this.#beat();
    }, pingEveryMs);
  }

  #drop(): void {
    this.#hangUp();
    this.#timer = setTimeout(() => this.redial(), Math.min(firstBackoffMs * 1.5 ** this.#failures++, maxBackoffMs));
    this.#listener.state("reconnecting");
  }

  #hangUp(): void {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = undefined;
    this.#open = false;
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }
}
