import type { Notice } from '../../../errors/errors.ts';
import { type Path, formatPath } from '../../../fields/path.ts';
import { nonconformities } from '../../../merge/conform.ts';
import { applyJsonPatch } from '../../../merge/json-patch.ts';
import { merge } from '../../../merge/merge.ts';
import { objectKey } from '../../../object/identity.ts';
import { type Json, type JsonMap, at, equal, isList, isMap, listAt, mapAt, stringAt } from '../../../object/value.ts';
import { type Type, typeUnder } from '../../../schema/type.ts';
import { decodeMerged } from '../../decode/codec.ts';
import { convert } from '../../decode/versions.ts';
import { type Plugin, denial } from '../plugin.ts';
import { boundPolicies } from './bindings.ts';
import { evaluator, matchConditions } from './expressions.ts';
import { checkedFields, wayOut } from './fields.ts';
import { type Subject, holdsSecrets } from './inputs.ts';

/** `isFatal` is for an error that `failurePolicy: Ignore` does not cover. */
type Mutated =
  | { readonly object: JsonMap }
  | { readonly error: string; readonly isFatal?: boolean; readonly source?: string }
  | { readonly doubt: string };

export const mutatingPolicies: Plugin = {
  name: 'MutatingAdmissionPolicy',
  mutate(original, context) {
    const bound = boundPolicies('MutatingAdmissionPolicy', original, context);
    if (!bound.length) return undefined;
    let object = original;
    let reinvoked: Set<string> | undefined;
    const [errors, caveats]: [Notice[], Notice[]] = [[], []];
    for (const { title, policy, params, resource, doubts } of bound) {
      const spec = mapAt(policy, 'spec');
      const take = (result: Mutated, subject?: Subject): void => {
        if ('object' in result && equal(result.object, object)) return;
        if ('error' in result && !result.isFatal && spec['failurePolicy'] === 'Ignore') return;
        const why = [...new Set([...doubts, ...('doubt' in result ? [result.doubt] : [])])].join('; ');
        if (why) caveats.push({ code: 'POLICY_MAY_MUTATE', message: `${title} may change it: ${why}` });
        else if ('object' in result) object = result.object;
        else if ('error' in result) errors.push(failure(title, result, spec, subject));
      };
      if (!params.found) take(params);
      else if (params.missing) take({ doubt: params.missing });
      for (const one of params.found ?? []) {
        const key = `${title} ${objectKey(one ?? {})}`;
        if (context.reinvoked?.has(key) === false) continue;
        const subject = (): Subject => ({ object, resource, params: one, context });
        const met = matchConditions(spec, subject());
        if (!('value' in met)) take(met, subject());
        if (!('value' in met) || !met.value) continue;
        for (const mutation of listAt(spec, 'mutations')) take(mutate(spec, mutation, subject()), subject());
        reinvoked ??= new Set();
        if (spec['reinvocationPolicy'] === 'IfNeeded') reinvoked.add(key);
      }
    }
    return { object, errors, caveats, reinvoked };
  },
};

/** `subject` is undefined for a fault of the binding. */
function failure(
  title: string,
  { error, source = '' }: Extract<Mutated, { error: string }>,
  spec: JsonMap,
  subject: Subject | undefined,
): Notice {
  if (!subject) return denial([], `${title} denies it: ${error}`);
  const advice = wayOut(checkedFields(source, spec, subject.object));
  if (holdsSecrets(subject)) return denial([], `${title} ends in an error, and so denies it${advice}`);
  return { ...denial([], `${title} denies it: ${error}${advice}`), fromServer: true };
}

function mutate(spec: JsonMap, mutation: Json, subject: Subject): Mutated {
  const { resource, context } = subject;
  const isJsonPatch = at(mutation, 'patchType') === 'JSONPatch';
  const result = evaluator(spec, subject)(
    stringAt(mutation, isJsonPatch ? 'jsonPatch' : 'applyConfiguration', 'expression'),
    isJsonPatch ? 'patch' : 'configuration',
  );
  if (!('value' in result)) return result;
  const before = convert(subject.object, resource);
  const patched = isJsonPatch
    ? withPatch(before, result.value)
    : withConfiguration(before, result.value, resource.type);
  if (!('object' in patched)) return patched;
  const { object, problems, unknown } = decodeMerged(patched.object, resource);
  const [problem] = [...problems, ...unknown];
  if (problem) return { error: `it sets ${formatPath(problem.path)}: ${problem.message}`, isFatal: isJsonPatch };
  return { object: convert(object, context.resource) };
}

function withPatch(object: JsonMap, patch: Json): Mutated {
  if (!isList(patch)) return { error: 'its expression gives no list of JSONPatch' };
  const result = applyJsonPatch(object, patch);
  if ('value' in result) return { object: mapAt(result.value) };
  return result.isFailedTest ? { object } : { error: `its JSON patch ${result.error}` };
}

function withConfiguration(object: JsonMap, configuration: Json, type: Type): Mutated {
  if (!isMap(configuration)) return { error: 'its expression gives no Object' };
  const [problem] = nonconformities(configuration, type, 'refuse');
  if (problem) return { error: `it sets ${formatPath(problem.path)}: ${problem.message}` };
  const [atomic] = atomicParts(configuration, type, []);
  if (atomic) return { error: `an apply configuration may not set ${formatPath(atomic)}, which is atomic` };
  return { object: merge(object, configuration, type) as JsonMap };
}

function atomicParts(value: Json, type: Type | undefined, path: Path): Path[] {
  if (isList(value)) {
    if (type?.list?.relation === 'atomic') return [path];
    return value.flatMap((item, index) => atomicParts(item, type?.list?.item, [...path, index]));
  }
  if (!isMap(value)) return [];
  if (type?.map?.atomic) return [path];
  return Object.entries(value).flatMap(([key, below]) => atomicParts(below, typeUnder(type, key), [...path, key]));
}
