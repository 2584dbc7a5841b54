// Evaluates the expressions of a policy or a webhook for one write.
import type { Value } from '../../../cel/index.ts';
import { type Json, type JsonMap, listAt, stringAt } from '../../../object/value.ts';
import { engines } from '../../validation/custom/engines.ts';
import { type Role, environmentOf } from './environment.ts';
import { type Subject, inputsOf } from './inputs.ts';

/** A `doubt` says what the result depends on that is not known. The server quotes an error's `source` with it. */
export type Result =
  | { readonly value: Json }
  | { readonly error: string; readonly source?: string }
  | { readonly doubt: string };
export type Evaluate = (expression: string, role: Role) => Result;

const CONDITIONS_BUDGET = 2_500_000;
const EXHAUSTED = 'the cost budget is used up';

/** The expressions that it evaluates share one budget, and each of the `variables` is worked out once. */
export function evaluator(owner: JsonMap, subject: Subject): Evaluate {
  const cel = engines();
  const dialect = { minor: subject.context.resource.minor };
  const inputs = inputsOf(subject);
  let spent = 0;

  function run(source: string, role: Role): Value {
    const program = cel.compile(source, environmentOf(owner, role, dialect));
    // The server has compiled what it stores, so this one may be of a later version.
    if ('error' in program)
      return new cel.Unknown(`an expression of it does not compile for Kubernetes 1.${dialect.minor}`);
    const budget = role === 'condition' ? CONDITIONS_BUDGET : cel.OBJECT_BUDGET;
    const exhausted = new cel.CelError(EXHAUSTED);
    if (spent > budget) return exhausted;
    // The server gives match conditions no namespace.
    const { value, cost } = program.evaluate(
      role === 'condition' ? { ...inputs, namespaceObject: null } : { ...inputs, variables },
    );
    spent += cost;
    return spent > budget ? exhausted : value;
  }
  const variables: Value = new cel.LazyObject(
    listAt(owner, 'variables').map((one) => [
      stringAt(one, 'name'),
      () => run(stringAt(one, 'expression'), 'variable'),
    ]),
  );

  return (source, role) => {
    const value = run(source, role);
    const [misnamed] = role === 'configuration' ? cel.misnamedObjects(value) : [];
    if (misnamed) return { error: misnamed };
    const json = cel.toJson(value);
    if (json instanceof cel.Unknown) return { doubt: json.names.join('; ') };
    if (!(json instanceof cel.CelError)) return { value: json as Json };
    return { error: json.message, ...(json.message !== EXHAUSTED && { source }) };
  };
}

/** Whether all `matchConditions` hold. One that is false decides, whatever becomes of the others. */
export function matchConditions(owner: JsonMap, subject: Subject): Result {
  const conditions = listAt(owner, 'matchConditions');
  if (!conditions.length) return { value: true };
  const evaluate = evaluator(owner, subject);
  const results = conditions.map((condition) => evaluate(stringAt(condition, 'expression'), 'condition'));
  return (
    results.find((one) => 'value' in one && one.value === false) ??
    results.find((one) => 'doubt' in one) ??
    results.find((one) => 'error' in one) ?? { value: true }
  );
}
