import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { fieldwise, folder } from '../../support/cli.ts';

const EXAMPLE = ['plan', '-f', 'examples/plan/app.yaml', '--live', 'examples/plan/live.yaml'];
const app = readFileSync('examples/plan/app.yaml', 'utf8');
const configMap = (name, data = '{}') =>
  `---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: ${data}\n`;

async function planOf(manifest, ...flags) {
  const live = flags.includes('--live') ? [] : ['--live', 'examples/plan/live.yaml'];
  const { code, stdout } = await fieldwise(['plan', '-f', '-', '-o', 'json', ...live, ...flags], { input: manifest });
  return { code, ...JSON.parse(stdout) };
}

describe.concurrent('plan', () => {
  test('the README shows what it really prints', async () => {
    const readme = readFileSync('README.md', 'utf8');
    const diff = ['diff', 'examples/diff/before.yaml', 'examples/diff/after.yaml'];
    for (const args of [EXAMPLE.with(2, 'examples/plan/cache.yaml'), EXAMPLE, diff])
      expect(readme).toContain(`$ fieldwise ${args.join(' ')}\n${(await fieldwise(args)).stdout}`);
  });

  test.for([
    [[], 3],
    [['--force-conflicts'], 1],
    [['--force-conflicts', '--fail-on', 'refused'], 0],
    [['--fail-on', 'refused'], 3],
    [['--server-side=false'], 1],
    [['--server-side=false', '--force-conflicts'], 2],
    [['--server-side=maybe'], 2],
    [['--kube-version', 'latest'], 2],
    [['--field-manager', ''], 2],
  ] as const)('with %j it exits %i', async ([flags, code]) => {
    expect((await fieldwise([...EXAMPLE, ...flags])).code).toBe(code);
  });

  test('one bad object does not stop the others', async () => {
    const { code, objects } = await planOf(
      [
        configMap('a', '{port: 80}'),
        '---\nreplicas: 3\n',
        '---\napiVersion: batch/v1\nkind: Job\nmetadata: {generateName: run-}\n',
        '---\napiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: b}\n',
        '---\napiVersion: example.com/v1\nkind: Thing\nmetadata: {name: c}\n',
        configMap('d'),
      ].join(''),
    );
    expect(code).toBe(3);
    expect(objects).toMatchObject([
      { action: 'invalid', source: { line: 2 }, errors: [{ code: 'WRONG_TYPE', field: '.data.port' }] },
      { action: 'invalid', errors: [{ field: '.apiVersion' }, { field: '.kind' }, { field: '.metadata.name' }] },
      { action: 'invalid', name: 'run-', errors: [{ message: expect.stringContaining('kubectl create') }] },
      { action: 'invalid', errors: [{ code: 'NOT_SERVED', message: expect.stringContaining('policy/v1') }] },
      { action: 'create', caveats: [{ code: 'NO_SCHEMA' }] },
      { action: 'create', namespace: 'default' },
    ]);
  });

  test.for([
    ['# nothing\n---\n', /no objects in standard input/],
    [`${configMap('a')}---\nkind: [Secret\ndata: hunter2\n`, /<stdin>:\d+: /],
  ] as const)('input that cannot be planned is an error', async ([input, message]) => {
    const { code, stdout, stderr } = await fieldwise(['plan', '-f', '-', '--live', 'examples/plan/live.yaml'], {
      input,
    });
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/hunter2|\bat .*:\d+:\d+/);
  });

  test('an object that the input has twice is applied twice', async () => {
    const { objects } = await planOf(configMap('a', '{x: one}') + configMap('a', '{z: two}'));
    expect(objects[1]).toMatchObject({ action: 'update', caveats: [{ code: 'DUPLICATE_OBJECT' }] });
    expect(objects[1].result.data).toEqual({ z: 'two' });
  });

  test('a change of an immutable field is flagged, and still shown', async () => {
    const [, worker] = (await planOf(app.replaceAll('{app: worker}', '{app: jobs}'))).objects;
    expect(worker).toMatchObject({ action: 'invalid', errors: [{ code: 'IMMUTABLE_FIELD', field: '.spec.selector' }] });
    expect(worker.changes).toContainEqual(
      expect.objectContaining({ field: '.spec.selector.matchLabels.app', after: 'jobs' }),
    );
    expect(worker).not.toHaveProperty('result');
  });

  test('--ignore hides changes and says how many, but hides no refusal', async () => {
    const ignore = [
      '--ignore',
      '.spec.template.spec.containers[*].image',
      '--ignore',
      '/data',
      '--ignore',
      '/spec/replicas',
    ];
    expect(await planOf(app, ...ignore)).toMatchObject({
      code: 3,
      objects: [{ action: 'conflict', changes: [{}] }, {}, {}],
    });
    expect(await planOf(app, ...ignore, '--force-conflicts')).toMatchObject({
      code: 0,
      summary: { hiddenChanges: 3, unchanged: 3, restartsPods: 1 },
    });
  });
});

test('rules hide objects and fields, never a refusal, and --strict fails on a stale one', async () => {
  const dir = folder({
    'all.yaml': 'ignore_rules:\n- match: [{op: remove, path: /kind}]\n',
    'some.yaml': [
      'ignore_rules: [{match: [{op: test, path: /kind, value: Secret}]}]',
      'patch_rules: [{remove_field: /spec/replicas}, {remove_field: /spec/template/spec/containers/0/image}, {remove_field: /spec/nothing}]',
    ].join('\n'),
  });
  expect(await planOf(app, '--rules', `${dir}/all.yaml`)).toMatchObject({
    code: 3,
    objects: [{ action: 'conflict' }],
    summary: { hiddenObjects: 2 },
  });
  const some = ['--rules', `${dir}/some.yaml`, '--force-conflicts'];
  expect(await planOf(app, ...some)).toMatchObject({
    code: 0,
    staleRules: [{ name: 'Remove /spec/nothing' }],
    summary: { hiddenObjects: 1, hiddenChanges: 2 },
  });
  expect((await planOf(app, ...some, '--strict')).code).toBe(1);
});

test('--previous tells drift from the user’s changes, and lists what left the set', async () => {
  const previous = app.replace('worker:1.5', 'worker:1.4') + configMap('gone');
  const dir = folder({ 'previous.yaml': previous });
  const { objects, leftBehind } = await planOf(
    app.slice(0, app.lastIndexOf('---')),
    '--force-conflicts',
    '--previous',
    `${dir}/previous.yaml`,
  );
  expect(objects).toMatchObject([
    { changes: [{ field: '.spec.replicas', origin: 'drift' }] },
    { changes: [{ origin: 'manifest' }] },
  ]);
  expect(leftBehind).toMatchObject([
    { name: 'payments', live: 'found' },
    { name: 'gone', live: 'absent' },
  ]);
});

test('a warning that many objects share is printed once', async () => {
  const map = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'late' } });
  const objects = [
    ...['a', 'b', 'c', 'd'].map(map),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'late' } },
  ];
  const input = objects.map((one) => JSON.stringify(one)).join('\n');
  const { stdout } = await fieldwise(['plan', '-f', '-', '--live', 'examples/plan/live.yaml'], { input });
  expect(stdout.match(/^warning: .*/gm)).toEqual([
    expect.stringContaining('ConfigMap late/b and 2 more: fails unless'),
  ]);
});
