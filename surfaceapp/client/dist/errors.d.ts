/**
 * Why a request failed.
 *
 * - `refused`: the server understood it and said no. Repeating it gives the same answer.
 * - `fault`: the server broke while handling it.
 * - `transport`: the link was down or dropped. A call may or may not have run.
 */
export type ErrorKind = "refused" | "fault" | "transport";
/** Every failure that a client reports. `Refusal` is the union of the surface's declared refusals. */
export declare class SurfaceError<Refusal = unknown> extends Error {
    readonly name = "SurfaceError";
    readonly kind: ErrorKind;
    /** A word for programs, such as `bad_input`, when the server gave one. */
    readonly code: string | undefined;
    /** The declared refusal, whole. */
    readonly refusal: Refusal | undefined;
    constructor(kind: ErrorKind, message: string, code?: string, refusal?: Refusal);
}
