// The plugins that complete a Pod from its ServiceAccount, its PriorityClass and its RuntimeClass.
import type { Notice } from '../../../errors/errors.ts';
import type { Path } from '../../../fields/path.ts';
import { identityOf } from '../../../object/identity.ts';
import { containersOf, mapContainers } from '../../../object/pod-spec.ts';
import { SYSTEM_PRIORITIES } from '../../../object/priority-classes.ts';
import { type Json, type JsonMap, at, equal, isEmpty, listAt, mapAt, stringAt, withAt } from '../../../object/value.ts';
import { amountOf } from '../../decode/scalars.ts';
import { MIRROR } from '../../kinds/pod-update.ts';
import type { Holding } from '../../../object/value-index.ts';
import { type AdmissionContext, type Decision, type Plugin, denial, either, findNamed, on } from '../plugin.ts';

const SERVICE_ACCOUNT = { apiVersion: 'v1', kind: 'ServiceAccount' };
const PRIORITY_CLASS = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass' };
const RUNTIME_CLASS = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' };

const withSpec = (pod: JsonMap, more: JsonMap): JsonMap => ({ ...pod, spec: { ...mapAt(pod, 'spec'), ...more } });
const refused = (key: string, message: string): Decision => ({ errors: [denial(['spec', key], message)] });

/** The server ends this name with five random characters. */
export const TOKEN_VOLUME = 'kube-api-access';
const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
const TOKEN_SOURCES = [
  { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
  { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
  { downwardAPI: { items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }] } },
] as readonly Json[];

const isMirror = (pod: JsonMap): boolean => at(pod, 'metadata', 'annotations', MIRROR) !== undefined;

export const serviceAccount: Plugin = {
  name: 'ServiceAccount',
  mutate: on('Pod', 'create', (pod, { admission }) => {
    if (isMirror(pod)) return undefined;
    const { namespace } = identityOf(pod);
    const name = stringAt(pod, 'spec', 'serviceAccountName') || 'default';
    const { found: account, isComplete } = findNamed(admission.lookup, { ...SERVICE_ACCOUNT, namespace }, name);
    // A controller creates `default` in every namespace.
    if (!account && isComplete && name !== 'default')
      return refused(
        'serviceAccountName',
        `names the ServiceAccount ${namespace}/${name}, which does not exist; create it`,
      );

    const imagePullSecrets = at(pod, 'spec', 'imagePullSecrets') ?? at(account, 'imagePullSecrets');
    const named = withSpec(pod, {
      serviceAccountName: name,
      serviceAccount: name,
      ...(imagePullSecrets && { imagePullSecrets }),
    });
    const mounts =
      at(pod, 'spec', 'automountServiceAccountToken') ?? at(account, 'automountServiceAccountToken') ?? true;
    return { object: mounts ? withToken(named) : named };
  }),
  validate: on('Pod', 'create', (pod, context) => (isMirror(pod) ? limitMirror(pod) : limitSecrets(pod, context))),
};

/** A kubelet makes a mirror pod from a file, so the pod may name no ServiceAccount, token or Secret. */
function limitMirror(pod: JsonMap): Decision {
  const isCredential = (source: Json | undefined): boolean =>
    ['secretName', 'secretRef', 'secretKeyRef', 'nodePublishSecretRef'].some((key) => at(source, key)) ||
    listAt(source, 'sources').some((one) => at(one, 'secret') || at(one, 'serviceAccountToken'));
  const pathsIn = (owner: Json | undefined, path: Path, list: string, uses: (item: Json) => unknown): Path[] =>
    listAt(owner, list).flatMap((item, index) => (uses(item) ? [[...path, list, index]] : []));
  const paths = [
    ...(at(pod, 'spec', 'serviceAccountName') ? [['spec', 'serviceAccountName']] : []),
    ...pathsIn(pod['spec'], ['spec'], 'imagePullSecrets', (secret) => at(secret, 'name')),
    ...pathsIn(pod['spec'], ['spec'], 'volumes', (volume) => Object.values(mapAt(volume)).some(isCredential)),
    ...containersOf(pod).flatMap(({ container, path }) => [
      ...pathsIn(container, path, 'env', (variable) => isCredential(at(variable, 'valueFrom'))),
      ...pathsIn(container, path, 'envFrom', isCredential),
    ]),
  ];
  const message = `is not allowed in a mirror pod by the ServiceAccount plugin; remove it, or the annotation ${MIRROR}`;
  return { errors: paths.map((path) => denial(path, message)) };
}

const MOUNTABLE_SECRETS = 'kubernetes.io/enforce-mountable-secrets';

/** With this annotation, a ServiceAccount's pods may use only the Secrets that it lists. */
function limitSecrets(pod: JsonMap, { admission }: AdmissionContext): Decision | undefined {
  const { namespace } = identityOf(pod);
  const name = stringAt(pod, 'spec', 'serviceAccountName');
  const { found: account } = findNamed(admission.lookup, { ...SERVICE_ACCOUNT, namespace }, name);
  if (!/^(?:1|t|T|true|True|TRUE)$/.test(stringAt(account, 'metadata', 'annotations', MOUNTABLE_SECRETS)))
    return undefined;
  const unlisted = (
    owner: Json | undefined,
    path: Path,
    list: string,
    keys: readonly string[],
    allowed = 'secrets',
  ): Notice[] =>
    listAt(owner, list).flatMap((item, index) => {
      const secret = stringAt(item, ...keys);
      if (!secret || listAt(account, allowed).some((one) => at(one, 'name') === secret)) return [];
      const message = `names the Secret ${secret}, which the ServiceAccount ${namespace}/${name} does not list (${MOUNTABLE_SECRETS}); add it to its ${allowed}`;
      return denial([...path, list, index, ...keys], message);
    });
  return {
    errors: [
      ...unlisted(pod['spec'], ['spec'], 'volumes', ['secret', 'secretName']),
      ...containersOf(pod).flatMap(({ container, path }) => [
        ...unlisted(container, path, 'env', ['valueFrom', 'secretKeyRef', 'name']),
        ...unlisted(container, path, 'envFrom', ['secretRef', 'name']),
      ]),
      ...unlisted(pod['spec'], ['spec'], 'imagePullSecrets', ['name'], 'imagePullSecrets'),
    ],
  };
}

function withToken(pod: JsonMap): JsonMap {
  const hasToken = (container: JsonMap): boolean =>
    listAt(container, 'volumeMounts').some((mount) => at(mount, 'mountPath') === TOKEN_PATH);
  if (containersOf(pod).every(({ container }) => hasToken(container))) return pod;
  const volumes = listAt(pod, 'spec', 'volumes');
  const existing = volumes
    .map((one) => stringAt(one, 'name'))
    .find((name) => `${name}-`.startsWith(`${TOKEN_VOLUME}-`));
  const mount = { name: existing ?? TOKEN_VOLUME, readOnly: true, mountPath: TOKEN_PATH };
  const mounted = mapContainers(pod, (container) =>
    hasToken(container) ? container : { ...container, volumeMounts: [...listAt(container, 'volumeMounts'), mount] },
  );
  const volume = { name: TOKEN_VOLUME, projected: { defaultMode: 420, sources: TOKEN_SOURCES } };
  return existing ? mounted : withSpec(mounted, { volumes: [...volumes, volume] });
}

const IS_DEFAULT: Holding = { by: 'globalDefault', valuesOf: (one) => [one['globalDefault'] ?? false], value: true };
const globalDefaults = ({ admission }: AdmissionContext): readonly JsonMap[] =>
  admission.lookup({ ...PRIORITY_CLASS, holding: IS_DEFAULT }).objects;

export const priority: Plugin = {
  name: 'Priority',
  mutate: either(on('Pod', 'create', withPriority), on('Pod', 'update', keepPriority)),
  validate: on('PriorityClass.scheduling.k8s.io', 'both', (object, context) => {
    if (object['globalDefault'] !== true) return undefined;
    const names = globalDefaults(context).map((one) => identityOf(one).name);
    if (!names.length || names.includes(identityOf(object).name)) return undefined;
    const message = `cannot be true, since the PriorityClass ${names[0]} is the default already; unset it there first`;
    return { errors: [denial(['globalDefault'], message)] };
  }),
};

function withPriority(pod: JsonMap, context: AdmissionContext): Decision | undefined {
  const name = stringAt(pod, 'spec', 'priorityClassName');
  const { found: named, isComplete } = findNamed(context.admission.lookup, PRIORITY_CLASS, name);
  const system = SYSTEM_PRIORITIES.get(name);
  const found = name
    ? (named ?? (system ? { metadata: { name }, value: system } : undefined))
    : globalDefaults(context).toSorted((left, right) => Number(left['value']) - Number(right['value']))[0];
  if (name && !found)
    return isComplete
      ? refused('priorityClassName', `names the PriorityClass ${name}, which does not exist; create it`)
      : undefined;

  const filled: JsonMap = {
    priority: at(found, 'value') ?? 0,
    preemptionPolicy: at(found, 'preemptionPolicy') ?? 'PreemptLowerPriority',
  };
  const clash = Object.keys(filled).find((key) => (at(pod, 'spec', key) ?? filled[key]) !== filled[key]);
  if (clash && !found && !isComplete) return undefined;
  if (clash) return refused(clash, "must be left out, since the Priority plugin takes it from the pod's PriorityClass");
  return { object: withSpec(pod, { ...filled, ...(found && { priorityClassName: identityOf(found).name }) }) };
}

function keepPriority(pod: JsonMap, { live }: AdmissionContext): Decision {
  const keep = (object: JsonMap, key: string): JsonMap =>
    withAt(object, ['spec', key], at(pod, 'spec', key) ?? at(live, 'spec', key));
  return { object: ['priority', 'preemptionPolicy'].reduce(keep, pod) };
}

export const defaultTolerationSeconds: Plugin = {
  name: 'DefaultTolerationSeconds',
  mutate: on('Pod', 'both', (pod) => {
    const tolerations = listAt(pod, 'spec', 'tolerations');
    const isTolerated = (taint: string): boolean =>
      tolerations.some(
        (one) => [taint, ''].includes(stringAt(one, 'key')) && ['NoExecute', ''].includes(stringAt(one, 'effect')),
      );
    const added = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable']
      .filter((taint) => !isTolerated(taint))
      .map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 }));
    return added.length ? { object: withSpec(pod, { tolerations: [...tolerations, ...added] }) } : undefined;
  }),
};

export const runtimeClass: Plugin = {
  name: 'RuntimeClass',
  mutate: on('Pod', 'create', (pod, { admission }) => {
    const name = stringAt(pod, 'spec', 'runtimeClassName');
    const stated = mapAt(pod, 'spec', 'overhead');
    const { found, isComplete } = name ? findNamed(admission.lookup, RUNTIME_CLASS, name) : { isComplete: true };
    if (name && !found)
      return isComplete
        ? refused('runtimeClassName', `names the RuntimeClass ${name}, which does not exist; create it`)
        : undefined;

    const overhead = mapAt(found, 'overhead', 'podFixed');
    const isOwn = Object.keys({ ...stated, ...overhead }).some(
      (key) => amountOf(at(stated, key)) !== amountOf(at(overhead, key)),
    );
    if (!isEmpty(stated) && isOwn)
      return refused('overhead', "must be left out, since only the pod's RuntimeClass sets it");
    return found && withScheduling(isEmpty(overhead) ? pod : withSpec(pod, { overhead }), found);
  }),
};

function withScheduling(pod: JsonMap, found: JsonMap): Decision {
  if (!found['scheduling']) return { object: pod };
  const [own, required] = [mapAt(pod, 'spec', 'nodeSelector'), mapAt(found, 'scheduling', 'nodeSelector')];
  const clash = Object.keys(required).find((key) => (at(own, key) ?? required[key]) !== required[key]);
  if (clash)
    return refused(
      'nodeSelector',
      `has another ${clash} than the RuntimeClass ${identityOf(found).name}; leave that key out`,
    );
  const all = [...listAt(pod, 'spec', 'tolerations'), ...listAt(found, 'scheduling', 'tolerations')];
  const tolerations = all.filter(
    (one, index) => !all.some((other, place) => (equal(one, other) ? place < index : covers(other, one))),
  );
  return { object: withSpec(pod, { nodeSelector: { ...own, ...required }, tolerations }) };
}

/** Whether one toleration tolerates all that another does. */
function covers(wide: Json, narrow: Json): boolean {
  const [key, effect] = [stringAt(wide, 'key'), stringAt(wide, 'effect')];
  const isAnyValue = at(wide, 'operator') === 'Exists';
  const seconds = (one: Json): number => Number(at(one, 'tolerationSeconds') ?? Infinity);
  return (
    (key === stringAt(narrow, 'key') || (!key && isAnyValue)) &&
    (!effect || effect === at(narrow, 'effect')) &&
    (effect !== 'NoExecute' || seconds(wide) >= seconds(narrow)) &&
    (isAnyValue || (at(narrow, 'operator') === 'Equal' && at(wide, 'value') === at(narrow, 'value')))
  );
}
