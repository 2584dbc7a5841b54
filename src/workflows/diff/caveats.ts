import { describeSource } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { groupKind } from '../../model/object/identity.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { DiffCaveat } from './result.ts';
import type { Subject } from './subject.ts';

/** One caveat for each kind that has no schema. */
export function unknownKinds(subjects: readonly Subject[], catalog: Catalog): DiffCaveat[] {
  const kinds = groupBy(subjects, ({ identity }) => `${identity.apiVersion} ${identity.kind}`);
  return [...kinds.values()].flatMap(([first]) => {
    if (!first || catalog.find(first.identity)) return [];
    const { identity, source } = first;
    if (!identity.kind) {
      return [
        {
          code: 'NO_KIND',
          message: `documents without a kind, as at ${describeSource(source)}, were paired by file name and compared as plain data`,
        },
      ];
    }
    const why =
      catalog.whyNotServed(identity)?.message ??
      `the CRD of ${groupKind(identity)} is not at hand (add it with --crds)`;
    return [{ code: 'NO_SCHEMA', message: `${why}, so its objects were compared as plain data` }];
  });
}

/** One caveat for each object that a side has more than once. */
export function repeats(subjects: readonly Subject[], side: string): DiffCaveat[] {
  return [...groupBy(subjects, ({ key }) => key).values()].flatMap(([first, second]) => {
    if (!first || !second || first.nameless) return [];
    const places = [first, second].map(({ source }) => describeSource(source)).join(' and ');
    const message = `the ${side} side has it more than once (${places}); each was compared, though only one can be stored`;
    return [{ code: 'DUPLICATE_OBJECT', message, object: first.identity }];
  });
}
