/** Every failure that a client reports. `Refusal` is the union of the surface's declared refusals. */
export class SurfaceError extends Error {
    name = "SurfaceError";
    kind;
    /** A word for programs, such as `bad_input`, when the server gave one. */
    code;
    /** The declared refusal, whole. */
    refusal;
    constructor(kind, message, code, refusal) {
        super(message);
        this.kind = kind;
        this.code = code;
        this.refusal = refusal;
    }
}
