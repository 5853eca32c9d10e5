import type { Dial, Socket } from "./dial.js";

interface Listener {
  opened(socket: Socket): void;
  line(line: string): void;
  /** The socket is gone, and another dial is due. */
  lost(): void;
  /** The server turned the caller away. No dial is due. */
  refused(reason: string): void;
}

const pingEveryMs = 5_000;
const silentPingsAllowed = 2;
const firstBackoffMs = 250;
const maxBackoffMs = 5_000;
/** The close code that stands for HTTP's 401, which a browser does not show to a page. */
const unauthenticated = 4401;

/** One socket at a time: it dials, watches for silence, and redials with backoff until it is hung up. */
export class Link {
  readonly #dial: Dial;
  readonly #listener: Listener;
  /** The dial that is under way or has succeeded. */
  #dialled: Socket | Promise<Socket> | undefined;
  #socket: Socket | undefined;
  #open = false;
  #failures = 0;
  #silentPings = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(dial: Dial, listener: Listener) {
    this.#dial = dial;
    this.#listener = listener;
  }

  /** Dials now. It does nothing while there is a socket, or a dial under way. */
  dial(): void {
    if (this.#dialled) return;
    const dialled = this.#dial();
    this.#dialled = dialled;
    this.#silentPings = 0;
    this.#beat();
    if (!(dialled instanceof Promise)) {
      this.#use(dialled);
      return;
    }
    dialled.then(
      (socket) => (this.#dialled === dialled ? this.#use(socket) : discard(socket)),
      () => {
        if (this.#dialled === dialled) this.#drop();
      },
    );
  }

  /** Sends one frame, unless the link is down. */
  send(frame: object): void {
    if (this.#open) this.#socket?.send(`${JSON.stringify(frame)}\n`);
  }

  /** Closes the socket, and dials no more until it is asked to. */
  hangUp(): void {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#dialled = undefined;
    this.#socket = undefined;
    this.#open = false;
    if (socket) discard(socket);
  }

  #use(socket: Socket): void {
    this.#socket = socket;
    let partial = "";
    socket.onopen = () => {
      this.#open = true;
      this.#silentPings = 0;
      this.#listener.opened(socket);
    };
    socket.onmessage = (event: { data: unknown }) => {
      // Only an answer resets the backoff: a server that accepts and hangs up is still down.
      this.#failures = 0;
      this.#silentPings = 0;
      const lines = (partial + event.data).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) {
        if (line) this.#listener.line(line);
      }
    };
    socket.onerror = () => {
      // Once open, the close that follows says why. Before that, Node may send none.
      if (!this.#open) this.#drop();
    };
    socket.onclose = (event?: { code: number; reason: string }) => {
      if (event?.code === unauthenticated) {
        this.hangUp();
        this.#listener.refused(event.reason);
      } else {
        this.#drop();
      }
    };
  }

  // Silence is counted in pings sent, never in time passed. A sleeping laptop
  // sends none, so on waking the server still gets its full chance to answer.
  #beat(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (this.#silentPings >= silentPingsAllowed) {
        this.#drop();
        return;
      }
      this.#silentPings++;
      this.send({ _tag: "Ping" });
      this.#beat();
    }, pingEveryMs);
  }

  #drop(): void {
    this.hangUp();
    const waitMs = Math.min(firstBackoffMs * 1.5 ** this.#failures, maxBackoffMs);
    this.#failures++;
    this.#timer = setTimeout(() => this.dial(), waitMs);
    this.#listener.lost();
  }
}

function discard(socket: Socket): void {
  socket.onopen = null;
  socket.onmessage = null;
  socket.onclose = null;
  socket.onerror = () => {}; // the package ws throws an error that has no handler
  socket.close();
}
