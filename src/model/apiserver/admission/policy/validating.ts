import type { Code } from '../../../errors/codes.ts';
import type { Notice } from '../../../errors/errors.ts';
import type { Path } from '../../../fields/path.ts';
import { type Json, type JsonMap, at, listAt, mapAt, stringAt } from '../../../object/value.ts';
import { type AdmissionContext, type Plugin, denial, serverWarning } from '../plugin.ts';
import { type Bound, boundPolicies } from './bindings.ts';
import { type Evaluate, type Result, evaluator, matchConditions } from './expressions.ts';
import { checkedFields, wayOut } from './fields.ts';
import { type Subject, holdsSecrets } from './inputs.ts';

const MAX_MESSAGE_BYTES = 5 * 1024;
/** A warning is an HTTP header, so the server drops one that has a line break or a tab. */
const CONTROL_CHARACTER = /\p{Cc}/u;

/** A validation that fails, or may. */
type Finding =
  | {
      readonly failure: string;
      /** Whether the text comes from an evaluation, and so may quote the object. */
      readonly quotes?: boolean;
      /** A fault of the policy itself denies whatever the binding's actions are. */
      readonly alwaysDenies?: boolean;
      /** The part of the server's message that `failure` rewords. */
      readonly verbatim?: string;
      /** The fields that the expression checks. Undefined for a fault of the binding. */
      readonly fields?: readonly Path[];
    }
  | { readonly doubt: string };

export const validatingPolicies: Plugin = {
  name: 'ValidatingAdmissionPolicy',
  judgesMutations: true,
  validate(object, context) {
    const bound = boundPolicies('ValidatingAdmissionPolicy', object, context);
    if (!bound.length) return undefined;
    const [errors, warnings, caveats]: [Notice[], Notice[], Notice[]] = [[], [], []];
    for (const one of bound) {
      const actions = listAt(one.binding, 'spec', 'validationActions');
      for (const finding of findingsOf(one, object, context)) {
        const denies = actions.includes('Deny') || ('failure' in finding && finding.alwaysDenies);
        if (!denies && !actions.includes('Warn')) continue;
        if ('doubt' in finding || one.doubts.length) {
          const why = [...new Set([...one.doubts, ...('doubt' in finding ? [finding.doubt] : [])])].join('; ');
          const [code, verb]: [Code, string] = denies ? ['POLICY_MAY_DENY', 'deny'] : ['POLICY_MAY_WARN', 'warn about'];
          caveats.push({ code, message: `${one.title} may ${verb} it: ${why}` });
          continue;
        }
        const origin = finding.quotes && { fromServer: true as const };
        if (denies)
          errors.push({
            ...denial([], `${one.title} denies it: ${finding.failure}${finding.fields ? wayOut(finding.fields) : ''}`),
            ...origin,
          });
        else if (!CONTROL_CHARACTER.test(finding.verbatim ?? finding.failure))
          warnings.push({ ...serverWarning(`it fails ${one.title}: ${finding.failure}`), ...origin });
      }
    }
    return { errors, warnings, caveats };
  },
};

function findingsOf({ policy, params, resource }: Bound, object: JsonMap, context: AdmissionContext): Finding[] {
  const spec = mapAt(policy, 'spec');
  if (!params.found) return spec['failurePolicy'] === 'Ignore' ? [] : [{ failure: params.error, alwaysDenies: true }];
  if (params.missing) return [{ doubt: params.missing }];
  return params.found.flatMap((one) => validate(spec, { object, resource, params: one, context, isPrepared: true }));
}

function validate(spec: JsonMap, subject: Subject): Finding[] {
  const onError = (
    what: string,
    { error, source = '' }: Extract<Result, { error: string }>,
    alwaysDenies = false,
  ): Finding[] => {
    if (spec['failurePolicy'] === 'Ignore') return [];
    const quotes = !holdsSecrets(subject);
    return [
      {
        failure: `${what} ends in an error${quotes ? `: ${error}` : ''}`,
        quotes,
        alwaysDenies,
        verbatim: source + error,
        fields: checkedFields(source, spec, subject.object),
      },
    ];
  };
  const met = matchConditions(spec, subject);
  if ('error' in met) return onError('a match condition', met);
  if ('value' in met && !met.value) return [];

  const evaluate = evaluator(spec, subject);
  const failed = listAt(spec, 'validations').flatMap((validation): Finding[] => {
    const expression = stringAt(validation, 'expression');
    const result = evaluate(expression, 'validation');
    if ('doubt' in result) return [result];
    if ('error' in result) return onError(`the expression ${oneLine(expression)}`, result);
    if (result.value === true) return [];
    const fields = checkedFields(expression, spec, subject.object);
    return [{ ...failureOf(validation, holdsSecrets(subject) ? undefined : evaluate), fields }];
  });
  const unrecorded = listAt(spec, 'auditAnnotations').flatMap((annotation) => {
    const result = evaluate(stringAt(annotation, 'valueExpression'), 'annotation');
    return 'error' in result ? onError(`the audit annotation ${stringAt(annotation, 'key')}`, result, true) : [];
  });
  const findings = [...failed, ...unrecorded];
  return 'doubt' in met && findings.length ? [met] : findings;
}

/** Without `evaluate`, the `messageExpression` is passed over, since it could quote a secret. */
function failureOf(validation: Json, evaluate: Evaluate | undefined): Finding {
  const result =
    at(validation, 'messageExpression') && evaluate?.(stringAt(validation, 'messageExpression'), 'message');
  const computed = result && 'value' in result ? stringAt(result.value).trim() : '';
  if (computed && !computed.includes('\n') && new TextEncoder().encode(computed).length <= MAX_MESSAGE_BYTES)
    return { failure: computed, quotes: true };
  const stated = stringAt(validation, 'message').trim();
  if (stated) return { failure: stated };
  const expression = stringAt(validation, 'expression').trim();
  return { failure: `failed expression: ${oneLine(expression)}`, verbatim: expression };
}

const oneLine = (expression: string): string => expression.trim().replace(/\s*\n\s*/g, ' ');
