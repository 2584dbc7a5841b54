// How the commands that need no cluster grow with their input.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatYaml } from '../../src/model/yaml/write.ts';
import { built } from '../measure.ts';
import { writeRulesWorkload } from '../rules-workload.ts';
import { type Cases, compareSizes } from './compare.ts';
import { type Growing, upTo } from './inputs.ts';

type Benchmark = (scratch: string, only: string) => void;

const ours = (...args: readonly string[]): Cases[string] => ({ words: built('cli', ...args) });

function growth(what: string, size: number, casesAt: (scratch: string, size: number) => Cases): Benchmark {
  return (scratch, only) => {
    const cases = [size, size * 10].map((one) => casesAt(scratch, one));
    compareSizes(`from ${size} to ${size * 10} ${what}`, cases, scratch, only);
  };
}

/** The commands that read manifests and live objects. */
export function benchOffline({ what, size: smaller, write }: Growing): Benchmark {
  return growth(what, smaller, (scratch, size) => {
    const { left, right, live, field, object, cases = {} } = write(scratch, size);
    const [input, last] = [`${left}.in`, `${live}.last.json`];
    mkdirSync(input, { recursive: true });
    copyFileSync(left, join(input, 'all.yaml'));
    writeFileSync(last, JSON.stringify(JSON.parse(readFileSync(live, 'utf8')).at(-1)));
    const ofOneObject = object ? ['categories', 'values', 'cleanup'] : [];
    return {
      diff: ours('diff', left, right),
      plan: ours('plan', '-f', right, '--live', live),
      validate: ours('validate', '-f', right),
      drift: ours('drift', '-f', right, '--live', live),
      defaults: ours('defaults', '-f', left),
      'defaults --strip': ours('defaults', '--strip', '-f', live),
      rewrite: ours('rewrite', '-f', left),
      blame: ours('blame', '-f', live),
      why: ours('why', '-f', live, field),
      'extract --clean': ours('extract', '--clean', '-f', live),
      audit: ours('audit', '-f', live),
      'k8s-defaults': { words: built('k8s-defaults', '-input-dir', input, '-output-dir', `${left}.out`) },
      ...Object.fromEntries(ofOneObject.map((job) => [`k8s-mf ${job}`, { words: built('k8s-mf', job, '-f', last) }])),
      ...Object.fromEntries(Object.entries(cases).map(([name, args]) => [name, ours(...args)])),
    };
  });
}

const DESCRIPTOR = {
  kind: 'block',
  name: '',
  blockEntries: [{ kind: 'field', name: 'target', fieldType: 'string', fieldDefaultValue: 'all', fieldFlag: 'target' }],
};

function mimirManifests(name: string): string {
  const volumeMounts = [{ name, mountPath: '/etc/mimir' }];
  const container = { name, image: 'grafana/mimir:2.0.0', args: ['-config.file=/etc/mimir/mimir.yaml'], volumeMounts };
  const template = { spec: { containers: [container], volumes: [{ name, configMap: { name } }] } };
  return [
    formatYaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { 'mimir.yaml': `target: ${name}` } }),
    formatYaml({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name }, spec: { template } }),
  ].join('---\n');
}

/** Objects in files of their own, under 50 rules; and workloads of Mimir, with a ConfigMap each. */
export const benchFiles = growth('files', 1000, (scratch, size) => {
  const dir = join(scratch, `files-${size}`);
  const [input, descriptor] = [join(dir, 'mimir'), join(dir, 'descriptor.json')];
  mkdirSync(input, { recursive: true });
  writeFileSync(descriptor, JSON.stringify(DESCRIPTOR));
  for (const name of upTo(size).map((index) => `mimir-${index}`))
    writeFileSync(join(input, `${name}.yaml`), mimirManifests(name));
  const configs = join(dir, 'configs');
  const generate = built('cli', 'config', 'generate', '-f', input, '--output-dir', configs, '--descriptor', descriptor);
  const dropIn = (program: string, from: string): string[] =>
    built(program, '-input-dir', from, '-output-dir', join(dir, program), '-descriptor', descriptor);
  const before = (): void => void execFileSync(process.execPath, generate.slice(1), { stdio: 'ignore' });
  return {
    'yaml-patch': { words: built('yaml-patch', ...writeRulesWorkload(dir, size)), exits: [0] },
    'config generate': { words: generate, exits: [0] },
    'config defaults': { ...ours('config', 'defaults', '-f', configs, '--descriptor', descriptor), before, exits: [0] },
    'config-generate': { words: dropIn('config-generate', input), exits: [0] },
    'config-defaults': { words: dropIn('config-defaults', configs), before, exits: [0] },
  };
});
