/** The part of a WebSocket that the client uses. The browser's, Node's and that of the package `ws` all fit. */
export interface Socket {
  readonly protocol?: string;
  send(data: string): void;
  close(): void;
  onopen: ((event: never) => void) | null;
  onmessage: ((event: never) => void) | null;
  onclose: ((event: never) => void) | null;
  onerror?: ((event: never) => void) | null;
}

type Token = string | undefined;

export interface ClientOptions {
  /**
   * The service's address with its path prefix, such as `https://example.com/jobs`. In a page it may be
   * relative, and by default it is the page's own origin.
   */
  url?: string | URL;
  /** A bearer token, which never appears in a URL. A function is asked at every dial. */
  token?: string | (() => Token | Promise<Token>);
  /** The generated `surfaceVersion`. A server of another major version then refuses the client. */
  version?: string;
  /** The WebSocket class, where there is no global one: before Node 22, that of the package `ws`. */
  WebSocket?: new (
    url: string,
    protocols: string[],
  ) => Socket;
  /** Opens a socket, in place of `url` and `WebSocket`. Offer the given subprotocols: they carry the token. */
  dial?: (protocols: string[]) => Socket;
}

/** Tells the server that this client understands a refusal sent as a close code. */
export const subprotocol = "surface";

export type Dial = () => Socket | Promise<Socket>;

/** Returns the function that opens each socket. It throws at once for options that can never work. */
export function dialer(options: ClientOptions): Dial {
  const open = options.dial ?? opener(options);
  const { token } = options;
  if (typeof token !== "function") return () => open(protocols(token));
  return async () => open(protocols(await token()));
}

function opener(options: ClientOptions): (protocols: string[]) => Socket {
  const Class = options.WebSocket ?? globalThis.WebSocket;
  if (!Class) throw new TypeError("There is no global WebSocket: use Node 22 or later, or pass the option WebSocket.");
  const url = socketURL(options.url);
  return (protocols) => new Class(url, protocols);
}

function socketURL(service: string | URL = "/"): string {
  let url: URL;
  try {
    url = new URL(service, globalThis.location?.href);
  } catch {
    url = new URL("about:blank");
  }
  if (!/^(http|ws)s?:$/.test(url.protocol)) {
    throw new TypeError(`The option url must be an address such as http://127.0.0.1:8080, and is "${service}".`);
  }
  const prefix = url.pathname.replace(/\/(rpc\/ws)?$/, "");
  return `${url.origin.replace(/^http/, "ws")}${prefix}/rpc/ws${url.search}`;
}

// A browser cannot set a header on a WebSocket, so the token travels as a subprotocol.
function protocols(token: Token): string[] {
  if (!token) return [subprotocol];
  const bytes = Array.from(new TextEncoder().encode(token), (byte) => String.fromCharCode(byte));
  const base64url = btoa(bytes.join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return [subprotocol, `${subprotocol}.bearer.${base64url}`];
}
