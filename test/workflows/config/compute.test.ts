import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDuration } from '../../../src/model/text/go-time.ts';
import { markDefaults, reduceConfigs, removeDefaults } from '../../../src/workflows/config/defaults.ts';
import { EARLY, LATER, configMap, deployment, generate, manifests, offline } from './support.ts';
import * as units from '../../../src/workflows/config/descriptor/units.ts';

const compute = (file, args = [], method = offline()) =>
  generate([configMap(file), deployment({ args: [...args, '-config.file=/etc/mimir/mimir.yaml'] })], method);

test('the defaults are in their printed form', async () => {
  expect((await compute('{}', [], offline(EARLY))).config).toEqual({
    target: 'all',
    server: {
      port: 8080,
      verbose: false,
      timeout: '30s',
      peers: [],
      external_url: '',
      initial_stream_window_size: '63KiB1023B',
    },
    limits: { rate: 10, retention: '0s', trackers: {} },
    blocks_storage: { region: '', secret_access_key: '' },
  });
});

test.each([
  ['server: {port: 1}', ['-server.port=2', '--server.port', '0x10'], { server: { port: 16 } }],
  ['server: {verbose: yes, port: 1_000}', [], { server: { verbose: true, port: 1000 } }],
  ['target: 1.10\nserver: {peers: [on, 010]}', [], { target: '1.10', server: { peers: ['on', '010'] } }],
  ['server: {peers: [a]}', ['-server.peer=b,c'], { server: { peers: ['a', 'b,c'] } }],
  [
    'limits: {retention: 336h}',
    ['-server.timeout=1.5h'],
    { limits: { retention: '2w' }, server: { timeout: '1h30m0s' } },
  ],
  ['{}', ['-server.window=1536KB', '-limits.rate', '-1'], { server: { initial_stream_window_size: '1MiB512KiB' } }],
  ['{}', ['-limits.trackers=a:{x="1:2"}; b:{}'], { limits: { trackers: { a: '{x="1:2"}', b: '{}' } } }],
  ['limits: {relabel: [{regex: 1}]}', [], { limits: { relabel: [{ regex: '1', action: 'replace', separator: ';' }] } }],
  ['{}', ['-blocks.secret-access-key=x'], { blocks_storage: { secret_access_key: '********' } }],
  ['{}', ['-server.url=http://u:p@h/a@b'], { server: { external_url: `http://u:${'%2A'.repeat(8)}@h/a@b` } }],
  ['{}', ['-vault.username=u', '-mem-ballast-size-bytes', '1'], { vault: { auth: { userpass: { username: 'u' } } } }],
  ['common: {storage: &s {region: a}}\nblocks_storage: {<<: *s}', [], { blocks_storage: { region: 'a' } }],
  ['common: {storage: {region: a}}', [], { blocks_storage: { region: 'a' } }],
  ['blocks_storage: {region: b}\ncommon: {storage: {region: a}}', [], { blocks_storage: { region: 'b' } }],
  ['blocks_storage: {region: b}', ['-common.region=c'], { blocks_storage: { region: 'c' } }],
  ['{}', ['-blocks.region=d', '-common.region=c'], { blocks_storage: { region: 'd' } }],
  ['target: first\n---\ntarget: second', [], { target: 'first' }],
])('%j with %j', async (file, args, config) => expect(await compute(file, args)).toMatchObject({ config, codes: [] }));

test('a null zeroes in an early release and keeps the default in a later one', async () => {
  const file = 'target:\nserver:';
  expect((await compute(file, [], offline(EARLY))).config).toMatchObject({ target: '', server: { port: 0 } });
  expect((await compute(file)).config).toMatchObject({ target: 'all', server: { port: 8080 } });
});

test('only an early release accepts an empty file', async () => {
  expect((await compute('# nothing\n', [], offline(EARLY))).config.target).toBe('all');
  await expect(compute('# nothing\n')).rejects.toThrow('the configuration file is empty');
});

test.each([
  ['server: {prot: 1}', [], { server: { prot: 1, port: 8080 } }, 'did you mean server.port?'],
  ['server.port: 1', [], { 'server.port': 1, server: { port: 8080 } }, 'server.port is not in the descriptor'],
  ['server: {password:abc}', [], { server: { port: 8080 } }, 'a malformed key in server is not'],
  ['hidden: {password: x}', [], { hidden: { password: '********' } }, 'hidden is not in the descriptor'],
  ['{}', ['-hidden', 'x', '-target=a'], { target: 'a' }, '-hidden is not in the descriptor'],
  ['{}', ['-server.opens=noon'], { server: { opens: 'noon' } }, 'unfamiliar type'],
  [
    '{}',
    ['-server.verbose', 'false', '-target=a'],
    { server: { verbose: true }, target: 'all' },
    'after -server.verbose',
  ],
  ['target: b', ['stray', '-target=a'], { target: 'b' }, 'the first argument is not a flag'],
])('%j with %j has a caveat', async (file, args, config, words) => {
  expect(await compute(file, args)).toMatchObject({ config, said: expect.stringContaining(words) });
});

test.each([
  ['server: {port: hunter2}', [], 'server.port in the configuration file must be a whole number'],
  ['server: hunter2', [], 'server in the configuration file must be a map'],
  ['target: [hunter2]', [], 'must be a string'],
  ['target: a\ntarget: hunter2', [], 'line 2 of the configuration file: a key is repeated'],
  ['server: {}\ntarget: *hunter2', [], 'line 2 of the configuration file'],
  ['{}', ['-server.timeout=1d'], '-server.timeout must be a duration'],
  ['{}', ['-server.verbose=hunter2'], '-server.verbose must be true or false'],
])('%j with %j is refused', async (file, args, words) => {
  const error = await compute(file, args).catch((caught) => caught);
  expect(error.message).toContain(words);
  expect(error.message).toMatch(/^app.yaml:2: Deployment metrics\/mimir/);
  expect(error.message + error.hint).not.toContain('hunter2');
});

test.each([{}, [], { blockEntries: 1 }, { blockEntries: [{}] }])('%j is not a descriptor', (tree) => {
  expect(() => offline(tree)).toThrow('d.json is not a configuration descriptor');
});

test('durations and sizes read back as they are written', () => {
  fc.assert(
    fc.property(fc.bigInt(0n, 2n ** 63n - 1n), (amount) => {
      const milliseconds = amount - (amount % 1_000_000n);
      expect(parseDuration(units.formatGoDuration(-amount))).toBe(-amount);
      expect(units.parsePrometheusDuration(units.formatPrometheusDuration(milliseconds))).toBe(milliseconds);
      expect(units.parseSize(units.formatSize(amount))).toBe(amount);
    }),
    { seed: 1 },
  );
});

test.each(['', '1', 'h', '.s', '1h ', '1.2.3s', '2562048h'])('%j is not a Go duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

const defaults = { a: { port: 80, name: 'x' }, same: { on: true }, list: ['p', 'q'], none: null, map: {}, empty: [] };
const config = { ...defaults, a: { port: '80', name: 'x' }, list: ['p'], extra: { key: 1, gone: null } };

test('removing defaults keeps a changed list whole', () => {
  expect(removeDefaults(config, defaults)).toEqual({ a: { port: '80' }, list: ['p'], extra: config.extra });
});

test('marking goes item by item, and prunes nulls and empty maps', () => {
  expect(markDefaults(config, defaults)).toEqual({
    a: { port: '80', name: '"x" (default)' },
    same: { on: 'true (default)' },
    list: ['"p" (default)'],
    none: '<nil> (default)',
    empty: [],
    extra: { key: 1 },
  });
});

test('a block with no known default is kept, and named', async () => {
  const kept = { newer: { on: true }, limits: { trackers: { a: '{}' } } };
  const { configs } = await reduceConfigs(manifests({ target: 'all', ...kept }), offline());
  expect(configs[0].config).toEqual(kept);
  expect(configs[0].caveats).toMatchObject([{ message: expect.stringMatching(/: newer$/) }]);
});

test.each([
  'sasl_password',
  'sasl_oauthbearer_token',
  'sasl_msk_iam_access_key',
  'sasl_msk_iam_secret_key',
  'sasl_msk_iam_session_token',
  'client_secret',
])('%s is masked, whether or not the descriptor has it', async (name) => {
  const field = { kind: 'field', name, fieldType: 'string', fieldDefaultValue: '' };
  const tree = {
    ...LATER,
    blockEntries: [...LATER.blockEntries, { kind: 'block', name: 'kafka', blockEntries: [field] }],
  };
  for (const method of [offline(), offline(tree)]) {
    const { config } = await compute(`kafka: {${name}: hunter2, sasl_username: me}`, [], method);
    expect(config.kafka).toEqual({ [name]: '********', sasl_username: 'me' });
  }
});

test.each([
  ['2.13.0', 'a b '],
  ['2.14.0', 'ab'],
  ['3.0.0-rc.1', 'ab'],
  ['latest', 'ab'],
])('Mimir %s reads a variable of two lines as %j', async (tag, target) => {
  const container = {
    image: `localhost:5000/grafana/mimir:${tag}`,
    args: ['-config.file=/etc/mimir/mimir.yaml', '-config.expand-env'],
    env: [{ name: 'TARGET', value: 'a\nb\n' }],
  };
  expect((await generate([configMap('target: "${TARGET}"'), deployment(container)])).config.target).toBe(target);
});
