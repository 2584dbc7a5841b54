import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { write } from '../../src/apiserver/server.ts';
import { readSources } from '../../src/io/sources.ts';
import { restates } from '../../src/plan/restated.ts';
import { placement } from '../../src/ports/placement.ts';
import { loadBundle } from '../../src/schema/bundle.ts';
import { createCatalog } from '../../src/schema/catalog.ts';
import { ROOT } from '../support/cli.ts';
import { deployment } from '../support/live-plan.ts';

const APPS = join(ROOT, '../shared/corpus/apps');
const catalog = createCatalog(await loadBundle());
const request = (object: any, manager = 'ci') =>
  ({ verb: 'apply', object: placement(catalog, 'shop')(object), manager }) as const;
const applied = (object: any, live?: any, manager?: string): any =>
  write(request(object, manager), live, catalog, '2025-01-01T00:00:00Z');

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
  expect(restates(request(manifest), live, catalog)).toBe(expected);
});

test.skipIf(!existsSync(APPS))('the model finds nothing to do in any apply that is taken as restated', async () => {
  const manifests = await readSources(readdirSync(APPS).map((file) => join(APPS, file)));
  const skipped = manifests.flatMap(({ object }) => {
    const live = object['kind'] !== 'CustomResourceDefinition' && applied(object).object;
    return live && restates(request(object), live, catalog) ? [{ object, live }] : [];
  });
  expect(skipped.length).toBeGreaterThan(manifests.length / 2);
  for (const { object, live } of skipped) expect(applied(object, live)).toMatchObject({ object: live, caveats: [] });
});
