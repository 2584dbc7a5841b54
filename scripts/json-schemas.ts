// Writes the JSON Schemas of the reports and file formats to a folder: npm run generate:schemas
// That of rule files is kept by hand, since their shorthands have no type.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Option } from 'commander';
import { type Schema, createGenerator } from 'ts-json-schema-generator';
import { createProgram } from '../src/cli/program.ts';
import { settableFlags } from '../src/cli/project-defaults.ts';

const TYPES = {
  plan: 'PlanReport',
  review: 'ReviewReport',
  diff: 'Diff',
  blame: 'BlameReport',
  why: 'WhyReport',
  audit: 'AuditReport',
  drift: 'DriftReport',
  repair: 'RepairReport',
  'helm-plan': 'HelmPlanReport',
  'helm-status': 'HelmStatus',
  managers: 'ManagersFile',
  snapshot: 'SnapshotHeader',
  undo: 'UndoFile',
};

function flagSchema({ required, optional, argChoices, description }: Option): object {
  if (!required && !optional) return { description, type: 'boolean' };
  const word = argChoices
    ? { enum: argChoices.flatMap((one) => (/^(?:true|false)$/.test(one) ? [one, one === 'true'] : one)) }
    : { type: ['string', 'integer', 'boolean'] };
  return { description, anyOf: [word, { type: 'array', items: word }] };
}

function projectSchema(): object {
  const sections = [...settableFlags(createProgram())].map(([name, options]) => {
    const properties = Object.fromEntries(options.map((option) => [option.name(), flagSchema(option)]));
    return [name, { type: ['object', 'null'], properties, additionalProperties: false }] as const;
  });
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    description: 'The defaults of a project, in .fieldwise.yaml.',
    type: 'object',
    properties: { formatVersion: { const: 1 }, ...Object.fromEntries(sections) },
    additionalProperties: false,
  };
}

// Later releases may add members, so a schema allows those that it does not know.
const generator = createGenerator({
  path: 'scripts/formats.ts',
  tsconfig: 'tsconfig.json',
  skipTypeCheck: true,
  additionalProperties: true,
});

/** Later releases may add codes too, so a code is any string. */
function withOpenCodes({ definitions: { Code: _code, ...definitions } = {}, ...rest }: Schema): object {
  const text = JSON.stringify({ ...rest, definitions });
  return JSON.parse(text.replaceAll('"$ref":"#/definitions/Code"', '"type":"string"'));
}

const schemas = Object.entries(TYPES).map(
  ([name, type]) => [name, withOpenCodes(generator.createSchema(type))] as const,
);
for (const [name, schema] of [...schemas, ['project', projectSchema()] as const]) {
  writeFileSync(join(process.argv[2] ?? 'schemas', `${name}.schema.json`), `${JSON.stringify(schema, undefined, 2)}\n`);
}
