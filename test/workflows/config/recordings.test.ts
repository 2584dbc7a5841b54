// Compares with what real builds of Mimir printed. `--reporter=verbose` shows the share of values reproduced.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { equal, isEmpty, isMap } from '../../../src/model/object/value.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { formatYaml } from '../../../src/model/yaml/write.ts';
import { reduceConfigs } from '../../../src/workflows/config/defaults.ts';
import { thirdPartyOrSkip } from '../../support/third-party.ts';
import { configMap, deployment, generate, manifests, offline } from './support.ts';

const RECORDINGS = thirdPartyOrSkip('compat/mimir');
const text = (...path) => readFileSync(join(RECORDINGS, ...path), 'utf8');
const yaml = (...path) => parseYaml(text(...path), path.join('/'));
const lines = (...path) =>
  existsSync(join(RECORDINGS, ...path))
    ? text(...path)
        .trim()
        .split('\n')
    : [];

/** Each scalar, list and empty map, by its path. */
const leaves = (value, path = '') =>
  isMap(value) && !isEmpty(value)
    ? Object.entries(value).flatMap(([key, inner]) => leaves(inner, `${path}.${key}`))
    : [[path, value]];

const replay = (version, name, method) =>
  generate(
    [
      configMap(text(version, name, 'config.yaml')),
      deployment({
        args: lines(version, name, 'args').map((arg) => arg.replace('=config.yaml', '=mimir.yaml')),
        workingDir: '/etc/mimir',
        env: lines(version, name, 'env').map((line) => ({ name: line.split('=')[0], value: line.split('=')[1] })),
      }),
    ],
    method,
  );

for (const [version, share] of RECORDINGS ? Object.entries({ '2.0.0': 1, '2.13.0': 0.96 }) : []) {
  describe(`Mimir ${version}`, () => {
    const method = offline(yaml(version, 'config-descriptor.json'));
    const defaults = new Map(leaves(yaml(version, 'defaults.yaml')));
    const cases = readdirSync(join(RECORDINGS, version));

    test.for(['defaults', ...cases.filter((name) => existsSync(join(RECORDINGS, version, name, 'printed.yaml')))])(
      '%s: every computed value is the printed one, and nothing that the case sets is missing',
      async (name, { annotate }) => {
        const bare = name === 'defaults';
        const printed = new Map(leaves(bare ? yaml(version, 'defaults.yaml') : yaml(version, name, 'printed.yaml')));
        const result = await (bare ? generate([deployment({ args: [] })], method) : replay(version, name, method));
        const computed = new Map(leaves(result.config));
        expect([...computed].filter(([path, value]) => !equal(value, printed.get(path)))).toEqual([]);
        expect(
          [...printed].filter(([path, value]) => !computed.has(path) && !equal(value, defaults.get(path))),
        ).toEqual([]);
        expect(computed.size / printed.size).toBeGreaterThanOrEqual(share);
        await annotate(`${computed.size} of ${printed.size} values`);
      },
    );

    test('the key that Mimir refused is reported', async () => {
      const { codes, said } = await replay(version, '4-unknown-key', method);
      expect(codes).toEqual(['UNKNOWN_KEY']);
      expect(said).toContain('server.http_port');
    });
  });
}

test.skipIf(!RECORDINGS)('marking gives the text that k8s-diff wrote', async () => {
  const printed = manifests(yaml('2.0.0', '2-durations-lists-maps', 'printed.yaml'));
  const { configs } = await reduceConfigs(printed, offline(yaml('2.0.0', 'config-descriptor.json')), { mark: true });
  expect(formatYaml(configs[0].config)).toBe(text('2.0.0', '2-durations-lists-maps', 'annotated.yaml'));
});
