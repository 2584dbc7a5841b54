import { type Created, createOnServer, unasked } from '../../cluster/dry-run/create.ts';
import { withoutServerAssigned } from '../../cluster/dry-run/server-assigned.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Normalized, withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Manifest, groupKind, identityOf } from '../../model/object/identity.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import { toManifest } from '../../model/object/sensitive.ts';
import { type JsonMap, at, omit, withAt } from '../../model/object/value.ts';
import { definedKind, isCrd } from '../../model/schema/crd.ts';
import { maskNoticeAbout, maskNoticeAlways } from '../redact/notice.ts';
import type { RedactOptions } from '../redact/redacted.ts';
import { credentialsIn } from '../redact/report.ts';
import type { NormalizedPair } from './compare-pair.ts';
import { compareSets } from './compare-sets.ts';
import { type Diff, type DiffInput, diff } from './diff.ts';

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

/** A dry-run create of one manifest, which already has its namespace. */
type Creator = (manifest: Manifest) => Promise<Created>;

/**
 * Returns a function that sends dry-run creates for the objects of a set, except those whose CRD is in the set. The
 * server's messages about a Secret are masked. A command that has no `--show-secrets` passes no options.
 */
export function creatorFor(set: readonly Manifest[], clusterState: ClusterState, options?: RedactOptions): Creator {
  const brought = new Set(set.flatMap(({ object }) => (isCrd(object) ? definedKind(object) : [])));
  let [asked, answered] = [0, 0];
  return async ({ object, sensitive }) => {
    if (!clusterState.dryRuns) return unasked('there is no cluster');
    if (brought.has(groupKind(identityOf(object)))) return unasked('a dry run cannot see the CRD in the input');
    asked++;
    const created = await createOnServer(withoutBookkeeping(object), clusterState, clusterState.dryRuns);
    answered++;
    clusterState.onProgress?.('Asking the server', answered, asked);
    const { kind } = identityOf(object);
    const maskOne = (notice: Notice): Notice =>
      sensitive && !options
        ? maskNoticeAlways(notice)
        : maskNoticeAbout({ kind, sensitive }, notice, () => credentialsIn(object, [], kind));
    const mask = (notices: readonly Notice[]): readonly Notice[] =>
      options?.showSecrets ? notices : notices.map(maskOne);
    if (created.status === 'refused') return { ...created, errors: mask(created.errors) };
    return created.status === 'accepted' ? { ...created, caveats: mask(created.caveats) } : created;
  };
}

/** A manifest as the server normalized it. The model supplies the unknown fields, and all of it if no dry run was sent. */
export function normalizeBy(created: Created, sent: JsonMap, modelled: Normalized): Normalized {
  if (created.status === 'unasked') return { ...modelled, caveats: [...modelled.caveats, created.caveat] };
  if (created.status === 'refused') return { ...modelled, errors: created.errors, caveats: [] };
  const stored = withoutBookkeeping(withoutServerAssigned(created.object, sent, undefined));
  const named = withAt(stored, ['metadata', 'name'], at(sent, 'metadata', 'name'));
  const object = 'status' in modelled.object ? named : omit(named, 'status');
  return { object, errors: [], dropped: modelled.dropped, caveats: created.caveats };
}
