// Plays the cases of ../fixtures/crd-rules.yaml. `npm run test:cluster -- -u` records a real server's answers again.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { load } from 'js-yaml';
import { type Judge, type Said, caseWith, crdWith } from '../../../support/crd-rules.ts';
import { edited } from '../../../support/scenarios.ts';

export const RECORDING = fileURLToPath(new URL('../recordings/crd-rules.txt', import.meta.url));

const written = readFileSync(new URL('../fixtures/crd-rules.yaml', import.meta.url), 'utf8');
const { resources, schemas, definitions } = load(
  written.replaceAll('rules:', 'x-kubernetes-validations:').replace(/\bx-(?!kub)/g, 'x-kubernetes-'),
) as any;

/** A rule's words must be the server's. For the schema's own checks, only the verdict is compared. */
function describe({ object, errors, warnings }: Said, inWords: boolean): string {
  if (!inWords) return object ? 'accepted' : 'refused';
  const said = errors.map(
    ({ field, message }) => `${field.replace(/^c\d+/, 'it').replace(/\[.*?\]/g, '[]')}: ${message}`,
  );
  return [
    object ? 'accepted' : 'refused',
    ...said.sort(),
    ...warnings.map((one) => `warning: ${one.replace(/^c\d+/, 'it')}`),
  ].join('; ');
}

/** One line for each write. */
export async function play(judge: Judge): Promise<string> {
  const lines: string[] = [];
  for (const schema of schemas) {
    const said = await judge.write(crdWith('schemas', { spec: schema }), { dryRun: true });
    lines.push(`${JSON.stringify(schema)}: ${describe(said, false)}`);
  }
  for (const set of definitions) {
    const paths = Object.entries(set).map(([path, value]) => [
      path.replace(/^root/, 'version.schema.openAPIV3Schema').replace(/^version/, 'spec.versions.0'),
      value,
    ]);
    const said = await judge.write(edited(crdWith('schemas', {}), { set: Object.fromEntries(paths) }), {
      dryRun: true,
    });
    lines.push(`${JSON.stringify(set)}: ${describe(said, false)}`);
  }

  // The live objects are made under a schema without checks, so that they can break the real one.
  const loose = { 'x-kubernetes-preserve-unknown-fields': true };
  const properties = (schemaOf: (one: any) => object) =>
    Object.fromEntries(resources.map((one: any, index: number) => [`c${index}`, schemaOf(one)]));
  const objectOf = (index: number, value: unknown, name = `c${index}`) =>
    caseWith('rules', name, { [`c${index}`]: value });
  await judge.install(
    crdWith(
      'rules',
      properties(() => loose),
    ),
  );
  const lives = [];
  for (const [index, { live }] of resources.entries())
    lives.push(live === undefined ? undefined : (await judge.write(objectOf(index, live))).object);
  await judge.install(
    crdWith(
      'rules',
      properties(({ schema }) => schema),
      2,
    ),
  );
  for (const [index, { name, schema, values, verdictOnly }] of resources.entries()) {
    const inWords = !verdictOnly && JSON.stringify(schema).includes('x-kubernetes-validations');
    for (const value of values) {
      const said = await judge.write(objectOf(index, value), { live: lives[index], dryRun: true });
      lines.push(`${name}: ${JSON.stringify(value)}: ${describe(said, inWords)}`);
    }
  }
  return `${lines.join('\n')}\n`;
}
