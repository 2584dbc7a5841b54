// Changes that no difference between two objects of one name shows.
import { expect, test } from 'vitest';
import { chart, useRenderers } from '../../support/repository.ts';
import { codes, flux, map, object, release, reviewed } from '../../support/review.ts';

useRenderers();

test('a generated object is compared with the one that it replaces', async () => {
  const generated = (level, password) => ({
    'a/kustomization.yaml': {
      namespace: 'shop',
      configMapGenerator: [{ name: 'settings', literals: [`level=${level}`] }],
      secretGenerator: [{ name: 'settings', literals: [`key=${password}`] }],
    },
  });
  const files = [{ ...flux({ a: [] }), ...generated('info', 'hunter2') }, generated('debug', 'hunter3')] as const;
  const { a, text } = await reviewed(...files);
  expect(a.objects.filter(({ action }) => action === 'create')).toMatchObject([
    { kind: 'ConfigMap', changes: [{ field: '.data.level', before: 'info', after: 'debug' }] },
    { kind: 'Secret', changes: [{ field: '.data.key' }] },
  ]);
  expect(text).toContain('.data.level: info -> debug');
  expect(JSON.stringify([a, text])).not.toMatch(/hunter|aHVudGVy/);
  expect((await reviewed(...files, { ignore: ['.data.level'] })).text).not.toContain('debug');
});

const encrypted = (values) =>
  object(
    'v1',
    'Secret',
    'vars',
    {
      stringData: Object.fromEntries(
        Object.entries<string>(values).map(([key, data]) => [key, `ENC[AES256_GCM,data:${data},type:str]`]),
      ),
      sops: { mac: 'x' },
    },
    { namespace: 'flux-system' },
  );

test('a new ciphertext is a warning on the apps that take the value', async () => {
  const spec = { decryption: { provider: 'sops' }, postBuild: { substituteFrom: [{ kind: 'Secret', name: 'vars' }] } };
  const valuesFrom = [{ kind: 'Secret', name: 'vars', valuesKey: 'HOST', targetPath: 'host' }];
  const apps = {
    vars: [encrypted({ HOST: 'a', USER: 'a' }), release({ valuesFrom })],
    a: [map('host', { host: '${HOST}' }), map('plain')],
    b: [map('user', { user: '${USER}' })],
  };
  const { a, b, web } = await reviewed(
    { ...flux(apps, spec), ...chart('chart', 'c') },
    { 'vars/all.yaml': [encrypted({ HOST: 'b', USER: 'a' }), release({ valuesFrom })] },
  );
  expect([a.status, b.status, codes(web.warnings)]).toEqual(['changed', 'unchanged', ['ENCRYPTED_VALUE_CHANGES']]);
  expect(a.warnings[0].message).toContain('so ConfigMap shop/host may change');
});

test('unknown variables are a caveat only where a changed object holds one', async () => {
  const spec = { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'unseen' }] } };
  const apps = (plain, other) => ({
    a: [map('a', { host: '${HOST}' }), map('plain', { plain })],
    b: [map('b', { host: '${HOST}', other })],
  });
  const { a, b } = await reviewed(flux(apps('1', '1'), spec), flux(apps('2', '2'), spec));
  expect([codes(a.caveats), codes(b.caveats)]).toEqual([[], ['VARIABLES_UNKNOWN']]);
});
