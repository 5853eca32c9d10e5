/** The shape of the `Surface` interface that the generator writes for an exposure. */
export interface SurfaceTypes {
  procedures: object;
  cells: object;
  collections: object;
  streams: object;
  events: object;
  refusal: unknown;
}

export type Name<Members> = keyof Members & string;
export type Input<Member> = Member extends { input: infer T } ? T : never;
export type Output<Member> = Member extends { output: infer T } ? T : never;

/** One frame of a collection's changes. The first of each subscription is a snapshot. */
export type Delta<T> =
  { kind: "snapshot"; entries: [string, T][] } | { kind: "delta"; upserts: [string, T][]; removes: string[] };

/** What the server has said about one key. Until it has said anything, the key is unknown, not absent. */
export type Item<T> = { present: true; value: T } | { present: false };

type CollectionVerbs<T> = {
  get: { input: { key: string }; output: T | undefined };
  keys: { input: null; output: string[] };
  deltas: { input: null; output: Delta<T> };
};

/** What can be subscribed to: for each member, its verbs with their inputs and frames. */
export type Subscriptions<S extends SurfaceTypes> = {
  [N in keyof S["cells"]]: { get: { input: null; output: S["cells"][N] } };
} & { [N in keyof S["collections"]]: CollectionVerbs<S["collections"][N]> } & {
  [N in keyof S["streams"]]: { get: S["streams"][N] };
} & { [N in keyof S["events"]]: { get: S["events"][N] } };

/**
 * - `connecting`: the first dial, or one that `redial` asked for after a refusal, has not ended.
 * - `live`: the server has admitted the client.
 * - `reconnecting`: the link is down, and the client dials again by itself.
 * - `unauthenticated`: the server refused the token, or wants one. Only `redial` dials again.
 * - `incompatible`: the server has another major version of the surface. Only `redial` dials again.
 * - `closed`: `close` was called.
 */
export type LinkState = "connecting" | "live" | "reconnecting" | "unauthenticated" | "incompatible" | "closed";
