// Whether the rules in a CRD compile, and what the server estimates that they can cost.
import type { Program } from '../../../cel/index.ts';
import type { Code } from '../../../errors/codes.ts';
import { type Path, formatPath } from '../../../fields/path.ts';
import type { Problem } from '../../../merge/conform.ts';
import type { Definition, ValidationRule } from '../../../schema/openapi.ts';
import { compileRule } from '../custom/compile-rule.ts';
import { engines } from '../custom/engines.ts';
import { hasRules } from '../custom/rules.ts';

const RULE_LIMIT = 10_000_000;
const SCHEMA_LIMIT = 100_000_000;

/** The code of a problem that a version later than the model's may not have. */
export const UNKNOWN_FUNCTION = 'RULE_NOT_EVALUATED';

interface Options {
  readonly minor: number;
  /** Whether an expression is held to the version before, as one is that the live CRD does not have. */
  readonly isNew: (source: string) => boolean;
  /** Whether the server is of a later version than `minor`. */
  readonly newer: boolean;
}

interface Position {
  readonly path: Path;
  /** How many values of this schema an object can have; undefined if a list or map above it has no bound. */
  readonly occurrences: number | undefined;
  /** The outermost list above whose items have no live counterparts. */
  readonly uncorrelated?: Path | undefined;
}

function overBudget(what: string, cost: number, limit: number): string {
  const factor = cost / limit;
  const shown = factor > 100 ? 'more than 100' : factor.toFixed(factor < 1.5 ? 6 : 1);
  const advice =
    'try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared';
  return `is refused: ${what} exceeds budget by factor of ${shown}x (${advice})`;
}

/** Every rule and message expression in a schema. */
export function expressionsIn(schema: Definition | boolean | undefined): string[] {
  if (typeof schema !== 'object' || !hasRules(schema)) return [];
  const own = schema['x-kubernetes-validations']?.flatMap(({ rule = '', messageExpression = '' }) => [
    rule,
    messageExpression,
  ]);
  return [
    ...(own ?? []),
    ...[schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {})].flatMap(expressionsIn),
  ];
}

/** The problems of the rules in a structural schema. */
export function expressionProblems(root: Definition, start: Path, { minor, isNew, newer }: Options): Problem[] {
  if (!hasRules(root)) return [];
  const cel = engines();
  const problems: Problem[] = [];
  const costs: { readonly path: Path; readonly cost: number }[] = [];

  function visit(schema: Definition, position: Position): void {
    if (!hasRules(schema)) return;
    const { path, occurrences, uncorrelated } = position;
    for (const [index, rule] of schema['x-kubernetes-validations']?.entries() ?? [])
      judge(rule, schema, { ...position, path: [...path, 'x-kubernetes-validations', index] });
    const { items, additionalProperties: others, properties = {} } = schema;
    const each = schema.type === 'array' ? schema.maxItems : others === undefined ? 1 : schema.maxProperties;
    const inner = {
      uncorrelated,
      occurrences: occurrences === undefined || each === undefined ? undefined : occurrences * Math.max(0, each),
    };
    for (const name in properties)
      visit(properties[name] as Definition, { ...inner, path: [...path, 'properties', name] });
    if (typeof others === 'object') visit(others, { ...inner, path: [...path, 'additionalProperties'] });
    const list = uncorrelated ?? (schema['x-kubernetes-list-type'] === 'map' ? undefined : path);
    if (items) visit(items, { ...inner, path: [...path, 'items'], uncorrelated: list });
  }

  function judge(rule: ValidationRule, schema: Definition, { path, occurrences, uncorrelated }: Position): void {
    const invalid = (key: string, message: string, code: Code = 'INVALID_VALUE'): undefined =>
      void problems.push({ code, path: [...path, key], message });
    const compiled = (key: 'rule' | 'messageExpression', times: number): Program | undefined => {
      const source = rule[key] ?? '';
      const program = compileRule(source, rule, schema, { minor, isNew: !newer && isNew(source) });
      if ('error' in program) {
        const code =
          newer && /undeclared reference|no matching overload/.test(program.error) ? UNKNOWN_FUNCTION : undefined;
        return invalid(key, `is refused: ${program.stage} failed: ${program.error}`, code);
      }
      const wanted = key === 'rule' ? cel.BOOL : cel.STRING;
      if (program.type !== wanted) return invalid(key, `must evaluate to a ${wanted.name}`);
      const cost = program.estimate(schema) * times;
      costs.push({ path: [...path, key], cost });
      if (cost > RULE_LIMIT) invalid(key, overBudget(`estimated ${key} cost`, cost, RULE_LIMIT), 'FORBIDDEN_FIELD');
      return program;
    };
    const program = compiled('rule', occurrences ?? cel.maxOccurrences(schema));
    if (!program) return;
    if (rule.messageExpression) compiled('messageExpression', 1);
    if (program.uses.has('oldSelf')) {
      if (uncorrelated)
        invalid(
          'rule',
          `cannot use oldSelf within ${formatPath(uncorrelated.slice(start.length))}, which is not a list of type map`,
        );
    } else if (rule.optionalOldSelf !== undefined)
      invalid('optionalOldSelf', 'may not be set if oldSelf is not used in rule');
  }

  visit({ ...root, 'x-kubernetes-embedded-resource': true }, { path: start, occurrences: 1 });
  const total = costs.reduce((sum, { cost }) => sum + cost, 0);
  if (total <= SCHEMA_LIMIT) return problems;
  const dearest = costs.filter(({ cost }) => cost >= SCHEMA_LIMIT / 100).sort((left, right) => right.cost - left.cost);
  const message = 'contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema';
  return [
    ...problems,
    ...dearest.slice(0, 4).map(({ path }): Problem => ({ code: 'FORBIDDEN_FIELD', path, message })),
    {
      code: 'FORBIDDEN_FIELD',
      path: start,
      message: overBudget('the estimated cost of all its rules', total, SCHEMA_LIMIT),
    },
  ];
}
