// Helm is the oracle: its semverCompare uses the library that Flux and Argo CD use.
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseRange, parseVersion } from '../../../src/model/text/semver.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { highestTag } from '../../../src/workflows/repository/remotes.ts';
import { garbled, runs } from '../../project/hostile/support.ts';
import { condaBin } from '../../support/binaries.ts';
import { folder } from '../../support/cli.ts';

const helm = join(await condaBin('kubernetes-helm=4.2.0'), 'helm');
const chartFor = (ranges, versions) =>
  folder({
    'Chart.yaml': 'apiVersion: v2\nname: probe\nversion: 1.0.0\n',
    'values.yaml': JSON.stringify({ ranges, versions }),
    'templates/all.yaml':
      'all:\n{{range $r := .Values.ranges}}- "{{range $.Values.versions}}{{semverCompare $r . | ternary 1 0}}{{end}}"\n{{end}}',
  });

const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((all) => all.join(''));
const either = (...words: string[]) => fc.constantFrom(...words);
const versionOf = (...numbers: string[]) =>
  joined(
    either('', '', 'v'),
    fc.array(either(...numbers), { minLength: 1, maxLength: 3 }).map((all) => all.join('.')),
    either('', '', '', '-0', '-rc.1', '-rc.10', '-rc', '+b'),
  );
const bound = versionOf('0', '0', '1', '2', '01', 'x', '*');
const comparison = joined(either(...' = != > < >= => <= =< ~ ~> ^'.split(' ')), either('', ' '), bound);
const range = fc.oneof(
  comparison,
  joined(comparison, either(' ', ',', ' , ', '||', ' || '), comparison),
  joined(either('', '', '!=1, ', '0 || '), bound, either(' - '), bound),
);

test('a range holds the versions that it holds in Helm', () => {
  const damaged = garbled('>=1.0.0-0, <2.x || 0.1 - 0.2', ' ,|-+.<>=~^!vx*0'.split(''));
  const ranges = [...fc.sample(range, runs(400)), ...fc.sample(damaged, runs(200)).filter(parseRange)]
    // Helm takes a bar that touches one of `a - b` for a digit.
    .filter((text) => !(/\s-\s/.test(text) && /\S\|\||\|\|\S/.test(text)));
  const versions = fc.sample(versionOf('0', '0', '1', '2', '02'), { ...runs(1), numRuns: 40 });
  const output = execFileSync(helm, ['template', chartFor(ranges, versions)], { encoding: 'utf8', maxBuffer: 2 ** 28 });
  const { all } = parseYaml(output, 'helm') as any;
  const ours = (text) => versions.map((version) => Number(parseRange(text)?.(parseVersion(version)!))).join('');
  expect(ranges.filter((text, index) => ours(text) !== all[index])).toEqual([]);
});

test.each(['', '1.x ||', '>=1 and <2'])('%j is no range, as in Helm', (text) => {
  expect(parseRange(text)).toBeUndefined();
  expect(spawnSync(helm, ['template', chartFor([text], ['1'])]).status).toBe(1);
});

const TAGS = ['latest', '1234567', '1.0.0', 'v1.4.0', '1.5', '1.6.0-rc.2', '1.6.0-test.1', 'v2025.02.03'];
const remote = { type: 'git', url: 'https://example.com/a', ref: 'HEAD', needsThreeNumbers: true } as const;

test.each([
  [{ semver: '>=1.0.0-0 <2' }, '1.6.0-test.1'],
  [{ semver: '1.x-0', semverFilter: '-rc' }, '1.6.0-rc.2'],
  [{ semver: '1.x, !=1.4.0' }, '1.0.0'],
  [{ semver: '*' }, 'v2025.02.03'],
  [{ semver: '1.x', needsThreeNumbers: false }, '1.5'],
])('%j picks %s', (choice, tag) => expect(highestTag(TAGS, { ...remote, ...choice })).toBe(tag));

test('a range or a filter that cannot be read is named as the cause', () => {
  expect(() => highestTag(TAGS, { ...remote, semver: 'newest' })).toThrow('not a range');
  expect(() => highestTag(TAGS, { ...remote, semver: '*', semverFilter: '(' })).toThrow('semverFilter');
});
