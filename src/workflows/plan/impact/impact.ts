// The live objects that a change to a CRD or to a guard will hurt. They are listed only when such an object changes.
import { ifReadable, listAll } from '../../../cluster/live-state.ts';
import { type PlannedState, plannedState } from '../../../cluster/planned-state.ts';
import type { ClusterState, Schemas } from '../../../cluster/state.ts';
import { mayBeMutated } from '../../../model/apiserver/admission/chain.ts';
import type { Lookup } from '../../../model/apiserver/context.ts';
import { write } from '../../../model/apiserver/write.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Path, formatPath } from '../../../model/fields/path.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { groupKind, identityOf, label, objectKey } from '../../../model/object/identity.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import { type JsonMap, at, equal, listAt, stringAt } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import { isCrd, servedVersions, storageVersion } from '../../../model/schema/crd.ts';
import type { KindName } from '../../../model/schema/resource.ts';
import { count, firstOf, listOf } from '../../../model/text/words.ts';
import { maskNoticeAbout } from '../../redact/notice.ts';
import { credentialsIn } from '../../redact/report.ts';
import type { Models } from '../engines.ts';
import type { Planned } from '../planned.ts';
import { type Verdict, judgeNextPod } from '../pods/pods.ts';
import { type Impact, IMPACT_WORDS } from '../result.ts';
import { isOwnedOnlyBy, underNewCrd } from './crd.ts';
import { type Reach, namesKind, reachOf } from './reach.ts';

/** A plan whose objects have all been written. */
interface Applied {
  readonly clusterState: ClusterState;
  readonly schemas: Schemas;
  readonly state: PlannedState;
  readonly models: Models;
  /** The live objects that the apply deletes, and that it therefore cannot hurt. */
  readonly deleted?: readonly JsonMap[];
}

/** The search for what one changed object hurts. */
interface Search extends Applied {
  /** What the apply stores, by `objectKey`. */
  readonly results: ReadonlyMap<string, JsonMap>;
  /** Lists live objects. A kind that cannot be listed is noted in `unlisted`. */
  readonly list: (kind: KindName, namespace?: string) => Promise<readonly JsonMap[]>;
  /** The objects for which a policy could not be evaluated, or that a webhook may save. */
  readonly undecided: Set<string>;
}

const WORKLOADS: readonly KindName[] = [
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => ({ apiVersion: 'apps/v1', kind })),
  ...['CronJob', 'Job'].map((kind) => ({ apiVersion: 'batch/v1', kind })),
  { apiVersion: 'v1', kind: 'ReplicationController' },
];

/** The planned objects, with `impact` and a warning on each that hurts live objects. */
export async function withImpact(planned: readonly Planned[], applied: Applied): Promise<readonly Planned[]> {
  const { clusterState, state } = applied;
  const changed = planned.filter(({ object }) => object.result && object.action !== 'unchanged');
  const reaches = await state.whenRead(() =>
    changed.map(({ object, attempt }) => reachOf(object.result as JsonMap, attempt.live, state.lookup)),
  );
  const causes = changed.flatMap((one, index) =>
    reaches[index] || hasNewSchemas(one) ? { one, reach: reaches[index] } : [],
  );
  if (!causes.length) return planned;

  const results = new Map(changed.map(({ object: { result = {} } }) => [objectKey(result), result]));
  const lists = new Map<string, Promise<readonly JsonMap[] | undefined>>();
  const deleted = new Set(applied.deleted?.map(objectKey));
  const reported = new Set<string>();
  const explained = new Map<Planned, Planned>();
  // A new policy and its binding hurt the same objects. They are listed under the policy.
  const isBinding = ({ one }: (typeof causes)[number]): number => Number(one.object.kind.endsWith('Binding'));
  for (const { one, reach } of causes.toSorted((left, right) => isBinding(left) - isBinding(right))) {
    const [unlisted, undecided] = [new Set<string>(), new Set<string>()];
    const list: Search['list'] = async (kind, namespace) => {
      const key = `${groupKind(kind)}/${namespace}`;
      if (!lists.has(key)) lists.set(key, ifReadable(listAll(clusterState.live, { ...kind, namespace, whole: true })));
      const objects = await lists.get(key);
      if (!objects) unlisted.add(kind.kind);
      return (objects ?? []).filter((object) => !deleted.has(objectKey(object)));
    };
    const search = { ...applied, results, list, undecided };
    const found = [
      ...(hasNewSchemas(one) ? await crdImpact(one, search) : []),
      ...(reach ? await guardImpact(one, reach, search) : []),
    ];
    const impact = found.filter((entry) => !reported.has(JSON.stringify(entry)));
    for (const entry of impact) reported.add(JSON.stringify(entry));
    explained.set(one, withFindings(one, impact, [...unlisted].sort(), [...undecided]));
  }
  return planned.map((one) => explained.get(one) ?? one);
}

export function impactWarnings(impact: readonly Impact[]): Notice[] {
  const tallies = [...groupBy(impact, ({ effect }) => effect)].map(
    ([effect, some]) => `${count(new Set(some.map(label)).size, 'live object')} ${IMPACT_WORDS[effect]}`,
  );
  return impact.length ? [{ code: 'HURTS_LIVE_OBJECTS', message: `has an impact: ${listOf(tallies)}` }] : [];
}

function withFindings(
  one: Planned,
  impact: readonly Impact[],
  unlisted: readonly string[],
  undecided: readonly string[],
): Planned {
  const caveats = [
    ...(unlisted.length ? [`its impact on ${firstOf(unlisted, 8)} is not known, since those could not be listed`] : []),
    ...(undecided.length
      ? [`it may hurt ${firstOf(undecided, 3)}, depending on a webhook or on what a policy asks the server`]
      : []),
  ].map((message): Notice => ({ code: 'IMPACT_UNKNOWN', message }));
  const { object } = one;
  return {
    ...one,
    object: {
      ...object,
      ...(impact.length > 0 && { impact }),
      warnings: [...object.warnings, ...impactWarnings(impact)],
      caveats: [...object.caveats, ...caveats],
    },
  };
}

/** A message may quote the live object. That is no part of the plan, so it is masked even with `--show-secrets`. */
function impactOn(object: JsonMap, effect: Impact['effect'], notice: Notice): Impact {
  const identity = identityOf(object);
  const about = { kind: identity.kind, sensitive: isSensitive(object) };
  const { field = '', message } = maskNoticeAbout(about, notice, () => credentialsIn(object, [], identity.kind));
  return { ...identity, field, effect, message };
}

function hasNewSchemas({ attempt: { live }, object: { result } }: Planned): boolean {
  return !!live && isCrd(live) && !equal(at(live, 'spec', 'versions'), at(result, 'spec', 'versions'));
}

async function crdImpact({ attempt, object }: Planned, { clusterState, list, results }: Search): Promise<Impact[]> {
  const [old, crd] = [attempt.live as JsonMap, object.result as JsonMap];
  const storedAs = (one: JsonMap): string => `${stringAt(one, 'spec', 'group')}/${storageVersion(one)}`;
  const served = servedVersions(old);
  const apiVersion = served.includes(storedAs(old)) ? storedAs(old) : served[0];
  const kind = { apiVersion: apiVersion ?? '', kind: stringAt(old, 'spec', 'names', 'kind') };
  const objects = apiVersion ? await list(kind) : [];
  if (!objects.length) return [];
  const catalogWith = async (one: JsonMap): Promise<Catalog> => (await clusterState.schemasFor([kind, one])).catalog;
  const change = { before: await catalogWith(old), after: await catalogWith(crd), storedAs: storedAs(crd) };
  const pruned = (path: Path): Notice => ({
    code: 'FIELD_DROPPED',
    field: formatPath(path),
    message: 'is pruned, since the new schema lacks it',
  });
  return objects.flatMap((one) => {
    const { lost, errors } = underNewCrd(one, change);
    // An object that this apply changes has its own entry in the plan. That was made under the new CRD, so it has the
    // verdict, but it cannot show the loss of a field that another manager set.
    const isChanged = results.has(objectKey(one));
    const unwanted = isChanged ? lost.filter((path) => !isOwnedOnlyBy(attempt.manager, one, path)) : lost;
    return [
      ...unwanted.map((path) => impactOn(one, 'loses-field', pruned(path))),
      ...(isChanged ? [] : errors).map((error) => impactOn(one, 'becomes-invalid', error)),
    ];
  });
}

/** The controller of a workload is listed for the pods, ReplicaSets and Jobs that it owns. */
function belongsToWorkload(object: JsonMap): boolean {
  return listAt(object, 'metadata', 'ownerReferences').some(
    (owner) =>
      at(owner, 'controller') &&
      WORKLOADS.some(({ apiVersion, kind }) => at(owner, 'kind') === kind && at(owner, 'apiVersion') === apiVersion),
  );
}

async function guardImpact(guard: Planned, reach: Reach, search: Search): Promise<Impact[]> {
  const { clusterState, schemas, state, models, list, results, undecided } = search;
  const { namespace, pods, updates } = reach;
  const served = updates.length ? await clusterState.live.kinds() : [];
  const updated = served.filter(
    (kind) =>
      (kind.namespaced || !namespace) &&
      kind.kind !== 'Event' &&
      updates.some((rule) => namesKind(rule, kind, schemas.pluralOf(kind))),
  );
  const listed = async (kinds: readonly KindName[]): Promise<JsonMap[]> =>
    (await Promise.all(kinds.map(({ apiVersion, kind }) => list({ apiVersion, kind }, namespace))))
      .flat()
      .filter((object) => !belongsToWorkload(object));
  const [workloads, objects] = await Promise.all([listed(pods ? WORKLOADS : []), listed(updated)]);
  if (!workloads.length && !objects.length) return [];

  const kinds = [...WORKLOADS, ...CREATED_KINDS, ...updated].map(({ apiVersion, kind }) => ({ apiVersion, kind }));
  const { catalog } = await clusterState.schemasFor([...kinds, ...[...results.values()].filter(isCrd)]);
  const serverWith = (lookup: Lookup): Models['server'] => ({
    ...models.server,
    catalog,
    admission: { ...models.server.admission, lookup },
  });
  const reverted = plannedState(state);
  reverted.record(guard.object, guard.attempt.live);

  /** The errors that the apply brings, and that would be others without this one change. */
  const newErrors = async (
    live: JsonMap,
    judge: (object: JsonMap, server: Models['server']) => Verdict,
  ): Promise<readonly Notice[]> => {
    const object = results.get(objectKey(live)) ?? live;
    const verdicts = await state.whenRead(() => {
      const after = judge(object, serverWith(state.lookup));
      if (!after.errors.length && !after.caveats.length) return undefined;
      return [after, judge(object, serverWith(reverted.lookup)), judge(live, serverWith(state.initial))] as const;
    });
    if (!verdicts || verdicts[2].errors.length) return [];
    const [after, without] = verdicts;
    const isNew = (notice: Notice): boolean =>
      ![...without.errors, ...without.caveats].some(
        ({ message, field }) => message === notice.message && field === notice.field,
      );
    const errors = after.errors.filter(isNew);
    const mayDeny = !errors.length && after.caveats.some((one) => one.code === 'POLICY_MAY_DENY' && isNew(one));
    if (mayDeny || (errors.length && !after.isCertain)) undecided.add(label(identityOf(live)));
    return after.isCertain ? errors : [];
  };
  const impact: Impact[] = [];
  for (const workload of workloads.filter((one) => !hasFinished(one)))
    for (const error of await newErrors(workload, judgeNextPod)) impact.push(impactOn(workload, 'pods-refused', error));
  for (const object of objects)
    for (const error of await newErrors(object, judgeUpdate)) impact.push(impactOn(object, 'denied', error));
  return impact;
}

const CREATED_KINDS = ['Pod', 'PersistentVolumeClaim'].map((kind) => ({ apiVersion: 'v1', kind }));

const hasFinished = (job: JsonMap): boolean =>
  job['kind'] === 'Job' &&
  listAt(job, 'status', 'conditions').some(
    (one) => /^(?:Complete|Failed)$/.test(stringAt(one, 'type')) && at(one, 'status') === 'True',
  );

/** Admission's verdict on an update that changes nothing. */
function judgeUpdate(object: JsonMap, server: Models['server']): Verdict {
  const outcome = write({ verb: 'update', object, manager: 'fieldwise' }, object, server);
  const errors = outcome.status === 'invalid' ? outcome.errors.filter(({ code }) => code === 'ADMISSION_DENIED') : [];
  return { errors, caveats: outcome.caveats, isCertain: !mayBeMutated(outcome) };
}
