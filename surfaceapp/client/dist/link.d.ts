import type { Dial, Socket } from "./dial.js";
interface Listener {
    opened(socket: Socket): void;
    line(line: string): void;
    /** The socket is gone, and another dial is due. */
    lost(): void;
    /** The server turned the caller away. No dial is due. */
    refused(reason: string): void;
}
/** One socket at a time: it dials, watches for silence, and redials with backoff until it is hung up. */
export declare class Link {
    #private;
    constructor(dial: Dial, listener: Listener);
    /** Dials now. It does nothing while there is a socket, or a dial under way. */
    dial(): void;
    /** Sends one frame, unless the link is down. */
    send(frame: object): void;
    /** Closes the socket, and dials no more until it is asked to. */
    hangUp(): void;
}
export {};
