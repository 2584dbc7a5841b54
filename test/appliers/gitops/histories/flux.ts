import {
  A,
  AB,
  CONTAINER,
  K,
  LAST_APPLIED,
  addX,
  applyAs,
  autoscale,
  autoscaler,
  deployment,
  flux,
  frozen,
  kubectl,
  marked,
  patch,
  role,
  row,
  scale,
  secret,
  service,
} from './parts.ts';

const TWO = deployment({ replicas: 2 });
const SLOWER = deployment({ replicas: 2, minReadySeconds: 3 });
const ignore = (path: string, target?: object) => ({ ignore: [{ paths: [path], target }] });
const REPLICAS = ignore('/spec/replicas');
const OWN = '.metadata.managedFields[manager="kustomize-controller"].fieldsV1';

export const FLUX = [
  row(
    'Flux adds its labels and commonMetadata at the top only',
    [flux(deployment(), { commonMetadata: { labels: { team: 'a' }, annotations: { note: 'b' } } })],
    'create',
    {
      values: {
        '.metadata.labels': { [`${K}name`]: 'shop', [`${K}namespace`]: 'default', team: 'a' },
        '.spec.template.metadata.labels': { app: 'a' },
      },
      managers: ['kustomize-controller/Apply'],
    },
  ),
  row(
    'Flux sends a Go round trip',
    [flux(deployment({ paused: false }, { ports: [{ containerPort: 80 }], resources: { limits: { cpu: 0.5 } } }))],
    'create',
    {
      values: {
        '.metadata.managedFields[0].fieldsV1["f:spec"]["f:strategy"]': {},
        '.metadata.managedFields[0].fieldsV1["f:spec"]["f:paused"]': undefined,
      },
    },
  ),
  row(
    'Flux claims the target port that a Service leaves out',
    [flux(service({ port: 80 })), flux(service({ port: 81 }))],
    'update',
    {
      values: { '.spec.ports[0].targetPort': 81 },
    },
  ),
  row(
    'Flux sends stringData as data, so a dropped key goes',
    [flux(secret({ a: 'one', b: 'two' })), flux(secret({ a: 'one' }))],
    'update',
    {
      values: { '.data.b': undefined },
    },
  ),
  row(
    'a role makes no round trip, so its unknown field is refused',
    [flux({ ...role(['get']), rule: [] })],
    'invalid',
    { errors: ['UNKNOWN_FIELD'] },
  ),
  row(
    'after a wrong type the object is sent as written',
    [flux(deployment()), flux(deployment({ replicas: 'two' }), { force: true })],
    'invalid',
    {
      errors: ['WRONG_TYPE'],
    },
  ),
  row("Flux takes over kubectl's client-side fields and annotation", [kubectl(AB, 'apply'), flux(A)], 'update', {
    values: { '.data.b': undefined, [LAST_APPLIED]: undefined },
    managers: ['kustomize-controller/Apply'],
  }),
  row("Flux takes over kubectl's server-side fields", [kubectl(AB, 'apply', '--server-side'), flux(A)], 'update', {
    warnings: ['EDIT_LOST'],
    values: { '.data.b': undefined },
  }),
  row(
    'the cleanup of an autoscaler takes its metrics',
    [kubectl(autoscaler(3), 'apply'), flux(autoscaler(4))],
    'update',
  ),
  row('Flux deletes what a later kubectl apply added', [flux(A), kubectl(AB, 'apply'), flux(A)], 'update', {
    values: { '.data.b': undefined },
    warnings: ['EDIT_LOST'],
  }),
  row(
    'Flux removes its obsolete marks',
    [
      flux(A),
      patch(
        {
          metadata: {
            labels: { 'fluxcd.io/sync-gc-mark': 'x' },
            annotations: { [`${K}checksum`]: 'y', 'fluxcd.io/sync-checksum': 'z' },
          },
        },
        '--field-manager=flux',
      ),
      flux(A),
    ],
    'update',
    {
      values: { '.metadata.annotations': undefined },
    },
  ),
  row(
    'a change of ownership alone is not applied',
    [flux(A), patch({ data: { b: '2' } }, '--field-manager=other'), flux(AB)],
    'unchanged',
    {
      values: { [`${OWN}["f:data"]`]: { 'f:a': {} } },
    },
  ),
  row(
    'a new finalizer alone is not applied',
    [flux(A), flux({ ...A, metadata: { finalizers: ['example.com/a'] } })],
    'unchanged',
  ),
  row(
    'ssa: Merge keeps a hand edit',
    [flux(marked(`${K}ssa`, 'merge', A)), addX, flux(marked(`${K}ssa`, 'merge', AB))],
    'update',
    { values: { '.data.x': '9' } },
  ),
  row('ssa: IfNotPresent skips what exists', [flux(A), flux(marked(`${K}ssa`, 'IfNotPresent', AB))], 'unchanged'),
  row('ssa: Ignore skips even the create', [flux(marked(`${K}ssa`, 'Ignore', A, 'labels'))], 'unchanged'),
  row(
    'reconcile: disabled counts on the live object',
    [flux(A), patch({ metadata: { annotations: { [`${K}reconcile`]: 'disabled' } } }), flux(AB)],
    'unchanged',
  ),
  row('Flux refuses an immutable change without force', [flux(frozen('1')), flux(frozen('2'))], 'invalid', {
    errors: ['IMMUTABLE_FIELD'],
  }),
  row('force: enabled recreates', [flux(frozen('1')), flux(marked(`${K}force`, 'Enabled', frozen('2')))], 'update', {
    warnings: ['RECREATED'],
  }),
  row(
    'spec.force with a bad manifest leaves the object deleted',
    [flux(deployment()), flux(deployment({ replicas: -1 }), { force: true })],
    'invalid',
    {
      warnings: ['LEFT_DELETED'],
      errors: ['INVALID_VALUE'],
    },
  ),
  row(
    'Flux resets the replicas of a Deployment from kubectl create',
    [kubectl(deployment({ replicas: 3 }), 'create'), flux(deployment())],
    'update',
    {
      values: { '.spec.replicas': 1 },
      warnings: ['EDIT_LOST'],
    },
  ),
  row(
    'without managedFields, the first run keeps unlisted fields',
    [kubectl(AB, 'create'), patch({ metadata: { managedFields: [{}] } }), flux(A)],
    'update',
    {
      values: { '.data.b': '2' },
    },
  ),
  row(
    'without managedFields, the second run deletes them',
    [kubectl(AB, 'create'), patch({ metadata: { managedFields: [{}] } }), flux(A), flux(A)],
    'update',
    {
      values: { '.data.b': undefined },
    },
  ),

  row(
    'a cluster role makes no round trip either',
    [flux({ ...role(['get'], {}, 'ClusterRole'), rule: [] })],
    'invalid',
    { errors: ['UNKNOWN_FIELD'] },
  ),
  row('Flux sends no status', [flux({ ...TWO, status: { replicas: 2 } })], 'create', {
    values: { [`${OWN}["f:status"]`]: undefined },
  }),
  row(
    'one label that is not a string loses them all',
    [
      flux({ ...A, metadata: { labels: { team: 'a' } } }),
      flux({ ...A, metadata: { labels: { team: 'a', version: 2 } } }),
    ],
    'update',
    {
      values: { '.metadata.labels': { [`${K}name`]: 'shop', [`${K}namespace`]: 'default' } },
      caveats: ['LABELS_DROPPED'],
    },
  ),
  row(
    'Flux takes over its own updates',
    [flux(A), patch({ data: { x: '9' } }, '--field-manager=kustomize-controller'), flux(A)],
    'update',
    {
      values: { '.data.x': undefined },
      managers: ['kustomize-controller/Apply'],
    },
  ),
  row(
    'the flag --override-manager adds a prefix',
    [flux(A), applyAs('ops-tool', AB), { ...flux(A), overrideManager: 'ops' }],
    'update',
    {
      values: { '.data.b': undefined },
      warnings: ['EDIT_LOST'],
    },
  ),
  row(
    "the cleanup leaves kubectl's entry for a subresource",
    [flux(deployment()), scale, flux(deployment({ minReadySeconds: 3 }))],
    'update',
    {
      values: { '.spec.replicas': 5 },
    },
  ),
  row(
    'ssa: Merge counts on the live object, and still forces',
    [flux(A), patch({ metadata: { labels: { [`${K}ssa`]: 'Merge' } }, data: { a: '9', x: '9' } }), flux(A)],
    'update',
    {
      values: { '.data': { a: '1', x: '9' } },
      warnings: ['EDIT_LOST'],
    },
  ),
  row(
    'spec.ignore is no drift',
    [flux(TWO), autoscale, flux(TWO, ignore('/spec/replicas', { kind: 'Deploy.*' }))],
    'unchanged',
    { values: { '.spec.replicas': 5 } },
  ),
  row(
    'spec.ignore holds only for its target',
    [flux(TWO), autoscale, flux(TWO, ignore('/spec/replicas', { kind: 'Deploy' }))],
    'update',
    {
      values: { '.spec.replicas': 2 },
      warnings: ['TAKEN_FROM_AUTOSCALER'],
    },
  ),
  row('an ignored field is sent with its live value', [flux(TWO), autoscale, flux(SLOWER, REPLICAS)], 'update', {
    values: { '.spec.replicas': 5, [`${OWN}["f:spec"]["f:replicas"]`]: {} },
  }),
  row(
    'an ignored field is left to another applier',
    [flux(TWO), applyAs('robot', deployment({ replicas: 5 })), flux(SLOWER, REPLICAS)],
    'update',
    {
      values: { '.spec.replicas': 5, [`${OWN}["f:spec"]["f:replicas"]`]: undefined },
    },
  ),
  row(
    'an ignored field of a list item is left to another applier',
    [
      flux(TWO),
      applyAs('robot', deployment({}, { image: 'app:9' })),
      flux(SLOWER, ignore('/spec/template/spec/containers/0/image')),
    ],
    'update',
    {
      values: { [`${CONTAINER}.image`]: 'app:9' },
    },
  ),
  row(
    'an ignored hand edit survives the cleanup if the manifest has the field',
    [flux(A), patch({ data: { a: '9' } }), flux(A, ignore('/data/a'))],
    'unchanged',
    {
      values: { '.data.a': '9' },
      managers: ['kustomize-controller/Apply'],
    },
  ),
  row(
    'an ignored hand edit is deleted if the manifest lacks the field',
    [flux(A), addX, flux(A, ignore('/data/x'))],
    'update',
    {
      values: { '.data.x': undefined },
      warnings: ['EDIT_LOST'],
    },
  ),
  row(
    'an ignored field that the live object lacks is sent as null',
    [flux(TWO), flux(deployment({ replicas: 3, minReadySeconds: 3 }), ignore('/spec/minReadySeconds'))],
    'update',
    {
      values: { '.spec.minReadySeconds': undefined, [`${OWN}["f:spec"]["f:minReadySeconds"]`]: {} },
    },
  ),
  row('dropping an ignored field is no drift', [flux(TWO), flux(deployment(), REPLICAS)], 'unchanged', {
    values: { '.spec.replicas': 2 },
  }),
  row(
    'dropping an ignored field fails the next apply',
    [flux(TWO), flux(deployment({ minReadySeconds: 3 }), REPLICAS)],
    'invalid',
    { errors: ['IGNORE_FAILS'] },
  ),
  row(
    'a pointer without its slash fails the next apply',
    [flux(TWO), flux(SLOWER, ignore('spec/replicas'))],
    'invalid',
    { errors: ['IGNORE_FAILS'] },
  ),
];
