import type { World } from '../../cluster/world.ts';
import type { Meaning } from '../../model/apiserver/normalize.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import { toManifest } from '../../model/object/sensitive.ts';
import type { Meanings } from './compare-pair.ts';
import { compareSets } from './compare-sets.ts';
import { type Diff, type DiffInput, diff } from './diff.ts';
import { creatorFor, meaningBy } from './server-meaning.ts';

/** A diff in which the cluster says what each manifest means. Only the pairs that are not written alike are sent. */
export async function diffOnServer(given: DiffInput, world: World): Promise<Diff> {
  const set = [...given.left, ...given.right];
  const { bundle, crds } = await world.schemasFor(set.map(({ object }) => object));
  const installed = crds.map((crd) => toManifest(crd, { file: '<cluster>', line: 1 }));
  const input = { ...given, bundle, crds: [...installed, ...(given.crds ?? [])] };
  const create = creatorFor(set, world, given);
  const keyOf = (left: Manifest, right: Manifest): string => canonicalJson([left.object, right.object]);

  const ask = async (...[left, right, old, now]: Parameters<Meanings>): Promise<readonly [Meaning, Meaning]> => {
    const sensitive = left.sensitive || right.sensitive;
    const answers = await Promise.all([create({ ...left, sensitive }), create({ ...right, sensitive })]);
    // With one side from the server and one from the model, what admission adds would pass for a difference.
    const local = answers.find(({ status }) => status === 'unasked');
    return [meaningBy(local ?? answers[0], left.object, old), meaningBy(local ?? answers[1], right.object, now)];
  };
  // Comparing is synchronous, so a first pass only finds out which pairs to ask about.
  const questions: Parameters<Meanings>[] = [];
  compareSets({ ...input, meanings: (...pair) => (questions.push(pair), [pair[2], pair[3]]) });
  const answers = new Map(
    await Promise.all(questions.map(async (pair) => [keyOf(pair[0], pair[1]), await ask(...pair)] as const)),
  );
  return diff({ ...input, meanings: (left, right, old, now) => answers.get(keyOf(left, right)) ?? [old, now] });
}
