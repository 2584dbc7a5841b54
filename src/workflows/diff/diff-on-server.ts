import type { ClusterState } from '../../cluster/state.ts';
import type { Normalized } from '../../model/apiserver/normalize.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import { toManifest } from '../../model/object/sensitive.ts';
import type { NormalizedPair } from './compare-pair.ts';
import { compareSets } from './compare-sets.ts';
import { type Diff, type DiffInput, diff } from './diff.ts';
import { creatorFor, normalizeBy } from './normalize-on-server.ts';

/** A diff in which the server normalizes the manifests. Only the pairs that differ as written are sent to it. */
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
    // If only one side came from the server, its admission changes would show as differences. So both use the model.
    const local = answers.find(({ status }) => status === 'unasked');
    return [normalizeBy(local ?? answers[0], left.object, old), normalizeBy(local ?? answers[1], right.object, now)];
  };
  // Comparing is synchronous, so a first pass only finds out which pairs to ask about.
  const questions: Parameters<NormalizedPair>[] = [];
  compareSets({ ...input, normalizePair: (...pair) => (questions.push(pair), [pair[2], pair[3]]) });
  const answers = new Map(
    await Promise.all(questions.map(async (pair) => [keyOf(pair[0], pair[1]), await ask(...pair)] as const)),
  );
  return diff({ ...input, normalizePair: (left, right, old, now) => answers.get(keyOf(left, right)) ?? [old, now] });
}
