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
    WebSocket?: new (url: string, protocols: string[]) => Socket;
    /** Opens a socket, in place of `url` and `WebSocket`. Offer the given subprotocols: they carry the token. */
    dial?: (protocols: string[]) => Socket;
}
/** Tells the server that this client understands a refusal sent as a close code. */
export declare const subprotocol = "surface";
export type Dial = () => Socket | Promise<Socket>;
/** Returns the function that opens each socket. It throws at once for options that can never work. */
export declare function dialer(options: ClientOptions): Dial;
export {};
