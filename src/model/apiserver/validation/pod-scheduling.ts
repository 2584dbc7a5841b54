// Where a pod may run: its tolerations, node selectors, affinities and spread constraints.
import { at, listAt, stringAt } from '../../object/value.ts';
import { DNS_LABEL, DNS_NAME, LABEL_VALUE, QUALIFIED_NAME, format } from './formats.ts';
import {
  type GroupRules,
  type Rule,
  type Test,
  between,
  enabled,
  forbidden,
  has,
  invalid,
  is,
  maxItems,
  named,
  not,
  oneOf,
  only,
  required,
  text,
  when,
} from './rules.ts';

/** A new Pod's selectors gain a requirement for each of their `matchLabelKeys`, so only a second use of a key is wrong. */
function labelKeysUnused(isMerged: Test): Rule {
  return (term, scope) => {
    for (const [index, key] of listAt(term, 'matchLabelKeys').entries()) {
      const inExpressions = listAt(term, 'labelSelector', 'matchExpressions').filter((one) => at(one, 'key') === key);
      const uses = inExpressions.length + Number(at(term, 'labelSelector', 'matchLabels', stringAt(key)) !== undefined);
      if (uses > (isMerged(term, scope) ? 1 : 0) || listAt(term, 'mismatchLabelKeys').includes(key))
        scope.fault('INVALID_VALUE', ['matchLabelKeys', index], 'is a key that the selector uses already; remove one');
    }
  };
}

/** A value that is invalid in a live object lets an update have any invalid values, so they all count as one. */
const labelValues: Rule = (requirement, { fault }) => {
  for (const [index, value] of listAt(requirement, 'values').entries()) {
    if (value && !LABEL_VALUE.test(stringAt(value)))
      fault('INVALID_VALUE', ['values', index], `must be ${LABEL_VALUE.wanted}`, { value: 'a node selector value' });
  }
};

const selectsByField: Test = (_requirement, { path }) => path.at(-2) === 'matchFields';
/** The server only warns of a value in a preferred term. */
const checksLabelValues: Test = (_requirement, { path, gates }) =>
  gates.NodeSelectorValueValidation && path.at(-3) !== 'preference';

const INTEGER = format(/^(?:0|-?[1-9]\d*)$/, 20, 'a whole number without leading zeros');
const WEIGHT = [between('weight', 1, 100)];

export const SCHEDULING_RULES: GroupRules = {
  Toleration: [
    text('key', QUALIFIED_NAME),
    when(not(is('operator', 'Exists')), invalid('operator', 'must be Exists when there is no key', not(has('key')))),
    when(not(is('operator', 'Exists', 'Gt', 'Lt')), text('value', LABEL_VALUE)),
    when(is('operator', 'Gt', 'Lt'), named('value', INTEGER)),
    when(is('operator', 'Exists'), forbidden('value', 'when the operator is Exists')),
    when(not(is('effect', 'NoExecute')), forbidden('tolerationSeconds', 'unless the effect is NoExecute')),
  ],
  NodeSelector: [required('nodeSelectorTerms')],
  NodeSelectorRequirement: [
    named('key', QUALIFIED_NAME),
    required('operator'),
    when(is('operator', 'In', 'NotIn', 'Gt', 'Lt'), required('values')),
    when(is('operator', 'Gt', 'Lt'), maxItems('values', 1)),
    when(is('operator', 'Exists', 'DoesNotExist'), forbidden('values', 'with this operator')),
    when(
      selectsByField,
      oneOf('key', 'metadata.name'),
      only('operator', 'In', 'NotIn'),
      maxItems('values', 1),
      text('values', DNS_NAME),
    ),
    when(not(selectsByField), when(checksLabelValues, labelValues)),
  ],
  PreferredSchedulingTerm: WEIGHT,
  WeightedPodAffinityTerm: WEIGHT,
  PodAffinityTerm: [
    text('matchLabelKeys', QUALIFIED_NAME),
    text('mismatchLabelKeys', QUALIFIED_NAME),
    labelKeysUnused(() => true),
    when(
      not(has('labelSelector')),
      ...['matchLabelKeys', 'mismatchLabelKeys'].map((key) => forbidden(key, 'without labelSelector')),
    ),
    named('topologyKey', QUALIFIED_NAME),
    text('namespaces', DNS_LABEL),
  ],
  TopologySpreadConstraint: [
    required('topologyKey', 'whenUnsatisfiable'),
    text('matchLabelKeys', QUALIFIED_NAME),
    labelKeysUnused(enabled('MatchLabelKeysInPodTopologySpreadSelectorMerge')),
    between('maxSkew', 1),
    between('minDomains', 1),
    when(is('whenUnsatisfiable', 'ScheduleAnyway'), forbidden('minDomains', 'with ScheduleAnyway')),
    when(not(has('labelSelector')), forbidden('matchLabelKeys', 'without labelSelector')),
  ],
};
