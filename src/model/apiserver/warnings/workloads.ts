// Warnings for Pods, and for the kinds that have a pod template.
import { podTemplatePath } from '../../object/pod-spec.ts';
import { type Json, at, equal, stringAt } from '../../object/value.ts';
import { podWarnings } from './pod.ts';
import { type Warner, type Written, claimWarnings, forItems } from './shared.ts';

function nameWarnings({ object, live }: Written, use = 'Pod names and hostnames'): string[] {
  const name = stringAt(object, 'metadata', 'name');
  if (live || (name.length <= 63 && !name.includes('.'))) return [];
  const faults = [
    name.length > 63 && 'must be no more than 63 characters',
    name.includes('.') && 'must not contain dots',
  ];
  const advice = `a DNS label is recommended: [${faults.filter(Boolean).join(' ')}]`;
  return [`metadata.name: this is used in ${use}, which can result in surprising behavior; ${advice}`];
}

/** A template is warned of when it is created, and then only when the generation moves. */
const isNewGeneration = ({ object, live }: Written): boolean =>
  !live || at(object, 'metadata', 'generation') !== at(live, 'metadata', 'generation');

function templateWarnings(written: Written): string[] {
  if (!isNewGeneration(written)) return [];
  const path = podTemplatePath(written.object) ?? [];
  return podWarnings(at(written.object, ...path), `${path.join('.')}.`, written.gates);
}

const controllerWarnings = (written: Written): string[] => [...nameWarnings(written), ...templateWarnings(written)];

function jobWarnings(written: Written, spec: Json | undefined, field: string): string[] {
  const isHuge =
    at(spec, 'completionMode') === 'Indexed' &&
    Number(at(spec, 'completions')) > 100_000 &&
    Number(at(spec, 'parallelism')) > 10_000;
  const risk = `${field}: In Indexed Jobs with a number of completions higher than 10^5 and a parallelism higher than 10^4, Kubernetes might not be able to track completedIndexes when a big number of indexes fail`;
  return [...controllerWarnings(written), ...(isHuge && isNewGeneration(written) ? [risk] : [])];
}

export const WORKLOAD_WARNINGS: Readonly<Record<string, Warner>> = {
  // The kind's rules copy an AppArmor annotation into the field whose absence is warned of.
  Pod: (written) =>
    written.live
      ? []
      : [...nameWarnings(written, "the Pod's hostname"), ...podWarnings(written.sent, '', written.gates)],
  PodTemplate: templateWarnings,
  ReplicationController: controllerWarnings,
  'ReplicaSet.apps': controllerWarnings,
  'Deployment.apps': controllerWarnings,
  'DaemonSet.apps': (written) =>
    equal(at(written.object, 'spec', 'template'), at(written.live, 'spec', 'template'))
      ? []
      : templateWarnings(written),
  'StatefulSet.apps': (written) => {
    const { object, live, gates } = written;
    const keepsAll =
      gates.WarningNegativeRevisionHistoryLimit && Number(at(object, 'spec', 'revisionHistoryLimit')) < 0;
    return [
      ...templateWarnings(written),
      ...forItems(at(object, 'spec', 'volumeClaimTemplates'), 'spec.volumeClaimTemplates', (claim, place) =>
        claimWarnings(at(claim, 'spec'), live ? `${place}.Spec` : place),
      ),
      ...(keepsAll
        ? ['spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended']
        : []),
    ];
  },
  'Job.batch': (written) => jobWarnings(written, written.object['spec'], 'spec'),
  'CronJob.batch': (written) => [
    ...jobWarnings(written, at(written.object, 'spec', 'jobTemplate', 'spec'), 'spec.jobTemplate.spec'),
    // Only a CronJob that an older server stored can have one.
    ...(stringAt(written.object, 'spec', 'schedule').includes('TZ')
      ? [
          'cannot use TZ or CRON_TZ in spec.schedule, use timeZone instead, see https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/ for more details',
        ]
      : []),
  ],
};
