import { type Snapshot, MASKED } from '../../cluster/saved/snapshot.ts';
import { LAST_APPLIED_PATH, formatLastApplied, lastApplied } from '../../model/fields/last-applied.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import { type JsonMap, withAt } from '../../model/object/value.ts';
import { maskValue } from './mask.ts';
import type { RedactOptions } from './redacted.ts';

/** A snapshot without secret values. It keeps no hash of them either, since a weak password can be found from one. */
export function redactSnapshot(snapshot: Omit<Snapshot, 'masked'>, { showSecrets }: RedactOptions): Snapshot {
  const masking = <T extends Pick<Snapshot, 'objects'>>(part: T): T => ({
    ...part,
    objects: part.objects.map((object) => (isSensitive(object) && !showSecrets ? maskObject(object) : object)),
  });
  return { masked: !showSecrets, ...masking(snapshot), guards: snapshot.guards && masking(snapshot.guards) };
}

/** The last-applied annotation keeps its keys, which decide what the next apply removes. */
function maskObject(object: JsonMap): JsonMap {
  const mask = (one: JsonMap): JsonMap => maskValue(one, [], MASKED) as JsonMap;
  const previous = lastApplied(object);
  return previous ? withAt(mask(object), LAST_APPLIED_PATH, formatLastApplied(mask(previous))) : mask(object);
}
