import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json, JsonMap } from '../src/model/object/value.ts';
import { formatYaml } from '../src/model/yaml/write.ts';

/** Writes objects, one to a file, and rules that all do something to them. Returns the arguments for `yaml-patch`. */
export function writeRulesWorkload(dir: string, objects = 2000, rules = 50): string[] {
  const [input, rulesFile] = [join(dir, 'in'), join(dir, 'rules.yaml')];
  mkdirSync(input, { recursive: true });
  for (let number = 0; number < objects; number++)
    writeFileSync(join(input, `app-${number}.yaml`), formatYaml(deployment(number, rules)));
  writeFileSync(rulesFile, formatYaml({ patch_rules: Array.from({ length: rules }, (_, number) => rule(number)) }));
  return ['-input-dir', input, '-output-dir', join(dir, 'out'), '-rules', rulesFile];
}

/** Of each five rules, one renames an object, two change the labels of a third of the objects, and two change all. */
function rule(number: number): Json {
  const key = `example.com~1key-${number}`;
  const kinds: Json[] = [
    { remove_field: `/metadata/labels/${key}` },
    { rename_object: { from: `app-${number}`, to: `renamed-${number}` } },
    { rename_field: { from: `/metadata/labels/${key}`, to: `/metadata/labels/moved-${number}` } },
    { '/kind': ['Deployment'], steps: [{ op: 'replace', path: '/spec/replicas', value: number }] },
    { steps: [{ op: 'add', path: '/spec/template/spec/containers/0/args/-', value: `-flag-${number}` }] },
  ];
  return kinds[number % kinds.length] ?? null;
}

function deployment(number: number, rules: number): JsonMap {
  const app = `app-${number}`;
  const keys = Array.from({ length: rules }, (_, index) => index).filter(
    (index) => [0, 2].includes(index % 5) && (index + number) % 3 === 0,
  );
  const labels = Object.fromEntries(keys.map((index) => [`example.com/key-${index}`, 'value']));
  const container = { name: 'main', image: `example/${app}:1.0`, args: ['-serve'], ports: [{ containerPort: 8080 }] };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: app, namespace: 'shop', labels },
    spec: {
      replicas: 1,
      selector: { matchLabels: { app } },
      template: { metadata: { labels: { app } }, spec: { containers: [container] } },
    },
  };
}
