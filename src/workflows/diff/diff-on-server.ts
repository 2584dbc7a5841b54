import type { ClusterState } from '../../cluster/state.ts';
import type { Normalized } from '../../model/apiserver/normalize.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import { toManifest } from '../../model/object/sensitive.ts';
import type { NormalizedPair } from './compare-pair.ts';
import { compareSets } from './compare-sets.ts';
import { type Diff, type DiffInput, diff } from './diff.ts';
import { creatorFor, normalizeBy } from './normalize-on-server.ts';

/** A diff in which the cluster says what each manifest means. Only the pairs that are not written alike are sent. */
export async function diffOnServer(given: DiffInput, clusterState: ClusterState): Promise<Diff> {
  const set = [...given.left, ...given.right];
  const { bundle, crds } = await clusterState.schemasFor(set.map(({ object }) => object));
  const installed = crds.map((crd) => toManifest(crd, { file: '<cluster>', line: 1 }));
  const input = { ...given, bundle, crds: [...installed, ...(given.crds ?? [])] };
  const create = creatorFor(set, clusterState, given);
  const keyOf = (left: Manifest, right: Manifest): string => canonicalJson([left.object, right.object]);

  const ask = async (
    ...[left, right, old, now]: Parameters<NormalizedPair>
  ): Promise<readonly [Normalized, Normalized]> => {
    const sensitive = left.sensitive || right.sensitive;
    const answers = await Promise.all([create({ ...left, sensitive }), create({ ...right, sensitive })]);
    // With one side from the server and one from the model, what admission adds would pass for a difference.
    const local = answers.find(({ status }) => status === 'unasked');
    return [normalizeBy(local ?? answers[0], left.object, old), normalizeBy(local ?? answers[1], right.object, now)];
  };
  // Comparing is synchronous, so a first pass only finds out which pairs to ask about.
  const questions: Parameters<NormalizedPair>[] = [];
  compareSets({ ...input, meanings: (...pair) => (questions.push(pair), [pair[2], pair[3]]) });
  const answers = new Map(
    await Promise.all(questions.map(async (pair) => [keyOf(pair[0], pair[1]), await ask(...pair)] as const)),
  );
  return diff({ ...input, meanings: (left, right, old, now) => answers.get(keyOf(left, right)) ?? [old, now] });
}
