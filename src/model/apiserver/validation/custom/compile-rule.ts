import type { CelType, Dialect, Environment, Program, Refusal } from '../../../cel/index.ts';
import type { Definition, ValidationRule } from '../../../schema/openapi.ts';
import { schemaUnder } from './correlate.ts';
import { engines } from './engines.ts';

// An environment keeps what it has compiled. Those of scalars go by type, as one rule often stands on many fields.
const environments = new WeakMap<Definition | CelType, Map<string, Environment>>();

/** A rule or its `messageExpression`, compiled for the schema that it stands on. */
export function compileRule(
  source: string,
  { optionalOldSelf }: ValidationRule,
  schema: Definition,
  dialect: Dialect,
): Program | Refusal {
  const cel = engines();
  const self = cel.typeOfSchema(schema, cel.takesPlainKeywords(dialect));
  if (!self) return { stage: 'compilation', error: 'its schema has no type that CEL can use' };
  const owner = self.kind === 'scalar' ? self : schema;
  const known = environments.get(owner) ?? new Map<string, Environment>();
  const key = `${dialect.minor} ${!!dialect.isNew} ${!!optionalOldSelf}`;
  const environment =
    known.get(key) ??
    cel.createEnvironment(dialect, { self, oldSelf: optionalOldSelf ? cel.optionalType(self) : self });
  environments.set(owner, known.set(key, environment));
  return cel.compile(source, environment);
}

interface FieldPath {
  readonly keys: readonly string[];
  /** As the server spells it. */
  readonly field: string;
  readonly schema: Definition;
}

/** Where a path such as `.ports['a.b']` leads; undefined if it is malformed, or names what the schema lacks. */
export function fieldPathOf(text: string, start: Definition): FieldPath | undefined {
  const step = /\.([^.[\]]+)|\['((?:\\['\\]|[^'\\])*)'\]/y;
  let found: FieldPath = { keys: [], field: '', schema: start };
  while (step.lastIndex < text.length) {
    const [, plain, quoted] = step.exec(text) ?? [];
    const key = plain ?? quoted?.replace(/\\(.)/g, '$1');
    const schema = key === undefined ? undefined : schemaUnder(found.schema, key);
    if (key === undefined || !schema) return undefined;
    const spelled = schema === found.schema.additionalProperties ? `[${key}]` : found.field ? `.${key}` : key;
    found = { keys: [...found.keys, key], field: found.field + spelled, schema };
  }
  return found;
}
