import { TEMPLATE_GENERATION } from '../../model/apiserver/defaults/apps.ts';
import { type Normalized, normalize, withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import { withoutLastApplied } from '../../model/fields/last-applied.ts';
import { groupKind } from '../../model/object/identity.ts';
import { type JsonMap, at, equal, mapAt, omit, withAt } from '../../model/object/value.ts';
import { restartsPods } from '../plan/explain/restarts.ts';
import { changesBetween } from './changes/changes.ts';
import { lookInside } from './changes/embedded.ts';
import { type ChangeFilter, filterChanges } from './changes/filter.ts';
import { markImmutable } from './changes/immutable.ts';
import type { Pair, Subject } from './pairs/pair.ts';
import { type RenameIndex, markReferences } from './pairs/references.ts';
import type { DiffCaveat, Differences, ObjectDiff } from './result.ts';
import { type Schemas, type Sides, storedSides, writtenSides } from './sides.ts';

/** Replaces the model's normalized forms of a pair of manifests, for example by the server's. */
export type NormalizedPair = (
  left: Subject,
  right: Subject,
  old: Normalized,
  now: Normalized,
) => readonly [Normalized, Normalized];

/** What is the same for every pair of one diff. */
export interface DiffContext extends ChangeFilter {
  readonly schemas: Schemas;
  readonly comparedAs: Differences['comparedAs'];
  readonly renames: RenameIndex;
  readonly normalizePair?: NormalizedPair;
  /** Lists the fields of an object that only one side has, as its changes. */
  readonly contents?: boolean;
}

export interface Compared {
  readonly pair: Pair;
  readonly difference?: ObjectDiff;
  readonly caveats: readonly DiffCaveat[];
  /** How many changes the filter took out. */
  readonly hidden: number;
}

const NAME = ['metadata', 'name'];

export function comparePair(pair: Pair, context: DiffContext): Compared {
  const { left, right } = pair;
  const subject = right ?? left;
  const { identity } = subject;
  if (left && right && equal(left.object, right.object) && !context.schemas.redefined.has(groupKind(identity)))
    return { pair, caveats: [], hidden: 0 };

  const sensitive = !!left?.sensitive || !!right?.sensitive;
  const { before, after, type, caveats } =
    left && right ? bothSides(left, right, context) : oneSide(subject, !!right, context);
  const found = changesBetween(before, after, type);
  const status = !left ? 'added' : !right ? 'removed' : left.key === right.key ? 'changed' : 'renamed';
  // As written, a default that only one side spells out would pass for a change.
  const isUpdate =
    status === 'changed' &&
    context.comparedAs !== 'written' &&
    !caveats.some(({ code }) => code === 'COMPARED_AS_WRITTEN');
  const marked = isUpdate ? markImmutable(found, before, after, context.schemas.right) : found;
  const { changes, hidden } = filterChanges(sensitive ? marked : lookInside(marked), context, before, after);
  const listed = status === 'renamed' ? changes.filter(({ path }) => !equal(path, NAME)) : changes;
  // Each key after a spread is added slowly.
  const difference: ObjectDiff = {
    apiVersion: identity.apiVersion,
    kind: identity.kind,
    namespace: identity.namespace,
    name: identity.name,
    status,
    sources: { left: left?.source, right: right?.source },
    sensitive,
    // A report must not reveal that a secret value equals an object's name.
    changes: sensitive ? listed : markReferences(listed, identity.namespace, after, context.renames),
    ...(status === 'renamed' && { from: left?.identity.name }),
    ...(status === 'added' && !context.contents && { manifest: visiblePart(subject.object, context) }),
    ...(isUpdate && restartsPods(before, after, found) && { restartsPods: true }),
  };
  return {
    pair,
    difference: changes.length || !left || !right ? difference : undefined,
    caveats: caveats.map((caveat) => ({ ...caveat, object: identity })),
    hidden,
  };
}

/** A new object, less the fields that the filter hides. */
function visiblePart(object: JsonMap, filter: ChangeFilter): JsonMap {
  const whole = changesBetween(undefined, withoutBookkeeping(object), undefined);
  return mapAt(filterChanges(whole, filter, undefined, object).changes[0]?.after);
}

function bothSides(left: Subject, right: Subject, { schemas, comparedAs, normalizePair }: DiffContext): Sides {
  if (comparedAs === 'returned') return writtenSides(returned(left.object), returned(right.object), schemas.right);
  const written = (): Sides => writtenSides(left.object, right.object, schemas.right);
  if (comparedAs === 'written' || !right.identity.kind) return written();
  const [old, now] = [normalize(left.object, schemas.left), normalize(right.object, schemas.right)];
  return storedSides(written, ...(normalizePair?.(left, right, old, now) ?? [old, now]), schemas.right);
}

/** The sides for an added or removed object: the object itself, and one that has only its identity. */
function oneSide({ object }: Subject, added: boolean, { contents, comparedAs, schemas }: DiffContext): Sides {
  if (!contents) return { before: {}, after: {}, type: undefined, caveats: [] };
  const whole = comparedAs === 'returned' ? omit(returned(object), 'status') : object;
  const bare = [['apiVersion'], ['kind'], NAME, ['metadata', 'namespace']].reduce<JsonMap>(
    (result, path) => withAt(result, path, at(object, ...path)),
    {},
  );
  return added ? writtenSides(bare, whole, schemas.right) : writtenSides(whole, bare, schemas.left);
}

/** An object from a server, without the annotations that only repeat its other changes. */
function returned(object: JsonMap): JsonMap {
  return withoutLastApplied(withAt(object, TEMPLATE_GENERATION, undefined));
}
