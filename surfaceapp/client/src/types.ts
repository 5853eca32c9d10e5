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
