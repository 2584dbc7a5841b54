// The repairs, on a cluster whose controllers write too.
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { connect } from '../../../src/io/cluster/client.ts';
import { entryStore } from '../../../src/io/cluster/entry-store.ts';
import { connectedState } from '../../../src/io/cluster/state.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import type { RepairRequest } from '../../../src/workflows/ownership/advice/commands.ts';
import { proposeRepair, proposeUndo } from '../../../src/workflows/ownership/repairs/repair.ts';
import type { EntryStore } from '../../../src/workflows/ownership/repairs/write-back.ts';
import { folder } from '../../support/cli.ts';
import { configMap } from '../../support/client.ts';
import { controllersRun, fullCluster } from '../../support/cluster.ts';
import {
  RESOURCES,
  containerOf,
  claimsIn,
  deployment,
  managersIn,
  valuesOf,
  workbench,
} from '../../support/ownership.ts';
import fc from 'fast-check';

const plane = fullCluster();
const REPAIRS = Number(process.env['REPAIRS'] ?? 30);
beforeAll(() => controllersRun(plane));

test('why takes the manifest that an entry no longer shows, and a takeover says that it leaves a scaling', async () => {
  const { apply, kubectl, json } = await workbench(plane);
  const manifest = deployment('web', {}, { replicas: 2 });
  const file = join(folder({ 'web.json': JSON.stringify(manifest) }), 'web.json');
  await apply('ci', manifest);
  await kubectl('scale deploy web --replicas 3');
  const inManifest = async (...more) =>
    (await json('why deploy/web .spec.replicas', ...more)).objects[0].fields[0].inManifest;
  expect([await inManifest(), await inManifest('--manifest', file)]).toEqual([false, true]);
  const takeover = async (...more) => (await json('takeover deploy/web --to ci --yes', ...more)).objects[0];
  expect(await takeover()).toMatchObject({ status: 'unchanged', caveats: [{ code: 'SCALED_BY_HAND' }] });
  expect(await takeover('--from', 'kubectl')).toMatchObject({ status: 'done' });
  expect((await apply('ci', manifest)).spec.replicas).toBe(2);
});

test('the patch for a list item that no apply removes takes out the whole item', async () => {
  const { kubectl, json, patch, paste, get } = await workbench(plane);
  await kubectl('apply -f -', deployment('web'));
  const before = (await get('deployments', 'web')).spec;
  const containers = [{ name: 'web', env: [{ name: 'X', value: '1' }] }];
  for (const added of [containers, [{ name: 'debug', image: 'debug:1' }]]) {
    await patch('kubectl-edit', 'deployments', 'web', { spec: { template: { spec: { containers: added } } } });
    const { nextApply } = (await json('takeover deploy/web --to kubectl-client-side-apply --yes')).objects[0];
    expect(nextApply.strays).toHaveLength(1);
    await paste(nextApply.strays[0].command);
    expect((await get('deployments', 'web')).spec).toEqual(before);
  }
});

test('after a takeover a dropped field goes, as was foretold, and undo restores the entries', async () => {
  const { apply, kubectl, json, command, get } = await workbench(plane);
  await kubectl('create -f -', deployment('web', { env: [{ name: 'OLD', value: '1' }] }));
  await kubectl('label deploy web by=hand');
  await apply('ci', deployment('web'));
  const before = await get('deployments', 'web');
  expect(containerOf(before).env).toHaveLength(1);

  expect((await command('takeover deploy/web --to ci --yes')).code).toBe(0);
  expect(managersIn(await get('deployments', 'web'))).toEqual(['ci']);
  expect((await command('undo --yes')).code).toBe(0);
  expect(claimsIn(await get('deployments', 'web'))).toEqual(claimsIn(before));
  expect((await json('undo --yes')).summary).toMatchObject({ done: 0, unchanged: 1 });
  expect((await command('undo --yes')).stderr).toContain('for an earlier one, name its record');

  const { nextApply } = (await json('takeover deploy web --to ci --yes')).objects[0];
  expect(valuesOf(await get('deployments', 'web'))).toEqual(valuesOf(before));
  expect(nextApply.restartsPods).toBe(true);
  expect(nextApply.changes.map(({ field }: any) => field)).toEqual([
    '.metadata.labels.by',
    '.spec.template.spec.containers[name="web"].env[name="OLD"]',
  ]);
  const after = await apply('ci', deployment('web'));
  expect([after.metadata.labels, containerOf(after).env]).toEqual([undefined, undefined]);

  // What the apply has removed since gets no owner back.
  await command('undo --yes');
  const undone = await get('deployments', 'web');
  expect(managersIn(undone)).toEqual(['ci', 'kubectl-create']);
  expect(JSON.stringify(claimsIn(undone))).not.toContain('OLD');
});

test('after a disown, dropping replicas and resources keeps them', async () => {
  const { apply, command, json } = await workbench(plane);
  for (const name of ['web', 'control']) await apply('ci', deployment(name, RESOURCES, { replicas: 2 }));
  const fields = ['--field', '.spec.replicas', '.spec.template.spec.containers[*].resources'];
  expect((await command('disown deploy web --manager ci --yes', ...fields)).code).toBe(0);
  const [kept, reset] = [await apply('ci', deployment('web')), await apply('ci', deployment('control'))];
  expect([kept.spec.replicas, containerOf(kept).resources]).toEqual([2, RESOURCES.resources]);
  expect([reset.spec.replicas, containerOf(reset).resources]).toEqual([1, {}]);

  const origins = (await json('blame deploy/web')).objects[0].fields.map((one: any) => [one.field, one.origin]);
  expect(Object.fromEntries(origins)).toMatchObject({ '.spec.replicas': 'unowned', '.spec.strategy.type': 'default' });
  await command('takeover deploy/web --to ci --field .spec.replicas --yes');
  expect((await apply('ci', deployment('web'))).spec.replicas).toBe(1);
});

test('disown refuses a client-side applier, and the order that it prints keeps the values', async () => {
  const { kubectl, command, paste, get } = await workbench(plane);
  await kubectl('apply -f -', deployment('web', RESOURCES, { replicas: 2 }));
  const fields = ['/spec/replicas', '/spec/template/spec/containers/0/resources/*'].flatMap((one) => ['--field', one]);
  const refused = await command('disown deploy/web --manager kubectl-client-side-apply --yes -o json', ...fields);
  expect(refused.code).toBe(3);
  expect(managersIn(await get('deployments', 'web'))).toEqual(['kubectl-client-side-apply']);

  for (const step of JSON.parse(refused.stdout).objects[0].steps) if (step.command) await paste(step.command);
  await kubectl('apply --server-side -f -', deployment('web'));
  const after = await get('deployments', 'web');
  expect([after.spec.replicas, containerOf(after).resources]).toEqual([2, RESOURCES.resources]);
});

test(`in ${REPAIRS} random repairs, raced by a second writer, no value changes and no write is lost`, async () => {
  const { apply, patch, get, env, namespace } = await workbench(plane);
  const client = await connect({ env, namespace });
  const [clusterState, real] = [connectedState(client), entryStore(client)];
  const name = fc.constantFrom('ci', 'kubectl', 'argocd-controller', 'helm', 'kubectl-edit');
  const fields = fc
    .subarray(['.metadata.labels.a', '.metadata.labels.b', '.metadata.labels.c'])
    .map((list) => list.map(parsePattern));
  const request = fc.oneof(
    fc.record({ command: fc.constant('takeover'), to: name, from: fc.array(name, { maxLength: 1 }), fields }),
    fc.record({ command: fc.constant('disown'), manager: name, fields }),
    fc.record({ command: fc.constant('migrate'), to: name }),
    fc.constant('undo'),
  ) as fc.Arbitrary<RepairRequest | 'undo'>;
  const rounds = fc.sample(
    fc.record({ request, writer: name, key: fc.constantFrom('a', 'b', 'c'), races: fc.integer({ min: 1, max: 3 }) }),
    { seed: 5, numRuns: 10 * REPAIRS },
  );

  const labels = { a: '0', b: '0', c: '0' };
  const targets = [
    { plural: 'deployments', object: { ...deployment('web', {}, { replicas: 0 }), metadata: { name: 'web', labels } } },
    ...['a', 'b', 'c', 'd', 'e'].map((one) => ({
      plural: 'configmaps',
      object: configMap(one, { key: 'value' }, labels),
    })),
  ];
  let [done, lostRaces, serial] = [0, 0, 0];
  const rehearse = async ({ plural, object }: (typeof targets)[number], share: typeof rounds) => {
    await apply('ci', object);
    let recorded: any[] = [];
    for (const { request: wanted, writer, key, races } of share) {
      if (done >= REPAIRS) break;
      const live = await patch(writer, plural, object.metadata.name, {
        metadata: { labels: { [key]: `v${serial++}` } },
      });
      const proposal =
        wanted === 'undo'
          ? await proposeUndo({ command: '', time: '', server: '', objects: recorded }, { clusterState })
          : await proposeRepair({ objects: [live], clusterState, request: wanted });
      if (!proposal.report.summary.pending) continue;

      const annotations: Record<string, string> = {};
      const race = async () => {
        const note = { [`race-${Object.keys(annotations).length}`]: `v${serial++}` };
        Object.assign(annotations, note);
        await patch('racer', plural, object.metadata.name, { metadata: { annotations: note } });
      };
      const store: EntryStore = {
        ...real,
        async replace(current, entries, dryRun) {
          // The first write comes just ahead of the patch, and the others at the same time as one.
          const count = Object.keys(annotations).length;
          const racing = dryRun || count >= races ? undefined : race();
          if (count === 0) await racing;
          const [answer] = await Promise.all([real.replace(current, entries, dryRun), racing]);
          lostRaces += Number(answer.status === 'raced');
          return answer;
        },
      };
      const record = (objects: readonly any[]) => void (recorded = [...objects]);
      const { summary, objects } = await proposal.commit({ store, record, reviewed: false });
      expect(objects.flatMap(({ errors }) => errors)).toEqual([]);
      done += summary.done;

      const after = await get(plural, object.metadata.name);
      const expected = valuesOf(live);
      Object.assign(expected.metadata.annotations, annotations);
      expect(valuesOf(after)).toEqual(expected);
      const racer = claimsIn(after).find(({ manager }: any) => manager === 'racer');
      for (const note of Object.keys(annotations))
        expect(racer.fieldsV1['f:metadata']['f:annotations']).toHaveProperty([`f:${note}`]);
    }
  };
  await Promise.all(
    targets.map((target, index) =>
      rehearse(
        target,
        rounds.filter((_, at) => at % targets.length === index),
      ),
    ),
  );
  expect(done).toBeGreaterThanOrEqual(REPAIRS);
  expect(lostRaces).toBeGreaterThanOrEqual(REPAIRS);
});
