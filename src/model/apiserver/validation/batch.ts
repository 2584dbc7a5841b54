import { CONTAINER_LISTS } from '../../object/pod-spec.ts';
import { type JsonMap, at, listAt, mapAt, stringAt } from '../../object/value.ts';
import { parseDuration } from '../../text/go-time.ts';
import { notEmpty } from './empty.ts';
import { type Format, DNS_LABEL, DOMAIN_PATH, QUALIFIED_NAME } from './formats.ts';
import {
  type GroupRules,
  type Rule,
  type Test,
  atLeastOne,
  between,
  exactlyOne,
  forbidden,
  has,
  invalid,
  is,
  isNew,
  maxItems,
  named,
  not,
  notNegative,
  oneOf,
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
      return inRange && /^\+?0*[1-9]\d*$/.test(step) && !extra.length;
    });
}

const EVERY = '@every ';
const SCHEDULE: Format = {
  test: (schedule) => {
    if (/^(CRON_)?TZ=/.test(schedule)) return true;
    if (schedule.startsWith(EVERY)) return parseDuration(schedule.slice(EVERY.length)) !== undefined;
    if (schedule.startsWith('@')) return /^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/.test(schedule);
    const fields = schedule.trim().split(/\s+/);
    return fields.length === 5 && CRON_FIELDS.every((bounds, index) => isCronField(fields[index] ?? '', bounds));
  },
  wanted:
    'a cron schedule of five fields in their ranges (Sunday is 0), a word such as @daily, or @every with a duration such as 36h',
};

const CONTROLLER: Format = {
  test: (name) => name.length <= 63 && DOMAIN_PATH.test(name),
  wanted: `${DOMAIN_PATH.wanted}, of at most 63 characters`,
};

const inCronJob = within('CronJob');
const nameAbove =
  (length: number): Test =>
  (object) =>
    stringAt(object, 'metadata', 'name').length > length;
const NAME_LABELS = ['job-name', 'batch.kubernetes.io/job-name'];
export const UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];

const isAscending = (numbers: readonly number[]): boolean =>
  numbers.every((number, index) => !index || (numbers[index - 1] as number) < number);

/** The host name of each pod of an Indexed Job is the Job's name and the pod's index. */
function lacksHostNames(job: JsonMap): boolean {
  const [name, completions] = [stringAt(job, 'metadata', 'name'), Number(at(job, 'spec', 'completions'))];
  return (
    at(job, 'spec', 'completionMode') === 'Indexed' &&
    !!name &&
    completions > 0 &&
    !DNS_LABEL.test(`${name}-${completions - 1}`)
  );
}

const failureRulesFit: Rule = (spec, { fault }) => {
  for (const [index, rule] of listAt(spec, 'podFailurePolicy', 'rules').entries()) {
    const [path, name] = [['podFailurePolicy', 'rules', index], at(rule, 'onExitCodes', 'containerName')];
    const containers = CONTAINER_LISTS.flatMap((key) => listAt(spec, 'template', 'spec', key));
    if (typeof name === 'string' && !containers.some((one) => at(one, 'name') === name))
      fault('NOT_FOUND', [...path, 'onExitCodes', 'containerName'], 'names no container of the pod');
    if (at(rule, 'action') === 'FailIndex' && spec['backoffLimitPerIndex'] === undefined)
      fault('INVALID_VALUE', [...path, 'action'], 'can be FailIndex only with backoffLimitPerIndex');
  }
};

/** How many indexes a text such as `1,3-5` names; undefined unless they ascend and are all below `completions`. */
function countIndexes(indexes: string, completions: number): number | undefined {
  const parts = indexes ? indexes.split(',') : [];
  if (!parts.every((part) => /^\+?\d+(?:-\+?\d+)?$/.test(part))) return undefined;
  const ranges = parts.map((part) => part.split('-').map(Number));
  if (!isAscending([...ranges.flat(), completions])) return undefined;
  return ranges.reduce((sum, [first = 0, last = first]) => sum + last - first + 1, 0);
}

const successRulesFit: Rule = (spec, { fault }) => {
  const { completions } = spec;
  if (typeof completions !== 'number') return;
  for (const [index, rule] of listAt(spec, 'successPolicy', 'rules').entries()) {
    const [path, indexes] = [['successPolicy', 'rules', index], at(rule, 'succeededIndexes')];
    const most = typeof indexes === 'string' ? countIndexes(indexes, completions) : completions;
    if (most === undefined)
      fault(
        'INVALID_VALUE',
        [...path, 'succeededIndexes'],
        'must be ascending indexes below completions, such as 1,3-5',
      );
    else if (Number(at(rule, 'succeededCount')) > most)
      fault('INVALID_VALUE', [...path, 'succeededCount'], 'cannot be above the number of indexes');
  }
};

const labelsNameJob: Rule = (job, { fault }) => {
  for (const key of NAME_LABELS) {
    const path = ['spec', 'template', 'metadata', 'labels', key];
    const label = at(job, ...path);
    if (label !== undefined && label !== at(job, 'metadata', 'name'))
      fault('INVALID_VALUE', path, "must be the Job's name; leave it to the server");
  }
};

/** The selector must match the labels that the server generates. Only the Job's name is known of their values. */
function selectsOtherLabels(job: JsonMap): boolean {
  const [name, selector] = [stringAt(job, 'metadata', 'name'), mapAt(job, 'spec', 'selector')];
  const isOther = (key: string): boolean => !NAME_LABELS.includes(key) && !UID_LABELS.includes(key);
  return (
    Object.entries(mapAt(selector, 'matchLabels')).some(
      ([key, value]) => !NAME_LABELS.includes(key) || (name && value !== name),
    ) ||
    listAt(selector, 'matchExpressions').some(
      (term) => isOther(stringAt(term, 'key')) && ['In', 'Exists'].includes(stringAt(term, 'operator')),
    )
  );
}

export const BATCH_RULES: GroupRules = {
  Job: [
    invalid('metadata.name', "must be a DNS label, also with '-' and the last index after it", lacksHostNames),
    when(
      (job, scope) => scope.creating && !at(job, 'spec', 'manualSelector'),
      labelsNameJob,
      invalid(
        'spec.template.metadata.labels',
        'holds the uid of another Job; take it and the selector out of the manifest',
        (job) => UID_LABELS.some((label) => at(job, 'spec', 'template', 'metadata', 'labels', label) !== undefined),
      ),
      invalid('spec.selector', 'is made by the server unless manualSelector is true', selectsOtherLabels),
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
    text('managedBy', CONTROLLER),
    ...notEmpty('managedBy'),
    when(has('podFailurePolicy'), only('template.spec.restartPolicy', 'Never'), only('podReplacementPolicy', 'Failed')),
    when(
      is('completionMode', 'Indexed'),
      required('completions'),
      invalid(
        'parallelism',
        'cannot be above 100000 in an Indexed Job',
        (spec) => Number(spec['parallelism']) > 100_000,
      ),
    ),
    when(
      not(is('completionMode', 'Indexed')),
      ...['backoffLimitPerIndex', 'successPolicy'].map((key) => forbidden(key, 'unless completionMode is Indexed')),
    ),
    when(has('maxFailedIndexes'), required('backoffLimitPerIndex')),
    when(
      has('backoffLimitPerIndex'),
      when(
        (spec) => Number(spec['completions']) > 100_000,
        required('maxFailedIndexes'),
        between('maxFailedIndexes', 0, 10_000),
        between('parallelism', 0, 10_000),
      ),
    ),
    invalid(
      'maxFailedIndexes',
      'cannot be above completions',
      (spec) => Number(spec['maxFailedIndexes']) > Number(spec['completions']),
    ),
    failureRulesFit,
    successRulesFit,
    when(
      inCronJob,
      forbidden('selector', "in a CronJob's template"),
      invalid('manualSelector', "cannot be true in a CronJob's template", is('manualSelector', true)),
    ),
    when(not(inCronJob), when(is('manualSelector', true), required('selector'), SELECTS_TEMPLATE)),
  ],
  PodFailurePolicy: [maxItems('rules', 20)],
  PodFailurePolicyRule: [
    required('action'),
    exactlyOne('onExitCodes', 'onPodConditions'),
    maxItems('onPodConditions', 20),
  ],
  PodFailurePolicyOnExitCodesRequirement: [
    required('operator', 'values'),
    maxItems('values', 255),
    invalid(
      'values',
      'must be in ascending order, each once',
      (one) => !isAscending(listAt(one, 'values').map(Number)),
    ),
    when(
      is('operator', 'In'),
      invalid('values', 'cannot hold 0 with the operator In', (one) => listAt(one, 'values').includes(0)),
    ),
  ],
  PodFailurePolicyOnPodConditionsPattern: [named('type', QUALIFIED_NAME), oneOf('status', 'True', 'False', 'Unknown')],
  SuccessPolicy: [required('rules'), maxItems('rules', 20)],
  SuccessPolicyRule: [
    when(not(is('succeededIndexes', '')), atLeastOne('succeededCount', 'succeededIndexes')),
    notNegative('succeededCount'),
  ],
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
