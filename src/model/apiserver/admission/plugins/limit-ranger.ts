import type { Notice } from '../../../errors/errors.ts';
import type { Path } from '../../../fields/path.ts';
import { identityOf, label } from '../../../object/identity.ts';
import { containersOf, mapContainers } from '../../../object/pod-spec.ts';
import { type Quantity, ONE, formatQuantity, parseQuantity } from '../../../object/quantity.ts';
import { type Json, type JsonMap, at, isEmpty, listAt, mapAt, omit, stringAt, withAt } from '../../../object/value.ts';
import { containersNeed } from '../../defaults/pod-resources.ts';
import { type AdmissionContext, type Decision, type Plugin, denial, either, on } from '../plugin.ts';

type Side = 'requests' | 'limits';

/** What one item of a LimitRange is held against: a container, a whole pod, or a claim. */
interface Subject {
  readonly path: Path;
  readonly noun: string;
  readonly amount: (side: Side, resource: string) => Quantity | undefined;
}

const WORDS = { requests: 'request', limits: 'limit' } as const;

export const limitRanger: Plugin = {
  name: 'LimitRanger',
  judgesMutations: true,
  mutate: on('Pod', 'create', (pod, context) => rangesFor(pod, context).reduce(withDefaults, { object: pod })),
  validate: either(
    on('Pod', 'create', (pod, context) =>
      judge(rangesFor(pod, context), (type) =>
        type === 'Container' ? containers(pod) : type === 'Pod' ? [wholePod(pod)] : [],
      ),
    ),
    on('PersistentVolumeClaim', 'both', (claim, context) => {
      if (at(context.live, 'metadata', 'deletionTimestamp')) return undefined;
      // A claim's limits do not count, so its request is held to both bounds.
      const amount: Subject['amount'] = (_side, name) =>
        parseQuantity(stringAt(claim, 'spec', 'resources', 'requests', name));
      const subject = { path: ['spec', 'resources'], noun: 'claim', amount };
      return judge(rangesFor(claim, context), (type) => (type === 'PersistentVolumeClaim' ? [subject] : []));
    }),
  ),
};

function rangesFor(object: JsonMap, { admission }: AdmissionContext): readonly JsonMap[] {
  return admission.lookup({ apiVersion: 'v1', kind: 'LimitRange', namespace: identityOf(object).namespace }).objects;
}

/** Fills in the requests and limits that containers leave out, and says so in an annotation. */
function withDefaults(earlier: Decision, range: JsonMap): Decision {
  const { object: pod = {} } = earlier;
  const items = listAt(range, 'spec', 'limits').filter((item) => at(item, 'type') === 'Container');
  const merged = (key: string): JsonMap => Object.assign({}, ...items.map((item) => mapAt(item, key))) as JsonMap;
  const defaults = { requests: merged('defaultRequest'), limits: merged('default') };
  const notes: string[] = [];
  const errors = [...(earlier.errors ?? [])];
  const filled = mapContainers(pod, (container, isInit) => {
    const name = stringAt(container, 'name');
    const result = (['requests', 'limits'] as const).reduce((one, side) => {
      const stated = mapAt(one, 'resources', side);
      const added = omit(defaults[side], ...Object.keys(stated));
      if (isEmpty(added)) return one;
      notes.push(
        `${Object.keys(added).sort().join(', ')} ${WORDS[side]} for ${isInit ? 'init ' : ''}container ${name}`,
      );
      return withAt(one, ['resources', side], { ...stated, ...added });
    }, container);
    for (const resource of Object.keys(
      omit(defaults.limits, ...Object.keys(mapAt(container, 'resources', 'limits'))),
    )) {
      const [request = '', limit = ''] = ['requests', 'limits'].map((side) =>
        stringAt(result, 'resources', side, resource),
      );
      if ((parseQuantity(request)?.nanos ?? 0n) <= (parseQuantity(limit)?.nanos ?? 0n)) continue;
      const message = `the default ${resource} limit ${limit} is below the request ${request} (${label(identityOf(range))}); give the container a limit of its own`;
      errors.push(
        denial(['spec', isInit ? 'initContainers' : 'containers', { name }, 'resources'], `is refused: ${message}`),
      );
    }
    return result;
  });
  if (!notes.length) return earlier;
  const note = `LimitRanger plugin set: ${notes.join('; ')}`;
  return { object: withAt(filled, ['metadata', 'annotations', 'kubernetes.io/limit-ranger'], note), errors };
}

function containers(pod: JsonMap): Subject[] {
  return containersOf(pod).map(({ container, path }) => ({
    path: [...path, 'resources'],
    noun: 'container',
    amount: (side, name) => parseQuantity(stringAt(container, 'resources', side, name)),
  }));
}

function wholePod(pod: JsonMap): Subject {
  const spec = mapAt(pod, 'spec');
  return {
    path: ['spec', 'containers'],
    noun: 'pod',
    amount: (side, name) => parseQuantity(stringAt(spec, 'resources', side, name)) ?? containersNeed(spec, side, name),
  };
}

function judge(ranges: readonly JsonMap[], subjectsOf: (type: string) => readonly Subject[]): Decision | undefined {
  const errors = ranges.flatMap((range) =>
    listAt(range, 'spec', 'limits').flatMap((item) =>
      subjectsOf(stringAt(item, 'type')).flatMap((subject): Notice[] =>
        breaches(item, subject).map(([fault, fix]) =>
          denial(subject.path, `is refused: ${fault} (${label(identityOf(range))}); ${fix}`),
        ),
      ),
    ),
  );
  return errors.length ? { errors } : undefined;
}

type Breach = readonly [fault: string, fix: string];

function breaches(item: Json, { noun, amount }: Subject): Breach[] {
  const bounds = (key: string): (readonly [string, Quantity])[] =>
    Object.entries(mapAt(item, key)).flatMap(([name, text]) => {
      const bound = parseQuantity(stringAt(text));
      return bound ? [[name, bound] as const] : [];
    });
  const beyond = (word: 'minimum' | 'maximum', needed: Side, name: string, bound: Quantity): Breach[] => {
    const rule = `the ${word} of ${formatQuantity(bound)} for a ${noun}`;
    if (!amount(needed, name)) return [[`there is no ${name} ${WORDS[needed]} to hold to ${rule}`, 'set one']];
    const [relation, fix] = word === 'minimum' ? ['below', 'raise it'] : ['above', 'lower it'];
    const found = (['requests', 'limits'] as const).flatMap((side): Breach[] => {
      const value = amount(side, name);
      const isBeyond = value && (word === 'minimum' ? value.nanos < bound.nanos : value.nanos > bound.nanos);
      return isBeyond ? [[`the ${name} ${WORDS[side]} ${formatQuantity(value)} is ${relation} ${rule}`, fix]] : [];
    });
    return found.slice(0, 1);
  };
  const tooSpread = (name: string, ratio: Quantity): Breach[] => {
    const [request = 0n, limit = 0n] = [amount('requests', name)?.nanos, amount('limits', name)?.nanos];
    const rule = `a ${noun}'s ${name} limit may be at most ${Number(ratio.nanos) / 1e9} times its request`;
    if (!request || !limit) return [[rule, 'set both']];
    return limit * ONE > request * ratio.nanos ? [[rule, 'raise the request or lower the limit']] : [];
  };
  return [
    ...bounds('min').flatMap(([name, bound]) => beyond('minimum', 'requests', name, bound)),
    ...bounds('max').flatMap(([name, bound]) => beyond('maximum', 'limits', name, bound)),
    ...(noun === 'claim' ? [] : bounds('maxLimitRequestRatio').flatMap(([name, ratio]) => tooSpread(name, ratio))),
  ];
}
