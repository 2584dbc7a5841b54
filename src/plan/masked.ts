import { normalize } from '../apiserver/normalize.ts';
import { LAST_APPLIED_PATH, formatLastApplied, lastApplied } from '../managers/last-applied.ts';
import type { Notice } from '../manifest/errors.ts';
import { type Json, type JsonMap, at, isList, isMap, mapValues, withAt } from '../manifest/value.ts';
import { MASKED } from '../ports/snapshot.ts';
import type { Attempt } from './attempt.ts';
import type { PlannedObject } from './result.ts';

/** Stand-ins for a masked value, in the object and in its last-applied annotation. Both are base64. */
const [UNSEEN, UNSEEN_BEFORE] = ['MASKEDinSNAPSHOT', 'MASKEDasLASTapplied0'];

const UNDECIDED: Notice = {
  code: 'MASKED_VALUES',
  message:
    'what the apply does depends on values that the snapshot masks; ' +
    'take it with --show-secrets, or accept that with an ignore rule',
};

/** The two extremes of what a masked object may hold: every value as the manifest has it, and none. */
export function extremesOf(live: JsonMap, { manifest, catalog }: Attempt): readonly [alike: JsonMap, unlike: JsonMap] {
  const previous = lastApplied(live);
  const guess = (stored: JsonMap, sent: JsonMap): JsonMap => {
    const object = fill(live, stored, UNSEEN) as JsonMap;
    const annotation = previous && formatLastApplied(fill(previous, sent, UNSEEN_BEFORE) as JsonMap);
    return annotation ? withAt(object, LAST_APPLIED_PATH, annotation) : object;
  };
  return [guess(normalize(manifest.object, catalog).object, manifest.object), guess({}, {})];
}

function fill(value: Json, from: Json | undefined, otherwise: string): Json {
  if (isMap(value)) return mapValues(value, (child, key) => fill(child, at(from, key), otherwise));
  if (isList(value)) return value.map((item, index) => fill(item, isList(from) ? from[index] : undefined, otherwise));
  return value === MASKED ? (from ?? otherwise) : value;
}

/** What holds at both extremes. The changes are only those that are sure. */
export function whatIsSure(alike: PlannedObject, unlike: PlannedObject): PlannedObject {
  if (alike.action === unlike.action) return alike;
  return { ...alike, action: 'unknown', errors: [UNDECIDED], result: undefined };
}
