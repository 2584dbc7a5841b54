// Ten times the size should take at most 12 times the time and the memory.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crdFor } from '../test/support/crd.ts';
import { type Command, type Figures, built, outputOf, sideBySide } from './measure.ts';
import { writeLive, writeWorkload } from './workload.ts';

/** The arguments of each case, by its name, for input of one size. */
type Cases = (scratch: string, size: number) => Readonly<Record<string, readonly string[]>>;

/** Times the cases whose names start with `only`, at a size and at ten times that. */
function growth(what: string, size: number, casesAt: Cases): (scratch: string, only: string) => void {
  return (scratch, only) => {
    const [small, large] = [casesAt(scratch, size), casesAt(scratch, size * 10)];
    const names = Object.keys(large).filter((name) => name.startsWith(only));
    if (!names.length) throw new Error(`No case starts with ${only}. Choose from: ${Object.keys(large).join(', ')}.`);
    console.log(`\nfrom ${size} to ${size * 10} ${what}`);
    const env = { XDG_CACHE_HOME: join(scratch, 'cache') };
    for (const name of names) {
      const [short, long] = [small, large].map((cases): Command => ({
        name,
        words: built('cli', ...(cases[name] ?? [])),
        exits: [0, 1, 3],
        env,
      })) as [Command, Command];
      const [before, grown] = sideBySide([short, long], 1, 0) as [Figures, Figures];
      const times = (key: Exclude<keyof Figures, 'name'>): string => (grown[key] / before[key]).toFixed(1).padStart(5);
      console.log(
        `  ${name.padEnd(26)}${times('seconds')} times the time,${times('cpuSeconds')} the CPU,${times('megabytes')} the memory (${grown.seconds.toFixed(2)} s, ${grown.cpuSeconds.toFixed(2)} s CPU, ${grown.megabytes.toFixed(0)} MB)`,
      );
    }
  };
}

/** The commands that read manifests and live objects. */
function commandsOn(left: string, right: string, live: string, field: string): ReturnType<Cases> {
  return {
    diff: ['diff', left, right],
    plan: ['plan', '-f', right, '--live', live],
    validate: ['validate', '-f', right],
    drift: ['drift', '-f', right, '--live', live],
    defaults: ['defaults', '-f', left],
    'defaults --strip': ['defaults', '--strip', '-f', live],
    rewrite: ['rewrite', '-f', left],
    blame: ['blame', '-f', live],
    why: ['why', '-f', live, field],
    'extract --clean': ['extract', '--clean', '-f', live],
    audit: ['audit', '-f', live],
  };
}

export const benchGrowth = growth('objects', 1000, (scratch, size) => {
  const dir = writeWorkload(scratch, size);
  const [left, right, rules] = [join(dir, 'left.yaml'), join(dir, 'right.yaml'), join(dir, 'rules.yaml')];
  const live = writeLive(left);
  writeFileSync(rules, outputOf('diff', left, right, '--suggest-rules'));
  const plan = ['plan', '-f', right, '--live', live];
  return {
    ...commandsOn(left, right, live, '.spec.replicas'),
    'diff --suggest-rules': ['diff', left, right, '--suggest-rules'],
    'diff --rules': ['diff', left, right, '--rules', rules],
    'plan -o html': [...plan, '-o', 'html'],
    'plan --client argocd': [...plan, '--client', 'argocd', '--app', 'apps', '-n', 'default'],
  };
});

const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index);
const keyed = (length: number, value: (index: number) => unknown): object =>
  Object.fromEntries(upTo(length).map((index) => [`key${index}`, value(index)]));

function save(scratch: string, name: string, ...objects: readonly object[]): string {
  const file = join(scratch, `${name}.json`);
  writeFileSync(file, JSON.stringify(objects));
  return file;
}

export const benchDefaultedFields = growth('defaulted fields of one custom resource', 1000, (scratch, size) => {
  const spec = { type: 'object', properties: keyed(size, (index) => ({ type: 'integer', default: index })) };
  const crd = crdFor('example.com', 'Widget', { spec });
  const [left = '', right = ''] = [-1, -2].map((key0) =>
    save(scratch, `widget${key0}-${size}`, crd, {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: { name: 'one' },
      spec: { key0 },
    }),
  );
  return commandsOn(left, right, writeLive(left), '.spec.key0');
});

export const benchListItems = growth('variables of one container', 500, (scratch, size) => {
  const variables = (value: string): object[] =>
    upTo(size).map((index) => ({ name: `SETTING_${index}`, value: index % 20 ? `same-${index}` : value }));
  const lists = {
    old: variables('old'),
    new: variables('new'),
    renamed: variables('old').map((one, index) => (index % 2 ? one : { ...one, name: `OTHER_${index}` })),
    reversed: variables('old').reverse(),
  };
  const [left = '', right = '', renamed = '', reversed = ''] = Object.entries(lists).map(([value, env]) => {
    const labels = { app: 'web' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1', env }] } };
    const spec = { selector: { matchLabels: labels }, template };
    return save(scratch, `${value}-${size}`, {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'web' },
      spec,
    });
  });
  const live = writeLive(left);
  return {
    ...commandsOn(left, right, live, '.spec.replicas'),
    'drift, half renamed': ['drift', '-f', renamed, '--live', live],
    'drift, reversed': ['drift', '-f', reversed, '--live', live],
  };
});

export const benchManagers = growth('managers of one ConfigMap', 100, (scratch, size) => {
  const configMap = (data: object, managedFields?: object): object => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'shared', namespace: 'default', managedFields },
    data,
  });
  const entries = upTo(size).map((index) => ({
    manager: `team-${index}`,
    operation: 'Apply',
    apiVersion: 'v1',
    time: '2025-01-01T00:00:00Z',
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:data': { [`f:key${index}`]: {} } },
  }));
  const data = keyed(size, String);
  const left = save(scratch, `map-${size}`, configMap(data));
  const right = save(scratch, `map-changed-${size}`, configMap(keyed(size, (index) => `new-${index}`)));
  const live = save(scratch, `map-live-${size}`, configMap(data, entries));
  return { ...commandsOn(left, right, live, '.data.key1'), "why '.data.*'": ['why', '-f', live, '.data.*'] };
});

/** A repository of Argo CD Applications with ten of the workload's objects each. The working tree has the right side. */
export const benchApps = growth('apps', 30, (scratch, size) => {
  const [workload, top] = [writeWorkload(scratch, size * 10), join(scratch, `apps-${size}`)];
  const repoURL = 'https://example.com/platform.git';
  const writeSide = (name: string): void => {
    const documents = readFileSync(join(workload, name), 'utf8')
      .split(/^---\n/m)
      .slice(1);
    for (const app of upTo(size)) {
      mkdirSync(join(top, `apps/app-${app}`), { recursive: true });
      writeFileSync(join(top, `apps/app-${app}/all.yaml`), documents.slice(app * 10, app * 10 + 10).join('---\n'));
    }
  };
  writeSide('left.yaml');
  mkdirSync(join(top, 'cluster'));
  for (const app of upTo(size)) {
    const spec = {
      project: 'default',
      source: { repoURL, path: `apps/app-${app}`, targetRevision: 'HEAD' },
      destination: { server: 'https://kubernetes.default.svc', namespace: 'default' },
    };
    const metadata = { name: `app-${app}`, namespace: 'argocd' };
    const application = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata, spec };
    writeFileSync(join(top, `cluster/app-${app}.yaml`), JSON.stringify(application));
  }
  const author = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com'];
  for (const args of [
    ['init', '-q'],
    ['remote', 'add', 'origin', repoURL],
    ['add', '.'],
    [...author, 'commit', '-qm', 'Base'],
  ])
    execFileSync('git', args, { cwd: top });
  writeSide('right.yaml');
  const entry = [join(top, 'cluster'), '--offline'];
  return { render: ['render', ...entry], review: ['review', ...entry, '--base', 'HEAD'] };
});
