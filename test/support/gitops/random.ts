// Random histories of one object: an adoption or a first sync, then edits and syncs by turns.
import fc from 'fast-check';
import { deployment } from '../arbitrary.ts';
import type { Step } from './plan.ts';

const few = (...values): fc.Arbitrary<any> => fc.constantFrom(...values);
const rarely = (...values) => fc.oneof({ arbitrary: few(undefined), weight: 5 }, few(...values));
const maybe = (shape) => fc.record(shape, { requiredKeys: [], noNullPrototype: true });
const kindOf = (apiVersion: string, kind: string, shape) =>
  fc.record({ apiVersion: few(apiVersion), kind: few(kind), ...shape }, { noNullPrototype: true });
const some = (...values) => fc.subarray(values, { minLength: 1 });
const data = (...values) => maybe({ a: few(...values), b: few(...values), c: few(...values) });
const RBAC = 'rbac.authorization.k8s.io';
const K = 'kustomize.toolkit.fluxcd.io/';

// A finalizer that nobody removes would hold up a forced delete for ever. Most duplicates go, or little would be stored.
const workload = fc
  .tuple(deployment, rarely('b'), rarely({ replica: 3 }, { paused: false }, { replicas: -1 }), rarely(true))
  .map(([drawn, app = 'a', more, duplicates]) => {
    const { metadata, spec, ...type } = structuredClone(drawn) as any;
    for (const container of duplicates ? [] : spec.template.spec.containers) {
      container.env &&= [...new Map(container.env.map((one) => [one.name, one])).values()];
      container.ports &&= [...new Map(container.ports.map((one) => [one.containerPort, one])).values()];
    }
    // The Flux CLI, unlike the controller, turns a null label into the text "null".
    const labels = metadata.labels && { ...metadata.labels, x: metadata.labels.x ?? undefined };
    const template = { ...spec.template, metadata: { labels: { app } } };
    return {
      ...type,
      metadata: { labels },
      spec: { ...spec, selector: { matchLabels: { app } }, template, ...more },
    };
  });
const port = (name: string, number: number) =>
  maybe({ targetPort: few(8080, 'web'), protocol: few('TCP', 'UDP') }).map((more) => ({ name, port: number, ...more }));
const rule = fc.record({
  apiGroups: few([''], ['*']),
  resources: some('pods', 'pods/log', '*/log'),
  verbs: some('get', 'list', '*'),
  resourceNames: rarely(['x'], ['x', 'y']),
});
const KINDS = [
  ...Array.from({ length: 5 }, () => workload),
  kindOf('v1', 'ConfigMap', { data: data('1', '2'), immutable: rarely(true) }),
  kindOf('v1', 'Secret', {
    data: data('MQ==', 'Mg=='),
    stringData: data('one', 'three'),
    type: rarely('example.com/other'),
  }),
  kindOf('v1', 'Service', {
    spec: fc.record({
      selector: data('1', '2'),
      ports: fc.tuple(port('a', 80), port('b', 443), few(0, 1)).map(([a, b, from]) => [a, b].slice(from)),
      sessionAffinity: rarely('ClientIP'),
    }),
  }),
  kindOf('kubectl.example.com/v1', 'Widget', {
    spec: maybe({ size: few(1, 2), colour: few('red', 'blue'), tags: some('x', 'y'), unknown: rarely(1) }),
  }),
  kindOf(`${RBAC}/v1`, 'Role', { rules: fc.array(rule, { minLength: 1, maxLength: 2 }) }),
  kindOf(`${RBAC}/v1`, 'RoleBinding', {
    roleRef: fc.record({ apiGroup: few(RBAC, RBAC, undefined), kind: few('Role'), name: few('a', 'a', 'b') }),
    subjects: some({ kind: 'User', name: 'ann' }, { kind: 'Group', apiGroup: RBAC, name: 'ops' }),
  }),
];

const MERGE = 'application/merge-patch+json';
const editBy = (manager: string, type?: string, body?: unknown): Step => ({
  request: { query: `?fieldManager=${manager}${type ? '' : '&force=true'}`, type, body },
});
const EDITS: Step[] = [
  ...['kubectl-patch', 'kubectl-edit', 'operator'].map((manager) => editBy(manager, MERGE)),
  ...['kubectl', 'other'].map((manager) => editBy(manager)),
  editBy('kubectl-annotate', MERGE, { metadata: { annotations: { note: 'by hand' } } }),
  editBy('kubectl-patch', MERGE, { metadata: { managedFields: [{}] } }),
  { request: { query: '/scale?fieldManager=kube-controller-manager', type: MERGE, body: { spec: { replicas: 5 } } } },
  { kubectl: ['apply', '--validate=warn'] },
];
const ADOPTED: Step[] = [['apply'], ['create'], ['apply', '--server-side']].map((args) => ({
  kubectl: [...args, '--validate=warn'],
}));

const SSA = 'ServerSideApply=true';
const RESPECT = 'RespectIgnoreDifferences=true';
const IGNORED = ['/spec/replicas', '/spec/size', '/data/a'];
const SYNCS = {
  argocd: {
    step: few(
      [RESPECT],
      [SSA, RESPECT],
      [],
      [],
      [],
      [SSA],
      [SSA],
      [SSA],
      [SSA, 'ClientSideApplyMigration=false'],
      ['Force=true'],
      ['Replace=true'],
      ['Replace=true', 'Force=true'],
    ).map((argocd) => ({
      argocd,
      ignore: { rule: { group: '*', kind: '*', jsonPointers: IGNORED }, covers: IGNORED },
    })),
    annotations: rarely(
      ...[SSA, 'ServerSideApply=false', 'Replace=true', 'Force=true'].map((option) => ({
        'argocd.argoproj.io/sync-options': option,
      })),
    ),
  },
  flux: {
    step: few(
      {},
      {},
      { force: true },
      { commonMetadata: { labels: { x: 'common' } } },
      { ignore: [{ paths: IGNORED }] },
    ).map((flux) => ({ flux })),
    annotations: rarely(
      { [`${K}ssa`]: 'Merge' },
      { [`${K}ssa`]: 'IfNotPresent' },
      { [`${K}force`]: 'enabled' },
      { [`${K}reconcile`]: 'disabled' },
    ),
  },
};

export function randomHistories(
  controller: keyof typeof SYNCS,
  namespace: string,
  numRuns: number,
  seed: number,
): Step[][] {
  const { step, annotations } = SYNCS[controller];
  const history = few(...KINDS).chain((kind) => {
    const turn = (what, notes = few(undefined)) => fc.record({ what, object: kind, notes });
    const [sync, edit] = [turn(step, annotations), turn(few(...EDITS))];
    return fc.tuple(fc.oneof(sync, turn(few(...ADOPTED))), edit, sync, edit, sync);
  });
  return fc.sample(history, { seed, numRuns }).map((turns, index) =>
    turns.map(({ what, object, notes }: any) => {
      const metadata = { ...object.metadata, annotations: notes, name: `random-${index}`, namespace };
      return JSON.parse(JSON.stringify({ ...what, object: { ...object, metadata } }));
    }),
  );
}
