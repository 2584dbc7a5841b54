// Objects that need a Namespace or a CRD of the same apply, against what kubectl then does.
import { expect, test } from 'vitest';
import { folder } from '../../support/cli.ts';
import { configMap } from '../../support/client.ts';
import { sharedCluster } from '../../support/cluster.ts';
import { asText, codesOf, eventually, namespaceNamed, onCluster, widget, widgetCrd } from '../../support/live-plan.ts';

const cluster = sharedCluster();
const inNamespace = (object: any, namespace: string) => ({ ...object, metadata: { ...object.metadata, namespace } });
const SETS = {
  NO_NAMESPACE: (name) => [inNamespace(configMap('a'), name), namespaceNamed(name)],
  CRD_NOT_INSTALLED: (name) => [
    widgetCrd(`${name}.example.com`),
    inNamespace(widget(`${name}.example.com`), 'default'),
  ],
};
const plan = async (set, ...args) => {
  const { code, stdout } = await onCluster(cluster, ['plan', '-f', '-', '-o', 'json', ...args], set);
  return { code, objects: JSON.parse(stdout).objects };
};

test.each(Object.keys(SETS))('%s: the first apply fails, and the second passes', async (code) => {
  const set = SETS[code](`order-${code.length}`);
  const snapshot = `${folder()}/snapshot.jsonl`;
  await onCluster(cluster, ['snapshot', '-f', '-', '--output-file', snapshot], set);
  for (const args of [[], ['--engine', 'local'], ['--server-side=false'], ['--live', snapshot]]) {
    const planned = await plan(set, ...args);
    expect([planned.code, planned.objects.flatMap(({ errors }) => errors)], args.join(' ')).toMatchObject([
      3,
      [{ code, message: expect.stringContaining('a second run would pass') }],
    ]);
  }
  for (const client of ['argocd', 'flux']) expect((await plan(set, '--client', client)).code).toBe(1);

  const saved = await plan(set, '--live', `${folder({ 'a.json': asText([namespaceNamed('other')]) })}/a.json`);
  expect([saved.code, codesOf(saved.objects.flatMap(({ warnings }) => warnings))]).toEqual([
    1,
    [code === 'NO_NAMESPACE' ? 'NAMESPACE_COMES_LATER' : code],
  ]);

  const passes = async () => (await cluster.kubectl(['apply', '--server-side', '-f', '-'], asText(set))).code === 0;
  expect(await passes()).toBe(false);
  await eventually(passes);
});

test('no second run is promised to an object that is refused for another reason too', async () => {
  const set = [inNamespace(configMap('Bad_Name'), 'order-bad'), namespaceNamed('order-bad')];
  const { errors } = (await plan(set)).objects[0];
  expect([errors.length, JSON.stringify(errors).includes('second run')]).toEqual([2, false]);
});

test('nor to an object that its own earlier copy keeps out', async () => {
  const copy = (value) => ({ ...inNamespace(configMap('order-twice', { value }), 'default'), immutable: true });
  const { errors } = (await plan([copy('1'), copy('2')])).objects[1];
  expect([codesOf(errors), JSON.stringify(errors).includes('second run')]).toEqual([['IMMUTABLE_FIELD'], false]);
});
