import { type GroupDefaults, always, fillZero } from './fill.ts';

export const FLOWCONTROL_DEFAULTS: GroupDefaults = {
  FlowSchemaSpec: (spec) => fillZero(spec, { matchingPrecedence: 1000 }),
  ExemptPriorityLevelConfiguration: always({ nominalConcurrencyShares: 0, lendablePercent: 0 }),
  LimitedPriorityLevelConfiguration: always({ nominalConcurrencyShares: 30, lendablePercent: 0 }),
  QueuingConfiguration: (queuing) => fillZero(queuing, { handSize: 8, queues: 64, queueLengthLimit: 50 }),
};
