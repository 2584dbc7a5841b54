import { FieldwiseError, describeSource } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import { type JsonMap, equal, isMap, stringAt } from '../../model/object/value.ts';
import { type Names, contentTested, namesOf, rulesToTry } from './by-name.ts';
import { applyOperation, isOpenEnded, succeeds } from './operations.ts';
import type { Operation, Rule } from './rule.ts';

/** What a patch rule did to an object that it matched. */
interface Patch {
  readonly rule: Rule;
  /** Kept only for a todo rule, since keeping every version of every object would take too much memory. */
  readonly versions?: { readonly before: JsonMap; readonly after: JsonMap };
  /** For each step, the number of fields that it changed. */
  readonly changed: readonly number[];
  readonly position: number;
  /** The object's names after the rule. */
  readonly names: Names;
}

/** What the rules did to one object. The stale and todo reports are built from any number of these. */
export interface Outcome {
  readonly input: Manifest;
  /** Undefined if an ignore rule dropped it. The input itself if nothing changed. */
  readonly output: Manifest | undefined;
  readonly patches: readonly Patch[];
  /** By each rule's position, how many of its match operations passed, if any did. Read it with `passedBy`. */
  readonly tried: ReadonlyMap<number, number>;
  /** The position of the rule that dropped it. */
  readonly droppedAt?: number;
}

/** How much the rules hid. */
export interface Hidden {
  readonly ignoredObjects: number;
  readonly patchedObjects: number;
  readonly patchedFields: number;
}

const NOT_TRIED: Outcome['tried'] = new Map();

/** Runs every ignore rule and then every patch rule on one object. Throws if a step fails. */
export function applyRules(rules: readonly Rule[], input: Manifest): Outcome {
  if (!rules.length) return { input, output: input, patches: [], tried: NOT_TRIED };
  const tried = new Map<number, number>();
  const patches: Patch[] = [];
  let { object, sensitive } = input;
  const matches = (position: number, kind: Rule['kind']): boolean => {
    const rule = rules[position] as Rule;
    if (rule.kind !== kind) return false;
    const failed = rule.match.findIndex((operation) => !succeeds(operation, object));
    if (failed !== 0) tried.set(position, failed < 0 ? rule.match.length : failed);
    return failed < 0;
  };
  let names = namesOf(object);
  let queue = rulesToTry(rules, object, names);
  const droppedAt = queue.find((position) => matches(position, 'ignore'));
  if (droppedAt !== undefined) return { input, output: undefined, patches, tried, droppedAt };
  for (let next = 0; next < queue.length;) {
    const position = queue[next++] as number;
    if (!matches(position, 'patch')) continue;
    const rule = rules[position] as Rule;
    const { after, changed } = runSteps(rule, object, input);
    const versions = rule.todo ? { before: object, after } : undefined;
    const isRenamed = !equal(namesOf(after), names);
    if (isRenamed) names = namesOf(after);
    patches.push({ rule, changed, versions, position, names });
    object = after;
    sensitive ||= isSensitive(object);
    if (!isRenamed) continue;
    queue = rulesToTry(rules, object, names).filter((later) => later > position);
    next = 0;
  }
  return { input, output: object === input.object ? input : { ...input, object, sensitive }, patches, tried };
}

/**
 * How many of a rule's match operations an object passed. A rule for another object is not run, but the first of the
 * names that it tests for may match.
 */
export function passedBy(
  { input, patches, tried, droppedAt }: Outcome,
  rule: Rule,
  position: number,
  tested: Names,
): number {
  const counted = tried.get(position);
  if (counted !== undefined) return counted;
  if (droppedAt !== undefined && (rule.kind === 'patch' || position > droppedAt)) return 0;
  if (contentTested(rule)) return rule.match.findIndex((operation) => !succeeds(operation, input.object));
  const patch = rule.kind === 'patch' ? patches.findLast((one) => one.position < position) : undefined;
  if (tested[0] !== (patch?.names[0] ?? stringAt(input.object, 'kind'))) return 0;
  return tested[1] === (patch?.names ?? namesOf(input.object))[1] ? 2 : 1;
}

/** The objects that are left, as patched. */
export function survivors(outcomes: readonly Outcome[]): Manifest[] {
  return outcomes.map(({ output }) => output).filter((output) => output !== undefined);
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
  if (step.op === 'move') return `${step.from.text} does not exist or would move into itself, or ${target}`;
  return 'from' in step ? `${step.from.text} does not exist, or ${target}` : target;
}

function stepFailed(rule: Rule, step: Operation, { object, source }: Manifest, reason: string): FieldwiseError {
  const who = rule.name ? `rule ${JSON.stringify(rule.name)}` : 'the rule';
  const what = `${step.op === 'invalid' ? step.written : step.op} ${step.path.text}`;
  const where = `${label(identityOf(object))} (${describeSource(source)})`;
  return new FieldwiseError('RULE_FAILED', `${who} cannot ${what} in ${where}: ${reason}`, {
    source: step.source,
    hint: 'Narrow the rule with "match", where {op: remove, path: ...} asks whether a field exists. No step makes a missing parent.',
  });
}
