import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readFileSync, readdirSync } from 'node:fs';
import { normalize } from '../../../src/model/apiserver/normalize.ts';
import { groupBy } from '../../../src/model/object/group-by.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { stripByTrial, stripDefaults } from '../../../src/workflows/defaults/strip-defaults.ts';
import { deployment } from '../../support/arbitrary.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { filesIn } from '../../support/files.ts';
import { thirdParty } from '../../support/third-party.ts';

const bundle = await loadBundle();
const catalog = createCatalog(bundle);
const { type } = catalog.find({ apiVersion: 'apps/v1', kind: 'Deployment' })!;
const CASE = 'test/agreement/cases/fixtures/hand-added-env-survives';

test('stripping never changes what is stored, and leaves nothing more to strip', () => {
  fc.assert(
    fc.property(deployment, (manifest) => {
      const { object, errors } = normalize(manifest, catalog);
      fc.pre(!errors.length);
      const stripped = stripDefaults(object, type, catalog);
      expect(normalize(stripped, catalog).object).toEqual(object);
      expect(stripDefaults(stripped, type, catalog)).toEqual(stripped);
      expect(JSON.stringify(stripped)).not.toMatch(/terminationMessage|dnsPolicy|"TCP"|imagePullPolicy/);
    }),
    { seed: 3, numRuns: 25 },
  );
});

test('predicting the defaults strips the same fields as a write for each field', () => {
  const sources = thirdParty('corpus/apps') || 'test/agreement/fixtures';
  const objects = readdirSync(sources)
    .filter((file) => file.endsWith('.yaml'))
    .flatMap((file) => parseManifests(readFileSync(`${sources}/${file}`, 'utf8'), file))
    .map(({ object }) => object)
    .filter((object) => JSON.stringify(object).length < 60_000);
  const known = createCatalog(bundle, objects);
  let stripped = 0;
  const sample = [...groupBy(objects, ({ kind }) => kind).values()].flatMap((ofKind) =>
    ofKind.filter((_, index) => index % Math.ceil(ofKind.length / 25) === 0),
  );
  for (const written of sample) {
    const { object: filled, errors } = normalize(written, known);
    const resource = known.find(written);
    if (errors.length || !resource) continue;
    for (const object of [written, filled]) {
      const result = stripDefaults(object, resource.type, known);
      expect.soft(result).toEqual(stripByTrial(object, resource.type, known));
      if (result !== object) stripped++;
    }
  }
  expect(stripped).toBeGreaterThan(20);
});

test('a manifest with its defaults is what the real server stored, and the way back gives the manifest', async () => {
  const { 'manifest.yaml': manifest, 'live.yaml': live } = filesIn(CASE);
  const [written, stored]: any[] = [manifest, live].map((text) => parseYaml(text, ''));
  written.spec.template.spec.containers[0].env.push({ name: 'TRACE', value: 'verbose' });

  const filled = await fieldwise(['defaults', '-f', '-', '-o', 'json'], { input: JSON.stringify(written) });
  expect(JSON.parse(filled.stdout).items[0].spec).toEqual(stored.spec);
  const stripped = await fieldwise(['defaults', '--strip', '-f', `${CASE}/live.yaml`]);
  expect(parseYaml(stripped.stdout, '')).toEqual(written);
});

test('what the model cannot fill in is kept as written, with a warning', async () => {
  const cwd = folder({
    'in/a.yaml': 'apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n',
    'in/b.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\ndata: {port: 80}\n',
    'in/c.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: c}\ntpye: Opaque\n',
  });
  const { code, stderr } = await fieldwise(['defaults', '-f', 'in', '--output-dir', 'out'], { cwd });
  expect(code).toBe(3);
  expect(stderr).toMatch(/a\.yaml:1: .*CRD[^]*b\.yaml:1: .*refuse.*\.data\.port[^]*c\.yaml:1: .*\.tpye/);
  expect(filesIn(`${cwd}/out`)).toMatchObject({
    'b.yaml': expect.stringContaining('port: 80'),
    'c.yaml': expect.stringContaining('tpye: Opaque\ntype: Opaque'),
  });
});

test('an empty value that tells a reader something is not stripped', () => {
  const policy = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'a' },
    spec: { podSelector: {}, policyTypes: ['Ingress'] },
  };
  expect(stripDefaults(policy, catalog.find(policy)!.type, catalog)['spec']).toEqual({ podSelector: {} });
});
