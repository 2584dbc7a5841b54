import { normalize } from '../apiserver/normalize.ts';
import { changesBetween } from '../diff/changes.ts';
import { type Pair, pairByName } from '../diff/pair.ts';
import type { Diff, DiffCaveat, ObjectDiff } from '../diff/result.ts';
import { storedSides, writtenSides } from '../diff/sides.ts';
import { type Subject, toSubject } from '../diff/subject.ts';
import { FieldwiseError } from '../manifest/errors.ts';
import { groupBy } from '../manifest/group-by.ts';
import { type Manifest, groupKind } from '../manifest/identity.ts';
import { distinct } from '../manifest/notices.ts';
import { type JsonMap, equal } from '../manifest/value.ts';
import type { Bundle } from '../schema/bundle.ts';
import { type Catalog, createCatalog } from '../schema/catalog.ts';
import { definedKind, isCrd } from '../schema/crd.ts';

export interface DiffInput {
  readonly left: readonly Manifest[];
  readonly right: readonly Manifest[];
  readonly bundle: Bundle;
  /** More CRDs than the two sides hold. */
  readonly crds?: readonly Manifest[];
  /** The namespace of objects that state none. */
  readonly namespace?: string;
  /** False compares the manifests as written. */
  readonly defaults?: boolean;
}

/** What each side's manifests are read by. */
interface Schemas {
  readonly left: Catalog;
  readonly right: Catalog;
  /** The kinds whose CRD differs between the sides, so that equal manifests may still be stored differently. */
  readonly redefined: ReadonlySet<string>;
}

/** How two sets of manifests differ in what an API server would store. */
export function diff(input: DiffInput): Diff {
  const { namespace = 'default', defaults = true } = input;
  if (!input.left.length && !input.right.length) {
    throw new FieldwiseError('NO_OBJECTS', 'neither side has any objects', {
      hint: 'Check both paths. In a folder, only .yaml, .yml and .json files are read.',
    });
  }
  const schemas = schemasOf(input);
  const left = input.left.map((manifest) => toSubject(manifest, schemas.left, namespace));
  const right = input.right.map((manifest) => toSubject(manifest, schemas.right, namespace));
  const compared = pairByName(left, right).map((pair) => comparePair(pair, schemas, defaults));
  const objects = compared.flatMap(({ difference }) => difference ?? []);
  const count = (status: ObjectDiff['status']): number => objects.filter((one) => one.status === status).length;
  return {
    formatVersion: 1,
    kubeVersion: input.bundle.kubeVersion,
    summary: {
      changed: count('changed'),
      added: count('added'),
      removed: count('removed'),
      unchanged: compared.length - objects.length,
    },
    staleRules: [],
    caveats: distinct([
      ...unknownKinds([...left, ...right], schemas.right),
      ...repeats(left, 'left'),
      ...repeats(right, 'right'),
      ...compared.flatMap(({ caveats }) => caveats),
    ]),
    objects,
  };
}

/** A side's own CRD counts first, then the other side's. */
function schemasOf({ left, right, crds = [], bundle }: DiffInput): Schemas {
  const [extra, old, now] = [crds, left, right].map((side) => side.map(({ object }) => object).filter(isCrd)) as [
    JsonMap[],
    JsonMap[],
    JsonMap[],
  ];
  const before = new Map(old.map((crd) => [definedKind(crd), crd['spec']]));
  const changed = now.filter((crd) => !equal(before.get(definedKind(crd)) ?? crd['spec'], crd['spec']));
  const catalog = createCatalog(bundle, [...extra, ...old, ...now]);
  return {
    left: changed.length ? createCatalog(bundle, [...extra, ...now, ...old]) : catalog,
    right: catalog,
    redefined: new Set(changed.map(definedKind)),
  };
}

function comparePair(
  { left, right }: Pair,
  schemas: Schemas,
  defaults: boolean,
): { readonly difference?: ObjectDiff; readonly caveats: readonly DiffCaveat[] } {
  const { identity } = right ?? left;
  const sensitive = !!left?.sensitive || !!right?.sensitive;
  const about = { sources: { left: left?.source, right: right?.source }, sensitive };
  if (!left || !right)
    return { difference: { ...identity, status: left ? 'removed' : 'added', ...about, changes: [] }, caveats: [] };
  if (equal(left.object, right.object) && !schemas.redefined.has(groupKind(identity))) return { caveats: [] };

  const written = writtenSides(left.object, right.object, schemas.right);
  const { before, after, type, caveats } =
    defaults && identity.kind
      ? storedSides(
          written,
          normalize(left.object, schemas.left),
          normalize(right.object, schemas.right),
          schemas.right,
        )
      : written;
  const changes = changesBetween(before, after, type);
  return {
    difference: changes.length ? { ...identity, status: 'changed', ...about, changes } : undefined,
    caveats: caveats.map((caveat) => ({ ...caveat, object: identity })),
  };
}

function unknownKinds(subjects: readonly Subject[], catalog: Catalog): DiffCaveat[] {
  const kinds = groupBy(subjects, ({ identity }) => `${identity.apiVersion} ${identity.kind}`);
  return [...kinds.values()].flatMap(([first]) => {
    if (!first || catalog.find(first.identity)) return [];
    const { identity, source } = first;
    if (!identity.kind) {
      return [
        {
          code: 'NO_KIND',
          message: `documents without a kind, as at ${source.file}:${source.line}, were paired by file name and compared as plain data`,
        },
      ];
    }
    const why =
      catalog.whyNotServed(identity)?.message ??
      `the CRD of ${groupKind(identity)} is not at hand (add it with --crds)`;
    return [{ code: 'NO_SCHEMA', message: `${why}, so its objects were compared as plain data` }];
  });
}

function repeats(subjects: readonly Subject[], side: string): DiffCaveat[] {
  return [...groupBy(subjects, ({ key }) => key).values()].flatMap(([first, second]) => {
    if (!first || !second || first.nameless) return [];
    const places = [first, second].map(({ source }) => `${source.file}:${source.line}`).join(' and ');
    const message = `the ${side} side has it more than once (${places}); each was compared, though only one can be stored`;
    return [{ code: 'DUPLICATE_OBJECT', message, object: first.identity }];
  });
}
