import { type JsonMap, at, isEmpty, mapAt, stringAt, withAt } from '../../object/value.ts';
import type { KindRules } from './rules.ts';

const POD_LABELS = ['spec', 'template', 'metadata', 'labels'];

/** A new Job labels its pods with its name. Its uid goes there too, and into the selector, but only a server knows it. */
function labelPods(job: JsonMap, sent: JsonMap): JsonMap {
  const name = stringAt(job, 'metadata', 'name');
  if (at(job, 'spec', 'manualSelector') || !name) return job;
  const labels = { 'job-name': name, 'batch.kubernetes.io/job-name': name, ...mapAt(job, ...POD_LABELS) };
  const labelled = withAt(job, POD_LABELS, labels);
  // A Job without labels of its own shares its pods'.
  return isEmpty(mapAt(sent, 'metadata', 'labels')) ? withAt(labelled, ['metadata', 'labels'], labels) : labelled;
}

export const BATCH_RULES: Readonly<Record<string, KindRules>> = {
  'Job.batch': { create: labelPods, countsGenerations: true },
  'CronJob.batch': { countsGenerations: true },
};
