// The frames that a server sends: newline-delimited JSON, as docs/surface-and-kolu.md describes.
import { SurfaceError } from "./errors.js";
export const versionHeader = "surface-version";
/** Asks the server to say when a collection's key is absent, rather than stay silent. */
export const absentHeader = ["surface-absent", "1"];
export function failure([cause]) {
    switch (cause?._tag) {
        case "Fail": {
            const { error } = cause;
            return new SurfaceError("refused", error.message ?? error._tag ?? "Refused.", error.code, error);
        }
        case "Die": {
            const { code, message } = typeof cause.defect === "string" ? { message: cause.defect } : cause.defect;
            // The framework's own refusals, such as bad_input, travel as defects with a code.
            return new SurfaceError(code && code !== "internal" ? "refused" : "fault", message ?? "Internal error.", code);
        }
        case "Interrupt":
            return new SurfaceError("transport", "The server stopped before it answered.");
        default:
            return new SurfaceError("fault", "The server's answer is malformed.");
    }
}
