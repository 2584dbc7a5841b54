// The plugins for claims, volumes, Ingresses and Nodes.
import { CLASS_ANNOTATION, STORAGE_REQUEST } from '../../../object/claim.ts';
import { identityOf } from '../../../object/identity.ts';
import { type JsonMap, at, listAt, stringAt, withAt } from '../../../object/value.ts';
import { compareText } from '../../../text/text-order.ts';
import { amountOf } from '../../decode/scalars.ts';
import { type Decision, type Hook, type Plugin, denial, either, findNamed, on } from '../plugin.ts';

const STORAGE_CLASS = { apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass' };
const INGRESS_CLASS = { apiVersion: 'networking.k8s.io/v1', kind: 'IngressClass' };

const annotation = (object: JsonMap | undefined, key: string): string | undefined =>
  at(object, 'metadata', 'annotations', key) as string | undefined;

/** A claim's class, which an old annotation may give. Undefined if it states none, and empty if it asks for none. */
export function storageClassOf(claim: JsonMap | undefined): string | undefined {
  const stated = at(claim, 'spec', 'storageClassName') as string | undefined;
  return (at(claim, ...CLASS_ANNOTATION) as string | undefined) ?? stated;
}

/** Sets a field to the newest of the classes that are marked as the default. One that is only planned is the newest. */
function withDefault(object: JsonMap, key: string, classes: readonly JsonMap[], marks: readonly string[]): Decision {
  const age = (one: JsonMap): string => stringAt(one, 'metadata', 'creationTimestamp') || '9999';
  const [newest] = classes
    .filter((one) => marks.some((mark) => annotation(one, mark) === 'true'))
    .sort((a, b) => compareText(age(b), age(a)) || compareText(identityOf(a).name, identityOf(b).name));
  return { object: newest && withAt(object, ['spec', key], identityOf(newest).name) };
}

export const defaultStorageClass: Plugin = {
  name: 'DefaultStorageClass',
  mutate: on('PersistentVolumeClaim', 'create', (claim, { admission }) => {
    if (storageClassOf(claim) !== undefined) return undefined;
    const marks = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];
    return withDefault(claim, 'storageClassName', admission.lookup(STORAGE_CLASS).objects, marks);
  }),
};

export const defaultIngressClass: Plugin = {
  name: 'DefaultIngressClass',
  mutate: on('Ingress.networking.k8s.io', 'create', (ingress, { admission }) => {
    const stated = at(ingress, 'spec', 'ingressClassName') ?? annotation(ingress, 'kubernetes.io/ingress.class');
    if (stated !== undefined) return undefined;
    const marks = ['ingressclass.kubernetes.io/is-default-class'];
    return withDefault(ingress, 'ingressClassName', admission.lookup(INGRESS_CLASS).objects, marks);
  }),
};

function protecting(kind: string, finalizer: string): Hook {
  return on(kind, 'create', (object) => {
    const finalizers = listAt(object, 'metadata', 'finalizers');
    if (finalizers.includes(finalizer)) return undefined;
    return { object: withAt(object, ['metadata', 'finalizers'], [...finalizers, finalizer]) };
  });
}

export const storageObjectInUseProtection: Plugin = {
  name: 'StorageObjectInUseProtection',
  mutate: either(
    protecting('PersistentVolumeClaim', 'kubernetes.io/pvc-protection'),
    protecting('PersistentVolume', 'kubernetes.io/pv-protection'),
    protecting('VolumeAttributesClass.storage.k8s.io', 'kubernetes.io/vac-protection'),
  ),
};

export const persistentVolumeClaimResize: Plugin = {
  name: 'PersistentVolumeClaimResize',
  validate: on('PersistentVolumeClaim', 'update', (claim, { live, admission }) => {
    if ((amountOf(at(claim, ...STORAGE_REQUEST)) ?? 0n) <= (amountOf(at(live, ...STORAGE_REQUEST)) ?? 0n))
      return undefined;
    const refused = (why: string): Decision => ({ errors: [denial(STORAGE_REQUEST, `cannot grow, since ${why}`)] });
    const name = storageClassOf(claim);
    if (!name || name !== storageClassOf(live)) return refused('the claim has no StorageClass; create a larger claim');
    const { found, isComplete } = findNamed(admission.lookup, STORAGE_CLASS, name);
    if (!found)
      return isComplete ? refused(`the StorageClass ${name} does not exist; create a larger claim`) : undefined;
    if (found['allowVolumeExpansion'] === true) return undefined;
    return refused(
      `the StorageClass ${name} does not allow it; set allowVolumeExpansion there, or create a larger claim`,
    );
  }),
};

export const taintNodesByCondition: Plugin = {
  name: 'TaintNodesByCondition',
  mutate: on('Node', 'create', (node) => {
    const taint = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };
    const taints = listAt(node, 'spec', 'taints');
    if (taints.some((one) => at(one, 'key') === taint.key && at(one, 'effect') === taint.effect)) return undefined;
    return { object: withAt(node, ['spec', 'taints'], [...taints, taint]) };
  }),
};
