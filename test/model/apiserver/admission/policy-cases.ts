// Admission policies, each with the object that it judges. policies.cluster.test.ts asks a real server.
import { configMap } from '../../../support/client.ts';
import { deployment, namespaceNamed } from '../../../support/live-plan.ts';
import { object } from '../../../support/scenes.ts';

export const API = 'admissionregistration.k8s.io';
export const RBAC = 'rbac.authorization.k8s.io';

const rules = (more = {}) => [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*'], ...more }];
export const checks = (...expressions) => ({ validations: expressions.map((expression) => ({ expression })) });
export const when = (...expressions) => ({
  matchConditions: expressions.map((expression, index) => ({ name: `c${index}`, expression })),
});
const only = (rule, more = {}) => ({ matchConstraints: { resourceRules: rules(rule), ...more } });
export const params = (kind = 'ConfigMap', apiVersion = 'v1') => ({ paramKind: { apiVersion, kind } });
const ref = (more, parameterNotFoundAction = 'Deny') => ({ paramRef: { ...more, parameterNotFoundAction } });
export const patch = (...operations) => ({
  mutations: [
    {
      patchType: 'JSONPatch',
      jsonPatch: { expression: `[${operations.map((one) => `JSONPatch{${one}}`).join(', ')}]` },
    },
  ],
});
export const configure = (expression) => ({
  mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
});

/** A policy and its binding, for the objects that have the label `case: NAME`. */
export function policy(name, spec, binding = {}) {
  const [version, kind, own, bound] = spec.mutations
    ? ['v1beta1', 'MutatingAdmissionPolicy', { reinvocationPolicy: 'Never', failurePolicy: 'Fail' }, {}]
    : ['v1', 'ValidatingAdmissionPolicy', {}, { validationActions: ['Deny'] }];
  const matchConstraints = {
    resourceRules: rules(),
    ...spec.matchConstraints,
    objectSelector: { matchLabels: { case: name } },
  };
  return [
    object(`${API}/${version}`, kind, name, { spec: { ...own, ...spec, matchConstraints } }),
    object(`${API}/${version}`, `${kind}Binding`, name, { spec: { policyName: name, ...bound, ...binding } }),
  ];
}
export const under = (name, one, labels = {}) => ({
  ...one,
  metadata: { ...one.metadata, name, labels: { ...labels, case: name } },
});

export const MAP = configMap('', { size: '3' });
const WEB = deployment('web', { resources: { limits: { cpu: 0.5 } } });
export const POD = object('v1', 'Pod', '', { spec: WEB.spec.template.spec });
const ROLE = object(`${RBAC}/v1`, 'ClusterRole', '');
const HPA = object('autoscaling/v2', 'HorizontalPodAutoscaler', '', {
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 2 },
});
const CLAIM = object('v1', 'PersistentVolumeClaim', '', {
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const JOB = object('batch/v1', 'Job', '', {
  spec: { template: { spec: { ...WEB.spec.template.spec, restartPolicy: 'Never' } } },
});
const BALANCER = object('v1', 'Service', '', {
  spec: { type: 'LoadBalancer', externalTrafficPolicy: 'Local', ports: [{ port: 80 }] },
});
const WARN = { validationActions: ['Warn'] };
const IGNORE = { failurePolicy: 'Ignore' };
const BROKEN = 'object.absent == 1';
const FITS = 'int(object.data.size) <= int(params.data.most)';
const audited = { auditAnnotations: [{ key: 'a', valueExpression: 'string(object.absent)' }] };

export const CASES: Record<string, [spec: object, manifest?: object, binding?: object]> = {
  passes: [checks("object.data.size == '3'", 'oldObject == null')],
  denies: [checks('true', "object.data.size == '4'")],
  warns: [checks('false'), MAP, WARN],
  'warns-in-two-lines': [checks('false ||\nfalse'), MAP, WARN],
  'warns-before-line-end': [checks('false\n'), MAP, WARN],
  'warns-with-message': [{ validations: [{ expression: 'false ||\nfalse', message: 'no' }] }, MAP, WARN],
  'warns-with-tab': [{ validations: [{ expression: 'false', messageExpression: "'a\\tb'" }] }, MAP, WARN],
  'error-before-line-end': [checks(`${BROKEN}\n`), MAP, WARN],
  'condition-in-two-lines': [{ ...checks('true'), ...when(`true &&\n${BROKEN}`) }, MAP, WARN],
  'denies-in-two-lines': [checks('false ||\nfalse')],
  audits: [checks('false'), MAP, { validationActions: ['Audit'] }],
  'error-denies': [checks(BROKEN)],
  'error-warns': [checks(BROKEN), MAP, WARN],
  'error-ignored': [{ ...checks(BROKEN), ...IGNORE }],
  'annotation-error': [audited, MAP, WARN],
  'condition-false': [{ ...checks('false'), ...when(BROKEN, 'false') }],
  'condition-error': [{ ...checks('true'), ...when(BROKEN, 'true') }],
  'condition-ignored': [{ ...checks('false'), ...when(BROKEN), ...IGNORE }],
  'condition-namespace': [{ ...checks('false'), ...when('namespaceObject == null') }],
  variables: [
    {
      ...checks('variables.twice == 6'),
      variables: [
        { name: 'size', expression: 'int(object.data.size)' },
        { name: 'twice', expression: 'variables.size * 2' },
        { name: 'unused', expression: BROKEN },
      ],
    },
  ],
  request: [
    checks(
      "request.operation == 'CREATE' && request.namespace == 'shop' && request.name == 'request'",
      "request.resource.resource == 'configmaps' && request.kind.group == '' && !has(request.subResource)",
      "request.userInfo.username == 'admin' && 'system:masters' in request.userInfo.groups",
      "namespaceObject.metadata.labels.team == 'blue' && request.options.fieldManager == 'ci'",
    ),
  ],
  'own-namespace': [checks("namespaceObject == null && request.namespace == 'own-namespace'"), namespaceNamed('')],
  'no-namespace': [checks("request.namespace == ''"), ROLE],
  defaults: [
    checks("object.spec.replicas == 1 && object.spec.template.spec.containers[0].resources.limits.cpu == '500m'"),
    WEB,
  ],
  token: [checks("object.spec.volumes.all(v, v.name.startsWith('kube-api-access-'))"), POD],
  'claim-phase': [checks('has(object.status.phase)'), CLAIM],
  'job-labels': [checks('size(object.spec.template.metadata.labels) < 4'), JOB],
  'health-check': [checks("object.spec.all(key, key != 'healthCheckNodePort')"), BALANCER],
  excluded: [{ ...checks('false'), ...only({}, { excludeResourceRules: rules({ resourceNames: ['excluded'] }) }) }],
  'other-name': [{ ...checks('false'), ...only({ resourceNames: ['other'] }) }],
  updates: [{ ...checks('false'), ...only({ operations: ['UPDATE'] }) }],
  'cluster-scope': [{ ...checks('false'), ...only({ scope: 'Cluster' }) }],
  equivalent: [{ ...checks('object.spec.targetCPUUtilizationPercentage < 80'), ...only({ apiVersions: ['v1'] }) }, HPA],
  converted: [{ ...checks('object.spec.targetCPUUtilizationPercentage == 80'), ...only({ apiVersions: ['v1'] }) }, HPA],
  exact: [{ ...checks('false'), ...only({ apiVersions: ['v1'] }, { matchPolicy: 'Exact' }) }, HPA],
  'unserved-version': [{ ...checks('false'), ...only({ apiVersions: ['v9'] }) }],
  'other-namespace': [
    checks('false'),
    MAP,
    { matchResources: { namespaceSelector: { matchLabels: { team: 'red' } } } },
  ],
  'selector-unscoped': [
    checks('false'),
    ROLE,
    { matchResources: { namespaceSelector: { matchLabels: { team: 'red' } } } },
  ],
  'param-named': [{ ...checks(FITS), ...params() }, MAP, ref({ name: 'wide' })],
  'param-each': [{ ...checks(FITS), ...params() }, MAP, ref({ selector: { matchLabels: { limit: 'yes' } } })],
  'param-elsewhere': [{ ...checks(FITS), ...params() }, MAP, ref({ name: 'far', namespace: 'default' })],
  'param-missing': [{ ...checks('true'), ...params() }, MAP, { ...ref({ name: 'none' }), ...WARN }],
  'param-optional': [{ ...checks('false'), ...params() }, MAP, ref({ name: 'none' }, 'Allow')],
  'param-ignored': [{ ...checks('false'), ...params(), ...IGNORE }, MAP, ref({ name: 'none' })],
  'param-null': [{ ...checks('params == null'), ...params() }],
  'param-unscoped': [{ ...checks('true'), ...params() }, ROLE, ref({ name: 'wide' }, 'Allow')],
  'param-unserved': [{ ...checks('true'), ...params('Limit', 'example.com/v1') }, MAP, WARN],
  'add-label': [patch("op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('a/b'), value: 'c'")],
  'test-fails': [patch("op: 'remove', path: '/data/size'", "op: 'test', path: '/kind', value: 'Pod'")],
  'replace-missing': [
    patch("op: 'replace', path: '/data/new', value: 'x'", "op: 'move', from: '/data/size', path: '/data/was'"),
  ],
  'remove-missing': [patch("op: 'remove', path: '/data/none'")],
  'remove-ignored': [{ ...patch("op: 'remove', path: '/data/none'"), ...IGNORE }],
  'patch-unknown': [{ ...patch("op: 'add', path: '/bogus', value: 1"), ...IGNORE }],
  appended: [
    {
      ...patch(
        "op: 'add', path: '/spec/containers/-', value: {'name': 'c' + string(size(object.spec.containers)), 'image': 'a'}",
      ),
      reinvocationPolicy: 'IfNeeded',
    },
    POD,
  ],
  sidecar: [
    configure("Object{spec: Object.spec{containers: [Object.spec.containers{name: 'side', image: 'side:1'}]}}"),
    POD,
  ],
  atomic: [configure("Object{spec: Object.spec{tolerations: [Object.spec.tolerations{operator: 'Exists'}]}}"), POD],
  misnamed: [configure("Object{metadata: Object.spec{labels: {'a': 'b'}}}")],
  'mutation-param': [
    {
      ...configure('Object{data: {"most": variables.most}}'),
      ...params(),
      variables: [{ name: 'most', expression: 'params.data.most' }],
    },
    MAP,
    ref({ name: 'wide' }),
  ],
  'mutation-skipped': [{ ...configure("Object{data: {'a': 'b'}}"), ...when("object.data.size == '4'") }],
};
const QUOTING = {
  validations: [
    {
      expression: 'false',
      messageExpression: "'has ' + string(object.?data.k.orValue(object.?spec.containers[0].env[0].value.orValue('')))",
      message: 'is wrong',
    },
  ],
};
export const OTHERS = [
  policy('quoting', QUOTING),
  policy('by-user', checks("'deployers' in request.userInfo.groups")),
  policy('by-option', checks('has(request.options.fieldValidation)')),
  policy('authorizer', checks("authorizer.requestResource.check('delete').allowed()")),
  policy('address', checks("object.spec.clusterIP.startsWith('10.')")),
  policy('last', checks('false')),
];
