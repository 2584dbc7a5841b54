import { MASKED } from '../../cluster/snapshot.ts';
import { normalize } from '../../model/apiserver/normalize.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { mapScalars } from '../../model/fields/edit.ts';
import { LAST_APPLIED_PATH, formatLastApplied, lastApplied } from '../../model/fields/last-applied.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { type Json, type JsonMap, withAt } from '../../model/object/value.ts';
import type { Attempt } from './attempt.ts';
import type { Planned } from './planned.ts';
import type { PlannedObject } from './result.ts';

/** Stand-ins for a masked value, in the object and in its last-applied annotation. Both are base64. */
const [UNSEEN, UNSEEN_BEFORE] = ['MASKEDinSNAPSHOT', 'MASKEDasLASTapplied0'];

const UNDECIDED: Notice = {
  code: 'MASKED_VALUES',
  message:
    'what the apply does depends on values that the snapshot masks; ' +
    'take it with --show-secrets, or accept that with --allow-unreadable',
};

/** The two extremes of what a masked object may hold: every value as the manifest has it, and none. */
export function extremesOf(live: JsonMap, { manifest, catalog }: Attempt): readonly [alike: JsonMap, unlike: JsonMap] {
  const guess = (stored: JsonMap, sent: JsonMap): JsonMap =>
    fillMasks(
      live,
      (path) => valueAt(stored, path) ?? UNSEEN,
      (path) => valueAt(sent, path) ?? UNSEEN_BEFORE,
    );
  return [guess(normalize(manifest.object, catalog).object, manifest.object), guess({}, {})];
}

type StandIn = (path: Path) => Json;

/** An object with a value in the place of each mask. `sent` gives those of the copy in its last-applied annotation. */
export function fillMasks(live: JsonMap, stored: StandIn, sent = stored): JsonMap {
  const [object, previous] = [fill(live, stored) as JsonMap, lastApplied(live)];
  return previous ? withAt(object, LAST_APPLIED_PATH, formatLastApplied(fill(previous, sent) as JsonMap)) : object;
}

function fill(value: Json, standIn: StandIn): Json {
  return mapScalars(value, (scalar, path) => (scalar === MASKED ? standIn(path) : scalar));
}

/** What holds at both extremes. The changes are only those that are sure, and an update needs one to be called so. */
export function whatIsSure(alike: Planned, unlike: Planned): Planned {
  const [best, worst] = [alike.object, unlike.object];
  if (best.action !== worst.action || (best.action === 'update' && !best.changes.length && worst.changes.length))
    return { attempt: alike.attempt, object: undecided(best) };
  return { ...alike, transition: alike.transition && { ...alike.transition, ifUnlike: unlike.transition } };
}

export function undecided(object: PlannedObject): PlannedObject {
  return { ...object, action: 'unknown', errors: [UNDECIDED], result: undefined };
}
