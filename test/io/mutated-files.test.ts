// A file that was damaged in any one place gives a result or a FieldwiseError. Nothing here dials.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kubectlServerSide } from '../../src/appliers/kubectl/server-side.ts';
import { parseManagerTable } from '../../src/appliers/managers/table.ts';
import { savedObjectsState } from '../../src/cluster/saved/objects.ts';
import { offlineState } from '../../src/cluster/saved/offline.ts';
import { createAgent } from '../../src/io/cluster/agent.ts';
import { credentialsFor } from '../../src/io/cluster/credentials.ts';
import { parseKubeconfig } from '../../src/io/cluster/kubeconfig-file.ts';
import { findTarget } from '../../src/io/cluster/target.ts';
import { createTransport } from '../../src/io/cluster/transport.ts';
import { FieldwiseError } from '../../src/model/errors/errors.ts';
import { withEntries } from '../../src/model/fields/entries.ts';
import { loadBundle } from '../../src/model/schema/bundle.ts';
import { parseManifests } from '../../src/model/yaml/manifests.ts';
import { renderRepairText } from '../../src/report/kinds/repair.ts';
import { audit } from '../../src/workflows/ownership/audit/audit.ts';
import { blame, extract } from '../../src/workflows/ownership/ownership.ts';
import { parseRecord } from '../../src/workflows/ownership/repairs/record.ts';
import { proposeUndo } from '../../src/workflows/ownership/repairs/repair.ts';
import { plan } from '../../src/workflows/plan/plan.ts';
import { YAML_WORDS, garbled, resultOrRefusal, runs } from '../project/hostile/support.ts';
import { folder } from '../support/cli.ts';
import { configMap } from '../support/client.ts';
import { manifestsOf } from '../support/offline-plan.ts';
import fc from 'fast-check';

const SECRET = 'hunter2hunter2';
const ODD = [undefined, null, true, 0, -1, 1e30, '', '\0', '\ud800', 'a\nb', '%', 'a/b/c', '__proto__', [], [null], {}];
const ODD_KEYS = ['', '.', '\ud800', 'constructor', 'k:{', 'k:1', 'k:{}', 'k:{"a":[]}', 'v:{}', 'i:9', 'f:'];

function placesIn(value: any, path: string[] = []): string[][] {
  const keys = value && typeof value === 'object' ? Object.keys(value) : [];
  return keys.flatMap((key) => [[...path, key], ...placesIn(value[key], [...path, key])]);
}

/** Reads copies of `sample` with one value replaced or one key renamed. Some must pass, and some be refused. */
async function survives(sample: object, read: (mutant: any) => unknown) {
  const edits = fc.tuple(
    fc.constantFrom(...placesIn(sample)),
    fc.constantFrom<unknown>(...ODD),
    fc.constantFrom(...ODD_KEYS, ...ODD_KEYS.flatMap(() => [undefined, undefined, undefined])),
  );
  const crashes = new Set<string>();
  let refused = 0;
  await read(sample);
  for (const [path, value, renamed] of fc.sample(edits, runs(100))) {
    const mutant = structuredClone(sample);
    const [parent, key] = [path.slice(0, -1).reduce((one: any, step) => one[step], mutant), path.at(-1) as string];
    if (renamed !== undefined) parent[renamed] = parent[key];
    parent[key] = renamed === undefined ? value : undefined;
    try {
      await read(mutant);
    } catch (error: any) {
      refused++;
      if (!(error instanceof FieldwiseError) || `${error.message} ${error.hint}`.includes(SECRET))
        crashes.add(`${path.join('.')} ${JSON.stringify(renamed ?? value)}: ${error.stack.split('\n', 3).join()}`);
    }
  }
  expect([...crashes]).toEqual([]);
  expect(refused).toBeGreaterThan(0);
}

test.each([
  ['a token', { token: SECRET, as: 'a', 'as-groups': ['g'], 'as-user-extra': { scope: ['x'] } }],
  ['a token file', { tokenFile: 'token' }],
  ['an auth-provider', { 'auth-provider': { name: 'oidc', config: { 'id-token': SECRET } } }],
  [
    'a plugin',
    {
      exec: {
        apiVersion: 'client.authentication.k8s.io/v1beta1',
        command: 'true',
        args: [SECRET],
        env: [{ name: 'KEY', value: SECRET }],
        interactiveMode: 'Never',
        provideClusterInfo: true,
      },
    },
  ],
])('a kubeconfig with %s', async (_, user) => {
  const kubeconfig = join(folder({ token: SECRET }), 'config');
  const cluster = { server: 'https://127.0.0.1:1', 'proxy-url': `http://me:${SECRET}@127.0.0.1:1` };
  const sample = {
    'current-context': 'a',
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    clusters: [{ name: 'a', cluster }],
    users: [{ name: 'a', user }],
  };
  await survives(sample, async (mutant) => {
    writeFileSync(kubeconfig, JSON.stringify(mutant));
    const target = await findTarget({ kubeconfig }, {});
    if (!target) return;
    createTransport(target, {}, {});
    const credential = await credentialsFor(target, { PATH: process.env['PATH'] })
      .current()
      .catch((error) =>
        mutant === sample && error.code === 'CREDENTIAL_PLUGIN_FAILED' ? undefined : Promise.reject(error),
      );
    if (credential) createAgent(target, credential);
  });
});

test("a kubeconfig's text", async () => {
  const text = `current-context: a
contexts:
- {name: a, context: {cluster: a, user: a}}
users:
- name: a
  user:
    token: ${SECRET}
`;
  const property = fc.asyncProperty(garbled(text, YAML_WORDS), async (broken) => {
    const answer = await resultOrRefusal(() => parseKubeconfig(broken, 'config'));
    if (typeof answer === 'string') expect(answer).toMatch(/^config:\d+: (?![^]*ter2)/);
  });
  await fc.assert(property, runs(500));
});

test('a snapshot', async () => {
  const text = readFileSync('test/workflows/plan/fixtures/snapshot-version-1.jsonl', 'utf8');
  const lines = parseManifests(text, 'snapshot').map(({ object }) => object);
  const manifests = manifestsOf([configMap('settings', { colour: 'blue' }), configMap('absent')]);
  await survives(lines, async (mutant) => {
    const saved = parseManifests(mutant.map((one) => JSON.stringify(one) ?? '').join('\n'), 'snapshot');
    const clusterState = await offlineState(saved, { namespace: 'shop', now: 0 });
    await plan({ manifests, clusterState, client: kubectlServerSide('ci', false) });
    await audit({ clusterState });
    const objects = saved.slice(1).map(({ object }) => object);
    await blame({ clusterState, objects });
    await extract({ clusterState, objects, clean: true });
  });
});

test('an undo record', async () => {
  const text = readFileSync('test/workflows/ownership/fixtures/undo-version-1.json', 'utf8');
  const live = parseRecord(text, 'record').objects.map(({ apiVersion, kind, namespace, name, uid, after }) =>
    withEntries({ apiVersion, kind, metadata: { namespace, name, uid } }, after),
  );
  const clusterState = savedObjectsState(live, { bundle: await loadBundle() });
  await survives(JSON.parse(text), async (mutant) => {
    renderRepairText((await proposeUndo(parseRecord(JSON.stringify(mutant), 'record'), { clusterState })).report);
  });
});

test('a table of managers', async () => {
  const sample = { formatVersion: 1, managers: [{ name: 'acme*', category: 'applier', product: 'Acme' }] };
  await survives(sample, (mutant) => parseManagerTable(JSON.stringify(mutant), 'managers.yaml'));
});
