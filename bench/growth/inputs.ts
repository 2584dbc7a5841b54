// Inputs that grow in one way each: in the number of objects, or within one object.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crdFor } from '../../test/support/crd.ts';
import { outputOf } from '../measure.ts';
import { writeAllChanged, writeLive, writeWorkload } from '../workload.ts';

export interface Input {
  /** Manifests before and after a change, and the former as live objects. */
  readonly left: string;
  readonly right: string;
  readonly live: string;
  /** A field to ask about. */
  readonly field: string;
  /** TYPE and NAME, if the input is one object. */
  readonly object?: readonly string[];
  /** The managedFields of that object, if they are not those of an apply. */
  readonly managedFields?: readonly object[];
  /** The arguments of the cases that only this input has. */
  readonly cases?: Readonly<Record<string, readonly string[]>>;
}

export interface Growing {
  readonly what: string;
  /** The smaller of the two sizes. */
  readonly size: number;
  readonly write: (scratch: string, size: number) => Input;
}

export const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index);
const keyed = (length: number, value: (index: number) => unknown): object =>
  Object.fromEntries(upTo(length).map((index) => [`key${index}`, value(index)]));

function save(scratch: string, name: string, ...objects: readonly object[]): string {
  const file = join(scratch, `${name}.json`);
  writeFileSync(file, JSON.stringify(objects));
  return file;
}

export const OBJECTS: Growing = {
  what: 'objects',
  size: 1000,
  write(scratch, size) {
    const dir = writeWorkload(scratch, size);
    const [left, right, rules] = [join(dir, 'left.yaml'), join(dir, 'right.yaml'), join(dir, 'rules.yaml')];
    const live = writeLive(left);
    const [changed, renamed, allRules] = [
      writeAllChanged(left),
      join(dir, 'renamed.yaml'),
      join(dir, 'all-rules.yaml'),
    ];
    writeFileSync(renamed, readFileSync(left, 'utf8').replaceAll('name: object-', 'name: other-'));
    writeFileSync(allRules, outputOf('diff', left, changed, '--suggest-rules'));
    writeFileSync(rules, outputOf('diff', left, right, '--suggest-rules'));
    const plan = ['plan', '-f', right, '--live', live];
    const cases = {
      'diff --suggest-rules': ['diff', left, right, '--suggest-rules'],
      'diff --rules': ['diff', left, right, '--rules', rules],
      'diff, all renamed': ['diff', left, renamed],
      'diff, all rules stale': ['diff', renamed, renamed, '--rules', allRules],
      'plan -o html': [...plan, '-o', 'html'],
      'plan --client argocd': [...plan, '--client', 'argocd', '--app', 'apps', '-n', 'default'],
    };
    return { left, right, live, field: '.spec.replicas', cases };
  },
};

export const DEFAULTED_FIELDS: Growing = {
  what: 'defaulted fields of one custom resource',
  size: 1000,
  write(scratch, size) {
    const spec = { type: 'object', properties: keyed(size, (index) => ({ type: 'integer', default: index })) };
    const crd = crdFor('example.com', 'Widget', { spec });
    const [left = '', right = ''] = [-1, -2].map((key0) =>
      save(scratch, `widget${key0}-${size}`, crd, {
        apiVersion: 'example.com/v1',
        kind: 'Widget',
        metadata: { name: 'one' },
        spec: { key0 },
      }),
    );
    return { left, right, live: writeLive(left), field: '.spec.key0', object: ['widget', 'one'] };
  },
};

export const LIST_ITEMS: Growing = {
  what: 'variables of one container',
  size: 500,
  write(scratch, size) {
    const variables = (value: string): object[] =>
      upTo(size).map((index) => ({ name: `SETTING_${index}`, value: index % 20 ? `same-${index}` : value }));
    const lists = {
      old: variables('old'),
      new: variables('new'),
      renamed: variables('old').map((one, index) => (index % 2 ? one : { ...one, name: `OTHER_${index}` })),
      reversed: variables('old').reverse(),
    };
    const [left = '', right = '', renamed = '', reversed = ''] = Object.entries(lists).map(([value, env]) => {
      const labels = { app: 'web' };
      const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1', env }] } };
      const spec = { selector: { matchLabels: labels }, template };
      return save(scratch, `${value}-${size}`, {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'web' },
        spec,
      });
    });
    const live = writeLive(left);
    const cases = {
      'drift, half renamed': ['drift', '-f', renamed, '--live', live],
      'drift, reversed': ['drift', '-f', reversed, '--live', live],
    };
    return { left, right, live, field: '.spec.template.spec.containers[*].env', object: ['deployment', 'web'], cases };
  },
};

/** Inputs whose two sides differ in one word, with no more cases than the usual ones and Argo CD's plan. */
function simple(what: string, size: number, field: string, make: (size: number, word: string) => object[]): Growing {
  return {
    what,
    size,
    write(scratch, length) {
      const [left = '', right = ''] = ['old', 'new'].map((word) =>
        save(scratch, `${what}-${word}-${length}`, ...make(length, word)),
      );
      const live = writeLive(left);
      const cases = {
        'diff --suggest-rules': ['diff', left, right, '--suggest-rules'],
        'plan --client argocd': ['plan', '-f', right, '--live', live, '--client', 'argocd', '--app', 'apps'],
      };
      return { left, right, live, field, cases };
    },
  };
}

export const CRDS = simple('CRDs, with a resource each', 200, '.spec.word', (size, word) =>
  upTo(size).flatMap((index) => [
    crdFor(`group-${index}.example.com`, 'Widget', {
      spec: { type: 'object', properties: { word: { type: 'string' } } },
    }),
    { apiVersion: `group-${index}.example.com/v1`, kind: 'Widget', metadata: { name: 'one' }, spec: { word } },
  ]),
);

export const NAMESPACES = simple('namespaces, with the same names in each', 500, '.data.word', (size, word) =>
  upTo(size).flatMap((index) => [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: `team-${index}` } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'one', namespace: `team-${index}` }, data: { word } },
  ]),
);

export const SERVICES = simple('Services that ask for a cluster IP', 1000, '.spec.clusterIP', (size, word) =>
  upTo(size).map((index) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: `web-${index}`, labels: { word } },
    spec: { clusterIP: `10.96.${Math.floor(index / 250)}.${(index % 250) + 2}`, ports: [{ port: 80 }] },
  })),
);

/** Each policy is for a resource of its own. One that matches every object takes its time for each, as on a server. */
export const POLICIES = simple('admission policies and ConfigMaps', 200, '.data', (size, word) =>
  upTo(size).flatMap((index) => {
    const [apiVersion, name] = ['admissionregistration.k8s.io/v1', `for-${index}`];
    const rule = { apiGroups: [`${name}.example.com`], apiVersions: ['*'], operations: ['*'], resources: ['widgets'] };
    const spec = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: 'true', message: word }] };
    const binding = { policyName: name, validationActions: ['Deny'] };
    return [
      { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata: { name }, spec },
      { apiVersion, kind: 'ValidatingAdmissionPolicyBinding', metadata: { name }, spec: binding },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { word } },
    ];
  }),
);

export const ROLE_RULES = simple('rules of one ClusterRole', 500, '.rules', (size, word) => {
  const rules = upTo(size).map((index) => ({
    apiGroups: [''],
    resources: [`${index % 2 ? word : 'same'}${index}`],
    verbs: ['get'],
  }));
  return [{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'one' }, rules }];
});

export const MANAGERS: Growing = {
  what: 'managers of one ConfigMap',
  size: 500,
  write(scratch, size) {
    const configMap = (data: object, managedFields?: object): object => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'shared', namespace: 'default', managedFields },
      data,
    });
    const entries = upTo(size).map((index) => ({
      manager: `team-${index}`,
      operation: 'Apply',
      apiVersion: 'v1',
      time: '2025-01-01T00:00:00Z',
      fieldsType: 'FieldsV1',
      fieldsV1: { 'f:data': { [`f:key${index}`]: {} } },
    }));
    const data = keyed(size, String);
    const left = save(scratch, `map-${size}`, configMap(data));
    const right = save(scratch, `map-changed-${size}`, configMap(keyed(size, (index) => `new-${index}`)));
    const live = save(scratch, `map-live-${size}`, configMap(data, entries));
    const cases = { "why '.data.*'": ['why', '-f', live, '.data.*'] };
    return { left, right, live, field: '.data.key1', object: ['configmap', 'shared'], managedFields: entries, cases };
  },
};
