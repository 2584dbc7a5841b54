import type { Notice } from '../../manifest/errors.ts';
import type { JsonMap } from '../../manifest/value.ts';
import type { Problem } from '../../merge/conform.ts';

type Paths = readonly (readonly string[])[];

/** What the server does for one kind, beyond its schema and its defaults. Every object here is decoded. */
export interface KindRules {
  /** Edits a new object. `sent` is the same object before it got its defaults. */
  readonly create?: (object: JsonMap, sent: JsonMap) => JsonMap;
  /** Edits an updated object, mostly to carry values over from the live one. */
  readonly update?: (object: JsonMap, live: JsonMap) => JsonMap;
  readonly check?: (object: JsonMap, live: JsonMap | undefined) => readonly Problem[];
  readonly caveats?: (object: JsonMap, live: JsonMap | undefined) => readonly Notice[];
  /** Whether a create may set the status, although the kind has a status subresource. */
  readonly createsStatus?: boolean;
  /** What a write to the object cannot own; by default the status, if that is a subresource. */
  readonly resets?: Paths;
  /** What a write to the status cannot change or own; by default the spec. */
  readonly statusResets?: Paths;
  readonly countsGenerations?: boolean;
  /** The part of an object whose change raises its generation; by default all but metadata and status. */
  readonly generationCovers?: (object: JsonMap) => JsonMap;
}

/** A caveat for a new object that admission plugins, which are on in most clusters, would edit. */
export function editedByAdmission(what: string): NonNullable<KindRules['caveats']> {
  const message = `admission plugins, which are not modelled, usually add ${what}`;
  return (_object, live) => (live ? [] : [{ code: 'ADMISSION_NOT_MODELLED', message }]);
}
