import type { Found } from '../../cluster/live-state.ts';
import type { World } from '../../cluster/world.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Identity, groupKind, namespaceNamed } from '../../model/object/identity.ts';
import { at } from '../../model/object/value.ts';
import { definedKind, isCrd } from '../../model/schema/crd.ts';
import type { Planned } from './planned.ts';
import type { PlannedObject } from './result.ts';

/** What stands between an object and the server, besides the object itself. */
export interface Prerequisite {
  /** What the same apply must store before the server can be asked about it. */
  readonly awaits?: string;
  readonly refusal?: Notice;
}

export type Judge = (identity: Identity, isNew: boolean) => Prerequisite;

const COMES_LATER: Notice = {
  code: 'NAMESPACE_COMES_LATER',
  message:
    'its namespace comes later in the input, so a client that applies in order, as kubectl does, fails on it once',
};

/** The kinds of the objects that others may need to be stored first. */
export const PREREQUISITE_KINDS: ReadonlySet<string> = new Set([
  'Namespace',
  'CustomResourceDefinition.apiextensions.k8s.io',
]);

/** The live Namespaces of these objects, by name. Saved objects tell nothing of the namespaces that they lack. */
export async function readNamespaces(world: World, objects: readonly Identity[]): Promise<Map<string, Found>> {
  const names = [...new Set(objects.map(({ namespace }) => namespace))].filter(Boolean);
  const found = await world.live.read(names.map(namespaceNamed));
  const answers = names.map((name, index) => [name, found[index] as Found] as const);
  return new Map(answers.filter(([, { status }]) => world.origin !== 'objects' || status === 'found'));
}

/** Judges objects by the live namespaces, and by the Namespaces and CRDs of the same apply, as `planned`. */
export function prerequisites(planned: readonly PlannedObject[], namespaces: ReadonlyMap<string, Found>): Judge {
  // A Namespace that the input has twice exists if either of the two creates it.
  const stated = planned.filter(({ kind }) => kind === 'Namespace');
  const brought = new Map(
    [...stated, ...stated.filter(({ action }) => action === 'create')].map((one) => [one.name, one.action]),
  );
  const redefined = planned.filter(
    ({ action, changes }) => action === 'create' || changes.some(({ path }) => path[0] === 'spec'),
  );
  const kinds = new Set(redefined.flatMap(({ result }) => (result && isCrd(result) ? definedKind(result) : [])));
  return (identity, isNew) => {
    const { namespace } = identity;
    const live = namespaces.get(namespace);
    const action = brought.get(namespace);
    if (isNew && live?.status === 'absent' && action !== 'create' && action !== 'unknown') {
      const why = action ? 'the one in the manifests is refused' : 'the manifests do not create it';
      return { refusal: { code: 'NO_NAMESPACE', message: `the namespace ${namespace} does not exist, and ${why}` } };
    }
    if (isNew && live?.status === 'found' && at(live.object, 'metadata', 'deletionTimestamp')) {
      const message = `the namespace ${namespace} is being deleted, so nothing can be created in it`;
      return { refusal: { code: 'NAMESPACE_TERMINATING', message } };
    }
    if (isNew && action && live?.status !== 'found') return { awaits: 'a namespace' };
    return kinds.size && kinds.has(groupKind(identity)) ? { awaits: 'a CRD' } : {};
  };
}

/** Notes each new object that comes before the Namespace that it needs. */
export function withOrderCaveats(planned: readonly Planned[]): Planned[] {
  const isNew = ({ object }: Planned): boolean => object.action === 'create';
  const created = new Map(
    planned.flatMap((one, index) => (isNew(one) && one.object.kind === 'Namespace' ? [[one.object.name, index]] : [])),
  );
  return planned.map((one, index) =>
    isNew(one) && index < (created.get(one.object.namespace) ?? 0)
      ? { ...one, object: { ...one.object, caveats: [...one.object.caveats, COMES_LATER] } }
      : one,
  );
}
