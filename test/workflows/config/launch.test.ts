import { describe, expect, test } from 'vitest';
import { generateConfigs } from '../../../src/workflows/config/generate.ts';
import { configMap, deployment, generate, manifests, offline, store } from './support.ts';

const FILE = '-config.file=/etc/mimir/mimir.yaml';
const TEXT = 'target: föund';
const base64 = (text) => Buffer.from(text).toString('base64');
const found = async (...objects) => (await generateConfigs(manifests(...objects), offline())).configs.length;

describe('finding containers', () => {
  test.each([
    ['grafana/mimir', 1],
    ['docker.io/grafana/mimir:2.13.0', 1],
    ['localhost:5000/hub/grafana/mimir:r1@sha256:ab', 1],
    ['grafana/mimirtool:2.13.0', 0],
    ['grafana/mimir-continuous-test', 0],
    ['example/mimir', 0],
  ])('%s', async (image, count) => expect(await found(deployment({ image, args: [] }))).toBe(count));

  test('a mirrored image is known by its flags', async () =>
    expect(await found(configMap(TEXT), deployment({ image: 'example/mimir' }))).toBe(1));

  test('every built-in workload counts, and a custom resource is passed over', async () => {
    const { metadata, spec } = deployment({ args: [] });
    const as = (apiVersion, kind, rest = { spec }) => ({ apiVersion, kind, metadata, ...rest });
    const workloads = [
      as('apps/v1', 'DaemonSet'),
      as('v1', 'Pod', { spec: spec.template.spec }),
      as('batch/v1', 'CronJob', { spec: { jobTemplate: { spec } } }),
    ];
    expect(await found(...workloads, as('example.com/v1', 'Deployment'))).toBe(3);
  });

  test('a container that runs something else is skipped aloud', async () => {
    const result = await generateConfigs(manifests(deployment({ command: ['sleep'], args: ['1d'] })), offline());
    expect(result).toMatchObject({ configs: [], caveats: [{ code: 'OTHER_COMMAND' }] });
  });

  test('one descriptor for two versions is a caveat', async () => {
    const both = manifests(deployment({ args: [] }), deployment({ args: [], image: 'grafana/mimir:2.0.0' }));
    expect((await generateConfigs(both, offline())).caveats).toMatchObject([{ code: 'SEVERAL_IMAGES' }]);
  });
});

describe('finding the file', () => {
  const mount = (mountPath, rest = {}) => ({ name: 'config', mountPath, ...rest });
  test.each(
    Object.entries({
      'two dashes': { args: [`-${FILE}`] },
      'two words': { args: ['-config.file', '/etc/mimir/mimir.yaml'] },
      'the last of two': { args: ['-config.file=/other.yaml', FILE] },
      'a command': { command: ['/bin/mimir', FILE], args: [] },
      'an init program': { command: ['/sbin/tini', '--', 'mimir'] },
      'a plain script': { command: ['sh', '-ec'], args: [`exec /bin/mimir \\\n  "${FILE}"\n`] },
      'a variable': { args: ['-config.file=$(DIR)/mimir.yaml'], env: [{ name: 'DIR', value: '/etc/mimir' }] },
      'a relative path': { args: ['-config.file=../mimir/./mimir.yaml'], workingDir: '/etc/other' },
      subPath: { args: ['-config.file=/app.yml'], volumeMounts: [mount('/app.yml', { subPath: 'mimir.yaml' })] },
      subPathExpr: {
        env: [{ name: 'F', value: 'mimir' }],
        volumeMounts: [mount('/etc/mimir/mimir.yaml', { subPathExpr: '$(F).yaml' })],
      },
      'the deepest mount': {
        volumeMounts: [mount('/etc/mimir/'), ...['/etc', '/etc/mimir/mim'].map((at) => mount(at, { name: 'scratch' }))],
      },
    }),
  )('%s', async (_, container) => {
    expect(await generate([configMap(TEXT), deployment(container)])).toMatchObject({
      config: { target: 'föund' },
      codes: [],
    });
  });

  const secret = { secret: { secretName: 's' } };
  const items = [{ key: 'k', path: 'mimir.yaml' }];
  test.each([
    ['data', secret, store('Secret', 's', { data: { 'mimir.yaml': base64(TEXT) } })],
    [
      'stringData',
      secret,
      store('Secret', 's', { data: { 'mimir.yaml': 'e30=' }, stringData: { 'mimir.yaml': TEXT } }),
    ],
    ['binaryData', undefined, store('ConfigMap', 'config', { binaryData: { 'mimir.yaml': base64(TEXT) } })],
    ['items', { configMap: { name: 'c', items } }, store('ConfigMap', 'c', { data: { k: TEXT, 'mimir.yaml': '{}' } })],
    [
      'a projected volume',
      { projected: { sources: [{ downwardAPI: {} }, { secret: { name: 's', items } }, { configMap: { name: 'x' } }] } },
      store('Secret', 's', { stringData: { k: TEXT } }),
    ],
  ])('%s', async (_, volume, source) => {
    expect((await generate([source, deployment({}, { volume })])).config.target).toBe('föund');
  });

  test("only the workload's namespace is searched", async () => {
    const inNamespace = (namespace) =>
      store('ConfigMap', 'config', { data: { 'mimir.yaml': `target: ${namespace}` } }, namespace);
    expect((await generate([inNamespace('metrics'), inNamespace('other'), deployment()])).config.target).toBe(
      'metrics',
    );
    await expect(generate([inNamespace('other'), deployment()])).rejects.toThrow(
      'app.yaml:2: Deployment metrics/mimir, container main: the configuration file comes from ConfigMap config, which is not in the input',
    );
  });

  test.each([
    ['no mount', deployment({ volumeMounts: [] })],
    ['an emptyDir', deployment({}, { volume: { emptyDir: {} } })],
    ['a missing key', deployment({ args: ['-config.file=/etc/mimir/other.yaml'] })],
  ])('%s is an error, or a caveat on request', async (_, workload) => {
    await expect(generate([configMap(TEXT), workload])).rejects.toMatchObject({ code: 'CONFIG_FILE_UNKNOWN' });
    const lenient = await generate([configMap(TEXT), workload], offline(), { unknownFile: 'warn' });
    expect(lenient).toMatchObject({ config: { target: 'all' }, codes: ['CONFIG_FILE_UNKNOWN'] });
  });

  test.each([
    ['COMMAND_UNKNOWN', [deployment({ command: ['sh', '-c', 'mimir -target=$T'], args: [] })]],
    ['COMMAND_UNKNOWN', [deployment({ command: ['sh', '-c', 'prepare\nmimir'], args: [] })]],
    ['INVALID_CONTAINER', [deployment({ args: ['-server.port', 80] })]],
    ['INVALID_FLAG', [deployment({ args: ['-config.file'] })]],
    ['CONFIG_FILE_UNKNOWN', [deployment({}, { volume: { hostPath: { path: '/etc' } } })]],
    ['INVALID_DATA', [store('Secret', 's', { data: { 'mimir.yaml': '!' } }), deployment({}, { volume: secret })]],
  ])('%s', (code, objects) => expect(generate(objects)).rejects.toMatchObject({ code }));
});

describe('variables', () => {
  const stores = [
    store('Secret', 's', { stringData: { A: 'secret-a', B: 'secret-b' } }),
    store('ConfigMap', 'c', { data: { B: 'map-b' } }),
  ];
  const inFlag = (text, container) => generate([...stores, deployment({ args: [`-target=${text}`], ...container })]);
  const inFile = (text, container, flag = '-config.expand-env') =>
    generate([...stores, configMap(text), deployment({ args: [FILE, flag], ...container })]);
  const from = (valueFrom) => ({ env: [{ name: 'V', valueFrom }] });

  test('env wins over envFrom, a later source over an earlier, and a value sees what came before it', async () => {
    const envFrom = [
      { secretRef: { name: 's' } },
      { configMapRef: { name: 'c' } },
      { prefix: 'P_', secretRef: { name: 's' } },
    ];
    const env = [
      { name: 'A', value: '$(A)+$(LATE)' },
      { name: 'LATE', value: 'late' },
    ];
    const { config, codes } = await inFlag('$(A) $(B) $(P_B) $$(A)', { env, envFrom });
    expect(config.target).toBe('secret-a+$(LATE) map-b secret-b $(A)');
    expect(codes).toEqual(['UNSET_VARIABLE']);
  });

  test.each([
    [{ secretKeyRef: { name: 's', key: 'A' } }, 'secret-a'],
    [{ configMapKeyRef: { name: 'c', key: 'B' } }, 'map-b'],
    [{ fieldRef: { fieldPath: 'metadata.namespace' } }, 'metrics'],
    [{ fieldRef: { fieldPath: "metadata.labels['zone']" } }, 'a'],
  ])('%j is known', async (valueFrom, target) => {
    expect(await inFlag('$(V)', from(valueFrom))).toMatchObject({ config: { target }, codes: [] });
  });

  test.each([
    from({ secretKeyRef: { name: 'absent', key: 'A' } }),
    from({ secretKeyRef: { name: 's', key: 'absent' } }),
    from({ fieldRef: { fieldPath: 'status.podIP' } }),
    from({ resourceFieldRef: { resource: 'limits.cpu' } }),
    { envFrom: [{ secretRef: { name: 'absent' } }] },
  ])('%j is said to be unknown, where it is used', async (container) => {
    const codes = ['UNKNOWN_VARIABLE'];
    expect(await inFlag('$(V)', container)).toMatchObject({ config: { target: '<unknown V>' }, codes });
    expect(await inFile('server: {port: ${V}}', container)).toMatchObject({
      config: { server: { port: '<unknown V>' } },
      codes,
    });
    expect((await inFile('# ${V}\n{}', container)).codes).toEqual([]);
  });

  test.each([
    ['$V ${V} ${V:other}', 'v v v'],
    ['${EMPTY:a:b} ${UNSET:-x}', 'a:b -x'],
    ['a$UNSET$$$1b', 'ab'],
    ['$ $(V) 5$', '$ $(V) 5$'],
  ])('%s in the file', async (text, target) => {
    const env = [{ name: 'V', value: 'v' }, { name: 'EMPTY' }];
    expect((await inFile(`target: '${text}'`, { env })).config.target).toBe(target);
    expect((await inFile(`target: '${text}'`, { env }, '-config.expand-env=false')).config.target).toBe(text);
  });

  test.each([{}, { envFrom: [{ secretRef: { name: 'absent' } }] }])(
    'a dollar sign in a password is reported without what follows it',
    async (container) => {
      for (const password of ['abc$hunter2', 'abc${hunter2!}']) {
        const result = await inFile(`blocks_storage: {secret_access_key: ${password}}`, container);
        expect(result.codes).toHaveLength(1);
        expect(JSON.stringify(result)).not.toContain('hunter2');
      }
    },
  );

  test('variables that double each other are refused', async () => {
    const env = [{ name: 'A', value: 'x' }, ...Array(60).fill({ name: 'A', value: '$(A)$(A)' })];
    await expect(inFlag('', { env })).rejects.toThrow('expands past 128 KiB');
  });
});
