import type { Notice } from '../../errors/errors.ts';
import type { Problem } from '../../merge/conform.ts';
import type { JsonMap } from '../../object/value.ts';
import type { Type } from '../../schema/type.ts';

export type Paths = readonly (readonly string[])[];

export const ALL_BUT_STATUS: Paths = [['spec'], ['metadata']];

/** What the server does for one kind, beyond its schema and its defaults. Every object here is decoded. */
export interface KindRules {
  /** The values that fail the decoding itself, although they are of their fields' types. */
  readonly unreadable?: (object: JsonMap) => readonly Problem[];
  /** Whether storage holds it as JSON, which keeps an empty list, and not as protobuf. */
  readonly storedAsJson?: boolean;
  /** Edits a new object. `sent` is the same object before it got its defaults. */
  readonly create?: (object: JsonMap, sent: JsonMap) => JsonMap;
  /** Edits an updated object, mostly to carry values over from the live one. */
  readonly update?: (object: JsonMap, live: JsonMap, type: Type, sent: JsonMap) => JsonMap;
  /** The same for a write to the status. */
  readonly updateStatus?: (object: JsonMap, live: JsonMap) => JsonMap;
  /** The faults that only the object as sent shows, since decoding or defaults hide them. */
  readonly checkSent?: (sent: JsonMap) => readonly Problem[];
  /** The changes that an update may not make, beyond those in the table of immutable fields. */
  readonly checkUpdate?: (object: JsonMap, live: JsonMap) => readonly Problem[];
  /** What the verdict of `checkUpdate` rests on. These are caveats of a refusal too. */
  readonly assumptions?: (object: JsonMap, live: JsonMap) => readonly Notice[];
  /** What may differ in an object that is stored. */
  readonly caveats?: (object: JsonMap, live: JsonMap | undefined) => readonly Notice[];
  /** Whether a create may set the status, although the kind has a status subresource. */
  readonly createsStatus?: boolean;
  /** Whether an update may, too. */
  readonly updatesStatus?: boolean;
  /** What a write to the object cannot own; by default the status, if that is a subresource. */
  readonly resets?: Paths;
  /** What a write to the status cannot own; by default the spec. */
  readonly statusResets?: Paths;
  /** What a write to the status cannot change; by default what it cannot own. */
  readonly statusKeeps?: Paths;
  /** With `from-zero`, a new object has no generation, and its first change makes it 1. */
  readonly countsGenerations?: boolean | 'from-zero';
  /** The object in which the server looks for a change of generation, if that is not the one that it stores. */
  readonly counted?: (beforeDropping: JsonMap, sent: JsonMap) => JsonMap;
  /** The part of an object whose change raises its generation; by default all but metadata and status. */
  readonly generationCovers?: (object: JsonMap) => JsonMap;
}
