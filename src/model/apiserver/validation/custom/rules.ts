// A CRD's `x-kubernetes-validations`, evaluated on a custom resource. The messages are the server's.
import type { Evaluation, Program, Refusal, Value } from '../../../cel/index.ts';
import type { Code } from '../../../errors/codes.ts';
import type { Notice } from '../../../errors/errors.ts';
import { type Path, formatPath } from '../../../fields/path.ts';
import type { Problem } from '../../../merge/conform.ts';
import { type Json, at, isList, isMap } from '../../../object/value.ts';
import type { Definition, ValidationRule } from '../../../schema/openapi.ts';
import { serverWarning } from '../../admission/plugin.ts';
import { compileRule, fieldPathOf } from './compile-rule.ts';
import { formerItems, isUnchanged, schemaUnder, stepTo } from './correlate.ts';
import { engines } from './engines.ts';

export interface Verdict {
  readonly problems: readonly Problem[];
  readonly warnings: readonly Notice[];
  readonly caveats: readonly Notice[];
}

const withRules = new WeakMap<Definition, boolean>();

/** Whether a schema or one below it has a rule. */
export function hasRules(schema: Definition | boolean | undefined): boolean {
  if (typeof schema !== 'object' || !schema) return false;
  let found = withRules.get(schema);
  if (found === undefined) {
    const { properties = {}, items, additionalProperties } = schema;
    found =
      !!schema['x-kubernetes-validations']?.length ||
      [items, additionalProperties, ...Object.values(properties)].some(hasRules);
    withRules.set(schema, found);
  }
  return found;
}

interface Options {
  readonly minor: number;
  /** Whether a rule that an unchanged value breaks is only a warning. */
  readonly excuses: boolean;
  readonly path: Path;
}

/** One value of the object. */
interface Place {
  readonly value: Json;
  readonly old: Json | undefined;
  readonly schema: Definition;
  readonly path: Path;
  /** The path as the server spells it. */
  readonly field: string;
  /** Whether the value is as it was. In a list without keys, that is asked of the whole list. */
  readonly isUnchanged: () => boolean;
}

const MAX_MESSAGE_BYTES = 5 * 1024;
const NO_FURTHER = 'no further validation rules will be run';
const OUT_OF_BUDGET = `failed due to running out of cost budget, ${NO_FURTHER}`;

/** The code and the server's words for a `reason`. */
function wording(reason: string | undefined, type: string, detail: string): readonly [Code, string] {
  if (reason === 'FieldValueForbidden') return ['FORBIDDEN_FIELD', `Forbidden: ${detail}`];
  if (reason === 'FieldValueRequired') return ['REQUIRED', `Required value: ${detail}`];
  if (reason === 'FieldValueDuplicate') return ['DUPLICATE_KEY', `Duplicate value: "${type}"`];
  return ['INVALID_VALUE', `Invalid value: "${type}": ${detail}`];
}

/** What follows the server's words in a refusal: the guard and the way out. */
export const RULE_ADVICE = ' (a rule of the CRD); change the field to meet it';

const refusal = (words: string): string => `is refused: ${words}${RULE_ADVICE}`;

export function evaluateRules(
  root: Json,
  oldRoot: Json | undefined,
  rootSchema: Definition,
  options: Options,
): Verdict {
  const cel = engines();
  const [problems, warnings, caveats]: [Problem[], Notice[], Notice[]] = [[], [], []];
  /** Below zero, no more rules are evaluated. */
  let budget = cel.OBJECT_BUDGET;

  function visit(place: Place): void {
    const { value, old, schema, path, field } = place;
    if (value === null || budget < 0) return;
    const rules = schema['x-kubernetes-validations'];
    if (rules?.length) {
      const self = cel.fromSchema(value, schema);
      const oldSelf = old === undefined || old === null ? undefined : cel.fromSchema(old, schema);
      for (const rule of rules) if (budget >= 0) apply(rule, place, self, oldSelf);
    }
    if (isList(value) && schema.items && hasRules(schema.items)) {
      const { items } = schema;
      const former = formerItems(value, old, schema);
      let known: boolean | undefined;
      const isListUnchanged = (): boolean => (known ??= place.isUnchanged());
      for (const [index, item] of value.entries()) {
        const was = former[index];
        const unchanged = was === undefined ? isListUnchanged : () => isUnchanged(item, was, items);
        visit({
          value: item,
          old: was,
          schema: items,
          path: [...path, stepTo(item, index, schema)],
          field: `${field}[${index}]`,
          isUnchanged: unchanged,
        });
      }
    }
    if (!isMap(value)) return;
    for (const [key, child] of Object.entries(value)) {
      const below = schemaUnder(schema, key);
      if (!below || !hasRules(below)) continue;
      const was = at(old, key);
      const name = below === schema.additionalProperties ? `${field}[${key}]` : joined(field, key);
      const unchanged = was === undefined ? place.isUnchanged : () => isUnchanged(child, was, below);
      visit({ value: child, old: was, schema: below, path: [...path, key], field: name, isUnchanged: unchanged });
    }
  }

  function apply(rule: ValidationRule, place: Place, self: Value, oldSelf: Value | undefined): void {
    const program = compileRule(rule.rule ?? '', rule, place.schema, { minor: options.minor });
    if ('error' in program) {
      // The server has taken this CRD, or its refusal is reported with it.
      const message = `has a CEL rule that does not compile for Kubernetes 1.${options.minor}, and so was not evaluated: ${program.error}`;
      return void caveats.push({
        code: 'RULE_NOT_EVALUATED',
        message,
        ...(place.path.length > 0 && { field: formatPath(place.path) }),
      });
    }
    const isTransition = program.uses.has('oldSelf');
    if (isTransition && oldSelf === undefined && !rule.optionalOldSelf) return;
    const evaluation = program.evaluate({ self, oldSelf: rule.optionalOldSelf ? new cel.Optional(oldSelf) : oldSelf });
    const name = (rule.message || (rule.rule ?? '')).trim();
    const error = errorIn(evaluation, name);
    const type = place.schema.type ?? '';
    if (error) {
      const [code, words] = wording(undefined, type, error);
      return void problems.push({ code, path: place.path, message: refusal(words), fromServer: true });
    }
    if (evaluation.value === true) return;

    const source = rule.messageExpression;
    // As on the server, a message gets `oldSelf` itself, even where its type is an optional.
    const computed = source
      ? messageOf(compileRule(source, rule, place.schema, { minor: options.minor }), source, { self, oldSelf })
      : undefined;
    const [code, words] = wording(
      budget < 0 ? undefined : rule.reason,
      type,
      computed ?? (rule.message ? name : `failed rule: ${name}`),
    );
    const target = (rule.fieldPath && fieldPathOf(rule.fieldPath, place.schema)) || { keys: [], field: '' };
    const quotes = computed === undefined ? {} : { fromServer: true as const };
    if (options.excuses && !isTransition && place.isUnchanged())
      warnings.push({ ...serverWarning(`${joined(place.field, target.field) || '<nil>'}: ${words}`), ...quotes });
    else problems.push({ code, path: [...place.path, ...target.keys], message: refusal(words), ...quotes });
  }

  /** Pays for a rule's evaluation, and gives the server's words if it did not end in true or false. */
  function errorIn({ value, cost }: Evaluation, name: string): string | undefined {
    if ((budget -= cost) < 0) return `validation ${OUT_OF_BUDGET}`;
    if (!(value instanceof cel.CelError)) return undefined;
    if (value.message.startsWith('no such overload'))
      return `'${value.message}': call arguments did not match a supported operator, function or macro signature for rule: ${name}`;
    if (value !== cel.COST_LIMIT_EXCEEDED) return `${value.message} evaluating rule: ${name}`;
    budget = -1;
    return `'${value.message}': ${NO_FURTHER} due to call cost exceeds limit for rule: ${name}`;
  }

  /** What a `messageExpression` gives; undefined if the server passes over it. */
  function messageOf(
    program: Program | Refusal,
    source: string,
    variables: Record<string, Value | undefined>,
  ): string | undefined {
    if ('error' in program) return undefined;
    const { value, cost } = program.evaluate(variables);
    if ((budget -= cost) < 0) return `messageExpression evaluation ${OUT_OF_BUDGET}`;
    if (value === cel.COST_LIMIT_EXCEEDED) {
      budget = -1;
      return `${NO_FURTHER} due to call cost exceeds limit for messageExpression: ${JSON.stringify(source)}`;
    }
    const text = typeof value === 'string' ? value.trim() : '';
    return text && !text.includes('\n') && new TextEncoder().encode(text).length <= MAX_MESSAGE_BYTES
      ? text
      : undefined;
  }

  const { path } = options;
  visit({
    value: root,
    old: oldRoot,
    schema: rootSchema,
    path,
    field: '',
    isUnchanged: () => isUnchanged(root, oldRoot, rootSchema),
  });
  return { problems, warnings, caveats };
}

const joined = (field: string, below: string): string => (field && below ? `${field}.${below}` : field + below);
