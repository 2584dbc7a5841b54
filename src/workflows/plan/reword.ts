// Puts a dry run's refusal into the model's words.
import type { Run } from '../../appliers/flow.ts';
import { mayBeMutated } from '../../model/apiserver/admission/chain.ts';
import type { Outcome } from '../../model/apiserver/requests.ts';
import { RULE_ADVICE } from '../../model/apiserver/validation/custom/rules.ts';
import type { Notice } from '../../model/errors/errors.ts';

/** How the server and the model speak of each guard. A group holds its name, where both give one. */
const GUARDS = [
  /ValidatingAdmissionPolicy '?([\w.-]+)/,
  /(?:quota: |ResourceQuota [\w-]+\/)([\w.-]+)/,
  /PodSecurity/,
  /\(LimitRange | (?:usage|ratio) per \w+ is |less than or equal to \S+ limit/,
  /ServiceAccount|service account/,
  /PriorityClass/,
  /RuntimeClass/,
  /cannot grow|can be resized/,
];

function guardOf({ code, message }: Notice): string | undefined {
  if (code === 'NO_NAMESPACE' || code === 'NAMESPACE_TERMINATING') return code;
  if (message.includes('admission webhook')) return undefined;
  const guard = GUARDS.find((one) => one.test(message));
  return guard && `${guard.source} ${guard.exec(message)?.[1] ?? ''}`;
}

/** The server does not say that an error comes from a CRD's rule. The model's error in the same words does. */
function withRuleAdvice(error: Notice, modelled: readonly Notice[]): Notice {
  const ending = `: ${error.message.split(': ').at(-1)}${RULE_ADVICE}`;
  const isFromRule = modelled.some(({ message }) => message.endsWith(ending));
  return isFromRule ? { ...error, message: error.message + RULE_ADVICE } : error;
}

/**
 * The server's admission names neither a field nor a way out. The model's errors replace its refusal if they are from
 * the same guard, and else follow it.
 */
export function reworded(asked: Run, model: Outcome): Run {
  const dry = asked.outcome;
  if (dry.status !== 'invalid' || model.status !== 'invalid') return asked;
  const guards = new Set(model.errors.flatMap((error) => guardOf(error) ?? []));
  const others = dry.errors.filter((error) => !guards.has(guardOf(error) ?? ''));
  const isDenied = model.errors.some(({ code }) => code === 'ADMISSION_DENIED') && !mayBeMutated(model);
  const errors = !others.length || isDenied ? [...others, ...model.errors] : dry.errors;
  return { ...asked, outcome: { ...dry, errors: errors.map((error) => withRuleAdvice(error, model.errors)) } };
}
