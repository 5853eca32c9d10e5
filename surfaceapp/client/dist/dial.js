/** Tells the server that this client understands a refusal sent as a close code. */
export const subprotocol = "surface";
/** Returns the function that opens each socket. It throws at once for options that can never work. */
export function dialer(options) {
    const open = options.dial ?? opener(options);
    const { token } = options;
    if (typeof token !== "function")
        return () => open(protocols(token));
    return async () => open(protocols(await token()));
}
function opener(options) {
    const Class = options.WebSocket ?? globalThis.WebSocket;
    if (!Class)
        throw new TypeError("There is no global WebSocket: use Node 22 or later, or pass the option WebSocket.");
    const url = socketURL(options.url);
    return (protocols) => new Class(url, protocols);
}
function socketURL(service = "/") {
    let url;
    try {
        url = new URL(service, globalThis.location?.href);
    }
    catch {
        url = new URL("about:blank");
    }
    if (!/^(http|ws)s?:$/.test(url.protocol)) {
        throw new TypeError(`The option url must be an address such as http://127.0.0.1:8080, and is "${service}".`);
    }
    const prefix = url.pathname.replace(/\/(rpc\/ws)?$/, "");
    return `${url.origin.replace(/^http/, "ws")}${prefix}/rpc/ws${url.search}`;
}
// A browser cannot set a header on a WebSocket, so the token travels as a subprotocol.
function protocols(token) {
    if (!token)
        return [subprotocol];
    const bytes = Array.from(new TextEncoder().encode(token), (byte) => String.fromCharCode(byte));
    const base64url = btoa(bytes.join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    return [subprotocol, `${subprotocol}.bearer.${base64url}`];
}
