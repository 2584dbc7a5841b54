import { at, isEmpty, mapAt, omit, stringAt } from '../../object/value.ts';
import { type Format, DOMAIN_PATH } from './formats.ts';
import {
  type GroupRules,
  type Test,
  atLeastOne,
  exactlyOne,
  forbidden,
  has,
  invalid,
  is,
  isNew,
  named,
  not,
  notNegative,
  only,
  required,
  text,
  when,
  within,
} from './rules.ts';
import { isTimeZone } from './time-zones.ts';
import { SELECTS_TEMPLATE } from './workloads.ts';

const MONTHS = ['', 'jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const CRON_FIELDS: readonly (readonly [number, number, (readonly string[])?])[] = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, MONTHS],
  [0, 6, DAYS],
];

function isCronField(field: string, [least, most, names = []]: (typeof CRON_FIELDS)[number]): boolean {
  return field
    .split(',')
    .filter(Boolean)
    .every((part) => {
      const [range = '', step = '1', ...extra] = part.toLowerCase().split('/');
      const ends = range.split('-').map((end) => (/^\+?\d+$/.test(end) ? Number(end) : end ? names.indexOf(end) : -1));
      const [first = -1, last = first] = ends;
      const inRange = /^[*?](-|$)/.test(range) || (ends.length <= 2 && least <= first && first <= last && last <= most);
      return inRange && Number(step) > 0 && !extra.length;
    });
}

const SCHEDULE: Format = {
  test: (schedule) => {
    if (/^(CRON_)?TZ=/.test(schedule)) return true;
    if (schedule.startsWith('@'))
      return /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every .+)$/.test(schedule);
    const fields = schedule.trim().split(/\s+/);
    return fields.length === 5 && CRON_FIELDS.every((bounds, index) => isCronField(fields[index] ?? '', bounds));
  },
  wanted: 'a cron schedule of five fields, or a word such as @daily',
};

const inCronJob = within('CronJob');
const nameAbove =
  (length: number): Test =>
  (object) =>
    stringAt(object, 'metadata', 'name').length > length;
const UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];

export const BATCH_RULES: GroupRules = {
  Job: [
    when(
      (job, scope) => scope.creating && !at(job, 'spec', 'manualSelector'),
      invalid(
        'spec.template.metadata.labels',
        'holds the uid of another Job; take it and the selector out of the manifest',
        (job) => UID_LABELS.some((label) => at(job, 'spec', 'template', 'metadata', 'labels', label) !== undefined),
      ),
      invalid(
        'spec.selector',
        'is made by the server unless manualSelector is true',
        (job) =>
          !isEmpty(omit(mapAt(job, 'spec', 'selector', 'matchLabels'), 'job-name', 'batch.kubernetes.io/job-name')),
      ),
    ),
  ],
  JobSpec: [
    notNegative(
      'parallelism',
      'completions',
      'activeDeadlineSeconds',
      'backoffLimit',
      'ttlSecondsAfterFinished',
      'backoffLimitPerIndex',
      'maxFailedIndexes',
    ),
    only('template.spec.restartPolicy', 'OnFailure', 'Never'),
    text('managedBy', DOMAIN_PATH),
    when(has('podFailurePolicy'), only('template.spec.restartPolicy', 'Never'), only('podReplacementPolicy', 'Failed')),
    when(is('completionMode', 'Indexed'), required('completions')),
    when(
      not(is('completionMode', 'Indexed')),
      ...['backoffLimitPerIndex', 'successPolicy'].map((key) => forbidden(key, 'unless completionMode is Indexed')),
    ),
    when(has('maxFailedIndexes'), required('backoffLimitPerIndex')),
    when(
      inCronJob,
      forbidden('selector', "in a CronJob's template"),
      invalid('manualSelector', "cannot be true in a CronJob's template", is('manualSelector', true)),
    ),
    when(not(inCronJob), when(is('manualSelector', true), required('selector'), SELECTS_TEMPLATE)),
  ],
  PodFailurePolicyRule: [required('action'), exactlyOne('onExitCodes', 'onPodConditions')],
  PodFailurePolicyOnExitCodesRequirement: [required('operator', 'values')],
  SuccessPolicy: [required('rules')],
  SuccessPolicyRule: [atLeastOne('succeededCount', 'succeededIndexes')],
  CronJob: [when(isNew, invalid('metadata.name', 'must have at most 52 characters', nameAbove(52)))],
  CronJobSpec: [
    named('schedule', SCHEDULE),
    invalid('schedule', 'cannot name a time zone; use timeZone', (spec) => stringAt(spec, 'schedule').includes('TZ')),
    invalid(
      'timeZone',
      'must be a name from the tz database, such as Europe/Lisbon or Etc/UTC',
      ({ timeZone }) => typeof timeZone === 'string' && !isTimeZone(timeZone),
    ),
    notNegative('startingDeadlineSeconds', 'successfulJobsHistoryLimit', 'failedJobsHistoryLimit'),
  ],
};
