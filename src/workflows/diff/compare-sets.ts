import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import { type JsonMap, at } from '../../model/object/value.ts';
import { type Bundle, standInCaveats } from '../../model/schema/bundle.ts';
import { type Outcome, applyRules, survivors } from '../rules/apply.ts';
import type { Rule } from '../rules/rule.ts';
import { repeats, unknownKinds } from './caveats.ts';
import { type Compared, type NormalizedPair, type DiffContext, comparePair } from './compare-pair.ts';
import type { ChangeFilter } from './filter.ts';
import { pairByName } from './pair.ts';
import { indexRenames } from './references.ts';
import { pairRenames } from './renames.ts';
import type { DiffCaveat } from './result.ts';
import { schemasOf } from './schemas.ts';
import { type Subject, toSubject } from './subject.ts';

export interface DiffInput extends ChangeFilter {
  readonly left: readonly Manifest[];
  readonly right: readonly Manifest[];
  readonly bundle: Bundle;
  /** More CRDs than the two sides hold. */
  readonly crds?: readonly Manifest[];
  /** The namespace of objects that state none. */
  readonly namespace?: string;
  /** False compares the manifests as written. */
  readonly defaults?: boolean;
  /** Both sides are a server's answers, so the model has nothing to add. */
  readonly fromServer?: boolean;
  /** Has the last word on what a pair's manifests mean, in the model's place. */
  readonly meanings?: NormalizedPair;
  /** They run on both sides, before defaults are filled in. */
  readonly rules?: readonly Rule[];
  /** Leaves out Helm's hooks and tests. */
  readonly skipHooks?: boolean;
  /** False leaves an object that has another name as one removed and one added. */
  readonly renames?: boolean;
  /** Lists the fields of an object that only one side has, as its changes. */
  readonly contents?: boolean;
  /** Leaves the values in stale rules unmasked. */
  readonly showSecrets?: boolean;
}

/** Two sets, pair by pair, with all that went into comparing them. */
export interface Comparison {
  readonly compared: readonly Compared[];
  readonly setting: DiffContext;
  /** What the rules did to each object of both sides. */
  readonly outcomes: readonly Outcome[];
  readonly hooks: number;
  /** Those that concern more than one pair. */
  readonly caveats: readonly DiffCaveat[];
}

export function compareSets(input: DiffInput): Comparison {
  const { namespace = 'default', rules = [], ignore, preset, contents, meanings } = input;
  if (!input.left.length && !input.right.length) {
    throw new FieldwiseError('NO_OBJECTS', 'neither side has any objects', {
      hint: 'Check both paths. In a folder, only .yaml, .yml and .json files are read.',
    });
  }
  const run = (side: readonly Manifest[]): Outcome[] => side.map((manifest) => applyRules(rules, manifest));
  const ruled = { left: run(input.left), right: run(input.right) };
  const outcomes = [...ruled.left, ...ruled.right];
  // A CRD that a rule drops from the report still says what its custom resources mean.
  const dropped = outcomes.flatMap(({ input: manifest, output }) => (output ? [] : [manifest]));
  const schemas = schemasOf(
    input.bundle,
    [...(input.crds ?? []), ...dropped],
    survivors(ruled.left),
    survivors(ruled.right),
  );
  const subjectsOf = (side: 'left' | 'right'): Subject[] =>
    ruled[side].flatMap(({ input: { object }, output }) =>
      !output || (input.skipHooks && isHook(output.object))
        ? []
        : [toSubject(output, schemas[side], namespace, object)],
    );
  const [left, right] = [subjectsOf('left'), subjectsOf('right')];

  const byName = pairByName(left, right);
  const { pairs, caveats } = input.renames === false ? { pairs: byName, caveats: [] } : pairRenames(byName);
  const comparedAs = input.fromServer ? 'returned' : input.defaults === false ? 'written' : 'stored';
  const setting: DiffContext = {
    schemas,
    comparedAs,
    renames: indexRenames(pairs),
    ignore,
    preset,
    contents,
    meanings,
  };
  return {
    compared: pairs.map((pair) => comparePair(pair, setting)),
    setting,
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
