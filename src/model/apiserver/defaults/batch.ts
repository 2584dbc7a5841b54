import { type JsonMap, at, mapAt } from '../../object/value.ts';
import { type GroupDefaults, always, fillUnder, fillZero } from './fill.ts';

/** These apply to a Job, and not to the template of one in a CronJob. */
function job(sent: JsonMap): JsonMap {
  const spec = mapAt(sent, 'spec');
  const filled = fillUnder(sent, 'spec', {
    ...(spec['parallelism'] === undefined && { completions: 1 }),
    parallelism: 1,
    backoffLimit: spec['backoffLimitPerIndex'] === undefined ? 6 : 2 ** 31 - 1,
    completionMode: 'NonIndexed',
    suspend: false,
    manualSelector: false,
    podReplacementPolicy: spec['podFailurePolicy'] ? 'Failed' : 'TerminatingOrFailed',
  });
  const labels = at(spec, 'template', 'metadata', 'labels');
  return labels ? fillUnder(filled, 'metadata', { labels }) : filled;
}

export const BATCH_DEFAULTS: GroupDefaults = {
  Job: job,
  PodFailurePolicyOnPodConditionsPattern: (pattern) => fillZero(pattern, { status: 'True' }),
  CronJobSpec: always({
    concurrencyPolicy: 'Allow',
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  }),
};
