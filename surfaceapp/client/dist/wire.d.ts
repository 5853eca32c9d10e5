import { SurfaceError } from "./errors.js";
type Cause = {
    _tag: "Fail";
    error: {
        _tag?: string;
        code?: string;
        message?: string;
    };
} | {
    _tag: "Die";
    defect: string | {
        code?: string;
        message?: string;
    };
} | {
    _tag: "Interrupt";
};
export type Exit = {
    _tag: "Success";
    value: unknown;
} | {
    _tag: "Failure";
    cause: Cause[];
};
export type ServerFrame = {
    _tag: "Chunk";
    requestId: number;
    values: unknown[];
    absent?: boolean;
} | {
    _tag: "Exit";
    requestId: number;
    exit: Exit;
} | {
    _tag: "Pong";
};
export type Header = [name: string, value: string];
export declare const versionHeader = "surface-version";
/** Asks the server to say when a collection's key is absent, rather than stay silent. */
export declare const absentHeader: Header;
export declare function failure([cause]: Cause[]): SurfaceError;
export {};
