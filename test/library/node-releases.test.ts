import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { audit, helmPlan, render } from '../../src/library/node.ts';
import { fieldwise } from '../support/cli.ts';

const LIVE = 'test/workflows/ownership/fixtures/live.yaml';
const text = (file) => ({ file, text: readFileSync(file, 'utf8') });
const printed = async (line) => JSON.parse((await fieldwise([...line.split(' '), '-o', 'json'])).stdout);

test('audit gives the report of the command', async () => {
  const report = await audit(text(LIVE));
  expect(report.findings.length).toBeGreaterThan(0);
  expect(JSON.parse(render(report, 'json'))).toEqual(await printed(`audit --live ${LIVE}`));
});

test('an audit of nothing is refused, and never clean', async () => {
  await expect(audit([])).rejects.toMatchObject({ code: 'NO_OBJECTS' });
  await expect(audit(text(LIVE), { namespace: 'misspelt' })).rejects.toMatchObject({ code: 'NO_OBJECTS' });
  await expect(audit(undefined as any)).rejects.toMatchObject({ code: 'USAGE' });
});

test('helmPlan gives the plan of the command', async () => {
  const [manifest, live] = ['examples/plan/app.yaml', 'examples/plan/live.yaml'];
  const options = { manifest: text(manifest), live: text(live), namespace: 'shop', takeOwnership: true };
  const report = await helmPlan('shop', options);
  const expected = await printed(`helm plan shop -n shop --manifest ${manifest} --live ${live} --take-ownership`);
  expect(report.objects).toHaveLength(3);
  const verdicts = ({ objects }) => objects.map(({ name, action, changes }) => ({ name, action, changes }));
  expect(verdicts(JSON.parse(render(report, 'json')))).toEqual(verdicts(expected));
  expect([report.release, report.outcome]).toEqual([expected.release, expected.outcome]);
});

test.each([
  { live: undefined },
  { serverSide: true },
  { helmVersion: '3' },
  { rollback: -1 },
  { rollback: 1, rollbackOnFailure: true },
  { rollback: 1, manifest: [] },
  { set: ['mode=slow'] },
])('helmPlan refuses %o', async (options: any) => {
  await expect(helmPlan('web', { live: [], ...options })).rejects.toMatchObject({ code: 'USAGE' });
});

test('an empty manifest is refused, and not taken for the stored one', async () => {
  await expect(helmPlan('web', { live: [], manifest: [] })).rejects.toMatchObject({ code: 'NO_OBJECTS' });
});
