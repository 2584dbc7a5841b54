import { FieldwiseError } from '../manifest/errors.ts';
import { type Manifest, identityOf, isSensitive, label } from '../manifest/identity.ts';
import { type JsonMap, equal, isMap } from '../manifest/value.ts';
import { applyOperation, isOpenEnded, succeeds } from './operations.ts';
import type { Operation, Rule } from './rule.ts';

/** What a patch rule did to an object that it matched. */
export interface Patch {
  readonly rule: Rule;
  /** Kept only for a todo, since every version of every object would fill the memory. */
  readonly versions?: { readonly before: JsonMap; readonly after: JsonMap };
  /** For each step, the number of fields that it changed. */
  readonly changed: readonly number[];
}

/** What the rules did to one object. The stale and todo reports are made from these, pooled as the caller likes. */
export interface Outcome {
  readonly input: Manifest;
  /** Undefined if an ignore rule dropped it. The input itself if nothing changed. */
  readonly output: Manifest | undefined;
  readonly patches: readonly Patch[];
  /** For each rule, in the order given, how many of its match operations passed. Zero if it was not tried. */
  readonly passed: ArrayLike<number>;
}

/** How much the rules took out of view. */
export interface Hidden {
  readonly ignoredObjects: number;
  readonly patchedObjects: number;
  readonly patchedFields: number;
}

/** Runs every ignore rule and then every patch rule on one object. Throws if a step fails. */
export function applyRules(rules: readonly Rule[], input: Manifest): Outcome {
  // Thousands of rules on thousands of objects would fill the heap with plain arrays.
  const passed = rules.length ? new Uint32Array(rules.length) : [];
  const patches: Patch[] = [];
  let { object, sensitive } = input;
  const matches = ({ match }: Rule, index: number): boolean => {
    const failed = match.findIndex((operation) => !succeeds(operation, object));
    passed[index] = failed < 0 ? match.length : failed;
    return failed < 0;
  };
  if (rules.some((rule, index) => rule.kind === 'ignore' && matches(rule, index)))
    return { input, output: undefined, patches, passed };
  for (const [index, rule] of rules.entries()) {
    if (rule.kind !== 'patch' || !matches(rule, index)) continue;
    const { after, changed } = runSteps(rule, object, input);
    patches.push({ rule, changed, versions: rule.todo ? { before: object, after } : undefined });
    object = after;
    sensitive ||= isSensitive(object);
  }
  return { input, output: object === input.object ? input : { ...input, object, sensitive }, patches, passed };
}

/** The objects that are left, as patched. */
export function survivors(outcomes: readonly Outcome[]): Manifest[] {
  return outcomes.flatMap(({ output }) => output ?? []);
}

export function countHidden(outcomes: readonly Outcome[]): Hidden {
  let patchedFields = 0;
  for (const { patches } of outcomes)
    for (const { changed } of patches) for (const fields of changed) patchedFields += fields;
  return {
    ignoredObjects: outcomes.filter(({ output }) => !output).length,
    patchedObjects: outcomes.filter(({ input, output }) => output && output !== input).length,
    patchedFields,
  };
}

function runSteps(rule: Rule, before: JsonMap, input: Manifest): { after: JsonMap; changed: number[] } {
  let after = before;
  const changed = rule.steps.map((step) => {
    const { value, places } = applyOperation(step, after);
    if (places === 0 && !isOpenEnded(step)) throw stepFailed(rule, step, input, whyNot(step));
    if (!isMap(value)) throw stepFailed(rule, step, input, 'what it leaves is not a map');
    if (equal(value, after)) return 0;
    after = value;
    return places;
  });
  return { after, changed };
}

function whyNot(step: Operation): string {
  if (step.op === 'invalid') return step.problem;
  if (step.op === 'test') return 'the field does not have that value';
  if (step.op === 'remove') return 'the field does not exist';
  const target = 'the map or list position that it goes in does not exist';
  return 'from' in step ? `${step.from.text} does not exist, or ${target}` : target;
}

function stepFailed(rule: Rule, step: Operation, { object, source }: Manifest, reason: string): FieldwiseError {
  const who = rule.name ? `rule ${JSON.stringify(rule.name)}` : 'the rule';
  const what = `${step.op === 'invalid' ? step.written : step.op} ${step.path.text}`;
  const where = `${label(identityOf(object))} (${source.file}:${source.line})`;
  return new FieldwiseError('RULE_FAILED', `${who} cannot ${what} in ${where}: ${reason}`, {
    source: step.source,
    hint: 'Narrow the rule with "match", where {op: remove, path: ...} asks whether a field exists. No step makes a missing parent.',
  });
}
