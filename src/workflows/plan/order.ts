// What the order of an apply means for objects that need a Namespace or a CRD of the same apply.
import type { Applier } from '../../appliers/flow.ts';
import type { Found } from '../../cluster/live-state.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Identity, groupKind, identityOf } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { definedKind, isCrd, servedVersions } from '../../model/schema/crd.ts';
import type { Planned } from './planned.ts';
import { isRefused } from './result.ts';

/** The CRDs of the apply, by the kind that each defines. */
export type InputCrds = ReadonlyMap<string, { readonly name: string; readonly live: Found }>;

export function inputCrds(objects: readonly JsonMap[], found: readonly Found[]): InputCrds {
  return new Map(
    objects.flatMap((object, index) =>
      isCrd(object) ? [[definedKind(object), { name: identityOf(object).name, live: found[index] as Found }]] : [],
    ),
  );
}

/** The name of the CRD that the apply has to write before the cluster serves this kind and version, if there is one. */
export function awaitedCrd(identity: Identity, crds: InputCrds): string | undefined {
  const crd = crds.size ? crds.get(groupKind(identity)) : undefined;
  if (!crd || crd.live.status === 'unknown') return undefined;
  const isServed = crd.live.status === 'found' && servedVersions(crd.live.object).includes(identity.apiVersion);
  return isServed ? undefined : crd.name;
}

/** Why the client cannot send a custom resource whose CRD is new. `written` is the CRD's plan, if that comes first. */
export function whyCrdIsTooLate(name: string, written: Planned | undefined, client: Applier): Notice | undefined {
  if (written && isRefused(written.object))
    return { code: 'NOT_SERVED', message: `its CRD ${name} is refused, so the cluster does not serve its kind` };
  if (written && !client.discoversOnce) return undefined;
  const message = client.discoversOnce
    ? `its kind comes with the CRD ${name} of this same apply, and kubectl looks up every kind before it writes anything`
    : `its CRD ${name} comes later in the input`;
  return { code: 'CRD_NOT_INSTALLED', message };
}

/**
 * Warns about each object that comes before its Namespace or CRD. With saved objects that is no error, since the
 * cluster may have those although the file does not. `inOrder` is in the order of the writes.
 */
export function orderWarnings(inOrder: readonly Planned[], crds: InputCrds, client: Applier): Map<Planned, Notice> {
  const existing = inOrder.filter(({ attempt }) => attempt.live).map(({ object }) => object);
  const [namespaces, kinds] = [new Set(existing.map((one) => one.namespace)), new Set(existing.map(groupKind))];
  const created = (kind: string): Map<string, number> =>
    new Map(
      inOrder.flatMap(({ object }, index) =>
        object.action === 'create' && object.kind === kind ? [[object.name, index]] : [],
      ),
    );
  const [newNamespaces, newCrds] = [created('Namespace'), created('CustomResourceDefinition')];
  const warnings = new Map<Planned, Notice>();
  inOrder.forEach((one, index) => {
    const { object } = one;
    if (object.action !== 'create') return;
    const crd = kinds.has(groupKind(object)) ? undefined : awaitedCrd(object, crds);
    const position = newCrds.get(crd ?? '') ?? -1;
    const late = crd && whyCrdIsTooLate(crd, position < index ? (inOrder[position] ?? one) : undefined, client);
    if (late) {
      const message = `fails unless the cluster has its CRD already: ${late.message}; apply the CRD first`;
      warnings.set(one, { code: 'CRD_NOT_INSTALLED', message });
    } else if (!namespaces.has(object.namespace) && index < (newNamespaces.get(object.namespace) ?? 0)) {
      const message = `fails unless the cluster has the namespace ${object.namespace} already, since that comes later in the input; put the Namespace first`;
      warnings.set(one, { code: 'NAMESPACE_COMES_LATER', message });
    }
  });
  return warnings;
}
