import { describe, expect, test } from 'vitest';
import { configMap, kustomization, useRenderers } from '../../support/repository.ts';
import { application, codes, flux, map, namespace, object, reviewed, root } from '../../support/review.ts';

useRenderers();

const noticesOf = (app) =>
  app ? codes([...app.objects.flatMap(({ errors }) => errors), ...app.errors, ...app.warnings]) : [];
const files = { 'a/all.yaml': map('a'), 'b/all.yaml': map('b') };

describe('dependsOn', () => {
  const apps = (first, needed) =>
    root(kustomization(first, 'a'), kustomization('b', 'b', { dependsOn: [{ name: needed }] }));

  test('that the change points at no app is a warning', async () => {
    expect(noticesOf((await reviewed({ ...files, ...apps('a', 'a') }, apps('a', 'typo'))).b)).toEqual([
      'NEED_UNDEFINED',
    ]);
  });

  test('whose app the change deletes stops an app that is itself untouched', async () => {
    const { b, report } = await reviewed({ ...files, ...apps('a', 'a') }, apps('renamed', 'a'));
    expect([report.summary.invalid, noticesOf(b)]).toEqual([1, ['NEED_MISSING']]);
  });

  test('that holds an unknown variable may name any app', async () => {
    const parent = kustomization('p', 'p', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'outside' }] } });
    const child = kustomization('b', 'b', { dependsOn: [{ name: 'infra-${ENV}' }] });
    const { b } = await reviewed({ ...files, ...root(parent), 'p/all.yaml': map('p') }, { 'p/b.yaml': child });
    expect([b.status, noticesOf(b)]).toEqual(['added', []]);
  });

  test('that named no app in the base either is met elsewhere', async () => {
    const { b } = await reviewed({ ...files, ...apps('a', 'elsewhere') }, { 'b/all.yaml': map('b', { new: '1' }) });
    expect([b.status, noticesOf(b)]).toEqual(['changed', []]);
  });
});

describe('substituteFrom', () => {
  const reading = (name, more = {}) =>
    kustomization('b', 'b', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name, ...more }] } });
  const base = { ...files, ...root(reading('settings'), configMap('settings', { A: '1' })) };

  test.each([
    [[reading('typo'), configMap('settings')], ['NEED_UNDEFINED']],
    [[reading('typo', { optional: true }), configMap('settings')], []],
    [[reading('settings')], ['NEED_MISSING']],
    [[reading('made', { kind: 'Secret' })], ['NEED_UNDEFINED']],
    [[reading('made', { kind: 'Secret' }), object('external-secrets.io/v1', 'ExternalSecret', 'made')], []],
  ])('case %# has the notices that Flux gives cause for', async (head, expected) => {
    expect(noticesOf((await reviewed(base, root(...head))).b)).toEqual(expected);
  });
});

test('a namespace that is new to the repository is a warning, unless an app defines it', async () => {
  const elsewhere = { ...map('new'), metadata: { name: 'new', namespace: 'shpo' } };
  const after = async (...objects) => noticesOf((await reviewed(flux({ a: [map('a')] }), { 'a/all.yaml': objects })).a);
  expect(await after(map('a'), elsewhere)).toEqual(['NEED_UNDEFINED']);
  expect(await after(map('a'), map('new'))).toEqual([]);
  expect(await after(elsewhere, { ...namespace(), metadata: { name: 'shpo' } })).toEqual([]);
});

test('a namespace that a later app has its controller create is there for the others', async () => {
  const creating = application('z', {}, { syncPolicy: { syncOptions: ['CreateNamespace=true'] } });
  const inDefault = { ...files, 'z/all.yaml': map('z'), 'cluster/b.yaml': application('old') };
  const base = { ...inDefault, 'old/all.yaml': configMap('old', {}, 'default') };
  const { a, lines } = await reviewed(base, { 'cluster/a.yaml': [application('a'), creating] });
  expect(noticesOf(a)).toEqual([]);
  expect(lines).toContain('z: create shop');
});

test.each([
  [{ prune: true }, true],
  [{ prune: true, allowEmpty: true }, false],
])('an Application that loses all its manifests, with %o', async (automated, isSkipped) => {
  const base = { 'cluster/a.yaml': application('a', {}, { syncPolicy: { automated } }), 'a/README.md': 'a', ...files };
  const { a, lines } = await reviewed(base, { 'a/all.yaml': null });
  expect([lines, codes(a.caveats).includes('SYNC_WOULD_EMPTY')]).toEqual([['a: delete a'], isSkipped]);
});

test('a key that kustomize finds twice is named with its line', async () => {
  const twice = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  key: a\n  key: b\n';
  const { a } = await reviewed(flux({ a: [map('a')] }), { 'a/all.yaml': twice });
  expect(a.errors[0].message).toMatch(/the same key twice \(.*a\/all\.yaml:7\)/);
});
