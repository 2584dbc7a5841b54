import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { placement } from '../../../src/cluster/placement.ts';
import { isNoOpApply as restatesIn } from '../../../src/model/apiserver/verbs/no-op.ts';
import { write } from '../../../src/model/apiserver/write.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { edit } from '../../agreement/fuzz/edits.ts';
import { SEEDS, named } from '../../agreement/fuzz/fixtures.ts';
import { random } from '../../agreement/fuzz/random.ts';
import { deployment } from '../../support/live-plan.ts';
import { readSources } from '../../support/sources.ts';
import { thirdPartyOrSkip } from '../../support/third-party.ts';

const APPS = thirdPartyOrSkip('corpus/apps');
const catalog = createCatalog(await loadBundle());
const request = (object: any, manager = 'ci') =>
  ({ verb: 'apply', object: placement(catalog, 'shop')(object), manager }) as const;
const applied = (object: any, live?: any, manager?: string): any =>
  write(request(object, manager), live, { catalog, now: '2025-01-01T00:00:00Z' });

const isNoOpApply = (write, live, { findOrGuess }) => restatesIn(write, live, findOrGuess(write.object));

const cpu = (amount: unknown, more = {}) => deployment('web', { resources: { limits: { cpu: amount } }, ...more });
const alone = applied(cpu('500m')).object;
const shared = applied(cpu('500m'), alone, 'other').object;

test.each([
  ['the same manifest', cpu('500m'), shared, true],
  ['another spelling, by the only owner', cpu(0.5), alone, true],
  ['another spelling, which conflicts with a second owner', cpu(0.5), shared, false],
  ['another value', cpu(1), alone, false],
  ['a dropped field', deployment('web'), alone, false],
  ['a default that is newly claimed', cpu('500m', { imagePullPolicy: 'IfNotPresent' }), alone, false],
])('whether it only restates the last apply: %s', (_, manifest, live, expected) => {
  expect(isNoOpApply(request(manifest), live, catalog)).toBe(expected);
});

test('an object that is only a name has no entries, and applying it again restates it', () => {
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'web' } };
  const live = applied(account).object;
  expect([isNoOpApply(request(account), live, catalog), applied(account, live).object]).toEqual([true, live]);
  const labelled = { ...live, metadata: { ...live.metadata, labels: { a: 'b' } } };
  expect(isNoOpApply(request(account), labelled, catalog)).toBe(false);
  expect(isNoOpApply(request(labelled), labelled, catalog)).toBe(false);
});

test('a time that is finer than storage is no restatement, since it raises the generation', () => {
  const manifest: any = structuredClone(deployment('web'));
  manifest.spec.template.metadata.creationTimestamp = '2024-01-31T12:00:00.5Z';
  const live = applied(manifest).object;
  expect(applied(manifest, live).object.metadata.generation).toBe(2);
  expect(isNoOpApply(request(manifest), live, catalog)).toBe(false);
});

test.skipIf(!APPS)('the model finds nothing to do in any apply that is taken as restated', async () => {
  const manifests = await readSources(readdirSync(APPS).map((file) => join(APPS, file)));
  const skipped = manifests.flatMap(({ object }) => {
    const live = object['kind'] !== 'CustomResourceDefinition' && applied(object).object;
    return live && isNoOpApply(request(object), live, catalog) ? [{ object, live }] : [];
  });
  expect(skipped.length).toBeGreaterThan(manifests.length / 2);
  for (const { object, live } of skipped) expect(applied(object, live)).toMatchObject({ object: live, caveats: [] });
});

// For a longer hunt: FUZZ_SCALE=50 npx vitest run restated --testTimeout 0
test('nor in a random manifest that is applied again, as it was or after an edit', () => {
  let skipped = 0;
  const cases = 60 * SEEDS.length * Number(process.env['FUZZ_SCALE'] ?? 1);
  for (let number = 0; number < cases; number++) {
    const seed = SEEDS[number % SEEDS.length];
    const resource = catalog.find(seed);
    if (!resource) continue;
    const next = random(number);
    const first = edit(named(seed, resource, 1).object, resource.type, next, 3);
    const live = applied(first).object;
    for (const object of live ? [first, edit(first, resource.type, next, 1)] : []) {
      if (!isNoOpApply(request(object), live, catalog)) continue;
      skipped++;
      const { status, object: stored, caveats } = applied(object, live);
      expect({ status, stored, caveats }, `${seed.kind} ${number}`).toEqual({
        status: 'stored',
        stored: live,
        caveats: [],
      });
    }
  }
  expect(skipped).toBeGreaterThan(cases / 10);
});
