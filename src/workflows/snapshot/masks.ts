import { MASKED } from '../../cluster/saved/snapshot.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { normalize } from '../../model/apiserver/normalize.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { mapScalars } from '../../model/fields/edit.ts';
import { LAST_APPLIED_PATH, formatLastApplied, lastApplied } from '../../model/fields/last-applied.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import { type Json, type JsonMap, mapAt, withAt } from '../../model/object/value.ts';
import type { Attempt, Planned } from '../plan/planned.ts';
import type { PlannedObject } from '../plan/result.ts';

/** Placeholders for a masked value, in the object and in its last-applied annotation. Both are valid base64. */
const [LIVE_PLACEHOLDER, LAST_APPLIED_PLACEHOLDER] = ['MASKEDinSNAPSHOT', 'MASKEDasLASTapplied0'];

const UNDECIDED: Notice = {
  code: 'MASKED_VALUES',
  message:
    'what the apply does depends on values that the snapshot masks; ' +
    'take it with --show-secrets, or accept that with --allow-unreadable',
};

/** Two guesses at a masked object: one in which every masked value equals the manifest's, and one in which none does. */
export function guessMaskedValues(
  live: JsonMap,
  { manifest, catalog }: Attempt,
): readonly [ifEqual: JsonMap, ifDifferent: JsonMap] {
  const guess = (stored: JsonMap, sent: JsonMap): JsonMap =>
    fillMasks(
      live,
      (path) => valueAt(stored, path) ?? LIVE_PLACEHOLDER,
      (path) => valueAt(sent, path) ?? LAST_APPLIED_PLACEHOLDER,
    );
  return [guess(normalize(manifest.object, catalog).object, manifest.object), guess({}, {})];
}

type ValueForMask = (path: Path) => Json;

/** Replaces each mask by a value. `sent` gives the values for the manifest in the last-applied annotation. */
function fillMasks(live: JsonMap, stored: ValueForMask, sent = stored): JsonMap {
  const [object, previous] = [fill(live, stored) as JsonMap, lastApplied(live)];
  return previous ? withAt(object, LAST_APPLIED_PATH, formatLastApplied(fill(previous, sent) as JsonMap)) : object;
}

function fill(value: Json, valueFor: ValueForMask): Json {
  return mapScalars(value, (scalar, path) => (scalar === MASKED ? valueFor(path) : scalar));
}

/** Combines the plans for both guesses. The object is `unknown` if the action depends on the masked values. */
export function commonOutcome(ifEqual: Planned, ifDifferent: Planned): Planned {
  const [best, worst] = [ifEqual.object, ifDifferent.object];
  if (best.action !== worst.action || (best.action === 'update' && !best.changes.length && worst.changes.length))
    return { attempt: ifEqual.attempt, object: undecided(best) };
  return {
    ...ifEqual,
    transition: ifEqual.transition && { ...ifEqual.transition, ifMasksDiffer: ifDifferent.transition },
  };
}

export function undecided(object: PlannedObject): PlannedObject {
  return { ...object, action: 'unknown', errors: [UNDECIDED], result: undefined };
}

/** `{}`, in base64 and as text. Every type of Secret accepts that value. */
const SECRET_PLACEHOLDERS = new Map<unknown, string>([
  ['data', 'e30='],
  ['stringData', '{}'],
]);

export function isMasked(object: JsonMap, { origin }: ClusterState): boolean {
  return origin === 'snapshot' && isSensitive(object) && Object.values(mapAt(object, 'data')).includes(MASKED);
}

/** Replaces masks by values that can be applied, for commands about ownership, which does not depend on the values. */
export function withPlaceholders(object: JsonMap): JsonMap {
  return fillMasks(object, ([key]) => SECRET_PLACEHOLDERS.get(key) ?? MASKED);
}
