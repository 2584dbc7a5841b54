import { FieldwiseError, describeSource } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Manifest, groupKind } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import { type JsonMap, at } from '../../model/object/value.ts';
import { type Bundle, standInCaveats } from '../../model/schema/bundle.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { type Outcome, applyRules, survivors } from '../rules/apply.ts';
import type { Rule } from '../rules/rule.ts';
import type { ChangeFilter } from './changes/filter.ts';
import { type Compared, type DiffContext, type NormalizedPair, comparePair } from './compare-pair.ts';
import { type Subject, pairByName, toSubject } from './pairs/pair.ts';
import { indexRenames } from './pairs/references.ts';
import { pairRenames } from './pairs/renames.ts';
import type { DiffCaveat } from './result.ts';
import { schemasOf } from './sides.ts';

export interface DiffInput extends ChangeFilter {
  readonly left: readonly Manifest[];
  readonly right: readonly Manifest[];
  readonly bundle: Bundle;
  /** CRDs besides those on the two sides. */
  readonly crds?: readonly Manifest[];
  /** The namespace of objects that state none. */
  readonly namespace?: string;
  /** False compares the manifests as written. */
  readonly defaults?: boolean;
  /** Both sides came from a server, so they need no defaults. */
  readonly fromServer?: boolean;
  /** Overrides the model's normalized form of each pair. */
  readonly normalizePair?: NormalizedPair;
  /** They run on both sides, before defaults are filled in. */
  readonly rules?: readonly Rule[];
  /** Leaves out Helm's hooks and tests. */
  readonly skipHooks?: boolean;
  /** False reports a renamed object as one removed and one added. */
  readonly renames?: boolean;
  /** Lists the fields of an object that only one side has, as its changes. */
  readonly contents?: boolean;
  /** Leaves the values in stale rules unmasked. */
  readonly showSecrets?: boolean;
}

/** The result of comparing two sets, pair by pair, with the context that was used. */
export interface Comparison {
  readonly compared: readonly Compared[];
  readonly context: DiffContext;
  /** What the rules did to each object of both sides. */
  readonly outcomes: readonly Outcome[];
  readonly hooks: number;
  /** The caveats that concern more than one pair. */
  readonly caveats: readonly DiffCaveat[];
}

export function compareSets(input: DiffInput): Comparison {
  const { namespace = 'default', rules = [], ignore, preset, contents, normalizePair } = input;
  if (!input.left.length && !input.right.length) {
    throw new FieldwiseError('NO_OBJECTS', 'neither side has any objects', {
      hint: 'Check both paths. In a folder, only .yaml, .yml and .json files are read.',
    });
  }
  const run = (side: readonly Manifest[]): Outcome[] => side.map((manifest) => applyRules(rules, manifest));
  const ruled = { left: run(input.left), right: run(input.right) };
  const outcomes = [...ruled.left, ...ruled.right];
  // A CRD that a rule drops from the report still supplies the schema of its custom resources.
  const dropped = outcomes.filter(({ output }) => !output).map((outcome) => outcome.input);
  const schemas = schemasOf(
    input.bundle,
    [...(input.crds ?? []), ...dropped],
    survivors(ruled.left),
    survivors(ruled.right),
  );
  const subjectsOf = (side: 'left' | 'right', known?: ReadonlyMap<JsonMap, Subject>): Subject[] => {
    const subjects: Subject[] = [];
    ruled[side].forEach(({ input: { object }, output }) => {
      if (!output || (input.skipHooks && isHook(output.object))) return;
      const same = known?.get(object);
      subjects.push(
        same && !same.nameless
          ? { ...same, source: output.source, sensitive: output.sensitive }
          : toSubject(output, schemas[side], namespace, object),
      );
    });
    return subjects;
  };
  const left = subjectsOf('left');
  // A document that both sides have is parsed once, so most objects on the right are the very objects of the left.
  const shared = schemas.left === schemas.right && !rules.length ? left : [];
  const right = subjectsOf('right', new Map(shared.map((one) => [one.asRead, one])));

  const byName = pairByName(left, right);
  const { pairs, caveats } = input.renames === false ? { pairs: byName, caveats: [] } : pairRenames(byName);
  const comparedAs = input.fromServer ? 'returned' : input.defaults === false ? 'written' : 'stored';
  const context: DiffContext = {
    schemas,
    comparedAs,
    renames: indexRenames(pairs),
    ignore,
    preset,
    contents,
    normalizePair,
  };
  return {
    compared: pairs.map((pair) => comparePair(pair, context)),
    context,
    outcomes,
    hooks: outcomes.length - dropped.length - left.length - right.length,
    caveats: [
      ...(input.fromServer
        ? []
        : [...standInCaveats(input.bundle), ...unknownKinds([...left, ...right], schemas.right)]),
      ...inputCaveats([...input.left, ...input.right]),
      ...repeats(left, 'left'),
      ...repeats(right, 'right'),
      ...caveats,
    ],
  };
}

/** Helm's tests are hooks too. */
function isHook(object: JsonMap): boolean {
  return at(object, 'metadata', 'annotations', 'helm.sh/hook') !== undefined;
}

/** One caveat for each kind that has no schema. */
export function unknownKinds(subjects: readonly Subject[], catalog: Catalog): DiffCaveat[] {
  const kinds = groupBy(
    subjects.filter(({ identity }) => !catalog.find(identity)),
    ({ identity }) => `${identity.apiVersion} ${identity.kind}`,
  );
  return [...kinds.values()].flatMap(([first]): DiffCaveat[] => {
    if (!first) return [];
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
      catalog.whyNotServed(identity)?.message ?? `the CRD of ${groupKind(identity)} was not found (add it with --crds)`;
    const resource = { apiVersion: identity.apiVersion, kind: identity.kind };
    return [{ code: 'NO_SCHEMA', message: `${why}, so its objects were compared as plain data`, resource }];
  });
}

/** One caveat for each object that a side has more than once. */
export function repeats(subjects: readonly Subject[], side: string): DiffCaveat[] {
  if (new Set(subjects.map(({ key }) => key)).size === subjects.length) return [];
  return [...groupBy(subjects, ({ key }) => key).values()].flatMap(([first, second]) => {
    if (!first || !second || first.nameless) return [];
    const places = [first, second].map(({ source }) => describeSource(source)).join(' and ');
    const message = `the ${side} side has it more than once (${places}); each was compared, though only one can be stored`;
    return [{ code: 'DUPLICATE_OBJECT', message, object: first.identity }];
  });
}
