import { expect, test } from 'vitest';
import { fieldwise } from '../../support/cli.ts';
import { kustomization, repository, useRenderers } from '../../support/repository.ts';
import { codes, flux, map, object, reviewed } from '../../support/review.ts';

useRenderers();

const operators = (kind, name, spec) => object('fluxcd.controlplane.io/v1', kind, name, { spec });
const set = (spec = {}) => operators('ResourceSet', 'set', { inputs: [{ team: 'blue' }], ...spec });
const provider = (tag) => operators('ResourceSetInputProvider', 'tags', { type: 'Static', defaultValues: { tag } });
const withValues = { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: '<< inputs.team >>-vars' }] } };
const filesOf = (spec) => ({
  ...flux({ sets: [set(spec)], data: [provider('1'), map('blue-vars')] }),
  'blue/all.yaml': map('blue'),
});
const edit = { 'blue/all.yaml': map('blue', { new: '1' }) };

test('render prints the other apps, and exits 2', async () => {
  const dependsOn = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'set' }];
  expect(await fieldwise(['render', '--offline'], { cwd: repository(filesOf({ dependsOn })) })).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('name: blue-vars'),
    stderr: expect.stringMatching(/ResourceSet shop\/set: .*is not rendered/),
  });
});

test.each<[string, object, object]>([
  ['its inputs', {}, { 'sets/all.yaml': set({ inputs: [] }) }],
  ['its removal', {}, { 'sets/all.yaml': map('other') }],
  ['its input provider', { inputsFrom: [{ name: 'tags' }] }, { 'data/all.yaml': [provider('2'), map('blue-vars')] }],
  [
    'the variables of its app',
    { resources: [kustomization('a', './other', withValues)] },
    { 'data/all.yaml': [provider('1'), map('blue-vars', { A: '1' })] },
  ],
  ['a bare path', { resources: [kustomization('a', 'blue')] }, edit],
  ['a path in a template', { resourcesTemplate: 'spec:\n  path: blue\n' }, edit],
  ['a path that is an input', { resources: [kustomization('a', './<< inputs.team >>')] }, edit],
])('a ResourceSet is unknown after a change to %s', async (_name, spec, change) => {
  const { set: found } = await reviewed(filesOf(spec), change);
  expect([found.status, codes(found.errors)]).toEqual(['unknown', ['NOT_FOLLOWED']]);
});

test('a change that reaches no app still names the ResourceSet', async () => {
  const spec = { resources: [object('v1', 'ConfigMap', 'signer', { data: { subject: '^blue/settings.ini$' } })] };
  const { report, set: found } = await reviewed(filesOf(spec), { 'blue/settings.ini': 'a=1' });
  expect([found, report.caveats]).toMatchObject([undefined, [{ message: expect.stringContaining('shop/set') }]]);
});
