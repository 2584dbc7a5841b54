import { type JsonMap, at, mapAt } from '../../object/value.ts';
import { type GroupDefaults, always, fillZero } from './fill.ts';

export const FLOWCONTROL_DEFAULTS: GroupDefaults = {
  FlowSchemaSpec: (spec) => fillZero(spec, { matchingPrecedence: 1000 }),
  ExemptPriorityLevelConfiguration: always({ nominalConcurrencyShares: 0, lendablePercent: 0 }),
  LimitedPriorityLevelConfiguration: always({ nominalConcurrencyShares: 30, lendablePercent: 0 }),
  QueuingConfiguration: (queuing) => fillZero(queuing, { handSize: 8, queues: 64, queueLengthLimit: 50 }),
};

const KEEPS_ZERO = 'flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares';

/** `v1beta3` cannot tell zero shares from unset ones, except by an annotation. */
function betaPriorityLevel(level: JsonMap): JsonMap {
  const spec = mapAt(level, 'spec');
  if (!spec['limited'] || at(level, 'metadata', 'annotations', KEEPS_ZERO) !== undefined) return level;
  return { ...level, spec: { ...spec, limited: fillZero(mapAt(spec, 'limited'), { nominalConcurrencyShares: 30 }) } };
}

export const BETA_FLOWCONTROL_DEFAULTS: GroupDefaults = {
  ...FLOWCONTROL_DEFAULTS,
  LimitedPriorityLevelConfiguration: always({ lendablePercent: 0 }),
  PriorityLevelConfiguration: betaPriorityLevel,
};
