// The server's verdict on creating each object: a plan against a cluster that has none of them, in an order that works.
import type { Applier } from '../../appliers/flow.ts';
import { withoutCiphertext } from '../../appliers/flux/sops.ts';
import { create } from '../../appliers/requests.ts';
import type { LiveState } from '../../cluster/live-state.ts';
import { placement } from '../../cluster/placement.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { paramKindOf } from '../../model/apiserver/admission/policy/bindings.ts';
import { ADMISSION_GROUP } from '../../model/apiserver/admission/policy/match.ts';
import { type Notice, distinct } from '../../model/errors/errors.ts';
import {
  type Manifest,
  groupKind,
  groupOf,
  identityOf,
  objectKey,
  storageKey,
  withGeneratedName,
} from '../../model/object/identity.ts';
import { type JsonMap, isMap, omit, stringAt } from '../../model/object/value.ts';
import { planObjects } from '../plan/objects.ts';
import { reportPlan } from '../plan/plan.ts';
import type { PlanSubject, Planned } from '../plan/planned.ts';
import type { PlanReport } from '../redact/plan.ts';
import type { Redacted } from '../redact/redacted.ts';

interface ValidateInput extends Omit<PlanSubject, 'previous'> {
  readonly ignoreMissingSchemas?: boolean;
}

/** After the policies, which judge all of these, and before the objects that they judge or that name them. */
const EARLY_KINDS = [
  'Namespace',
  'CustomResourceDefinition',
  'ResourceQuota',
  'LimitRange',
  'ServiceCIDR',
  'PriorityClass',
  'RuntimeClass',
  'StorageClass',
  'IngressClass',
  'ServiceAccount',
  'ClusterRole',
  'Role',
];
const RANKS = new Map(EARLY_KINDS.map((kind, index) => [kind, index]));

const rankOf = (object: JsonMap): number =>
  groupOf(stringAt(object, 'apiVersion')) === ADMISSION_GROUP
    ? -1
    : (RANKS.get(stringAt(object, 'kind')) ?? RANKS.size);

const MANAGER = 'kubectl-create';
const CLIENT: Applier = {
  manager: MANAGER,
  compare: (left, right) => rankOf(left) - rankOf(right),
  // What SOPS has encrypted is never sent as it is.
  prepare(manifest) {
    if (!isMap(manifest['sops'])) return { object: manifest, caveats: [] };
    const { object, fields } = withoutCiphertext(manifest, undefined);
    return { object, encrypted: fields, caveats: [] };
  },
  *apply(object) {
    return yield { ...create(object, MANAGER), strict: true };
  },
};

export async function validate(input: ValidateInput): Promise<Redacted<PlanReport>> {
  const objects = input.manifests.map(({ object }) => object);
  const schemas = await input.clusterState.schemasFor(objects);
  const place = placement(schemas.catalog, input.clusterState.namespace);
  const manifests = input.manifests.map((one) => ({ ...one, object: withGeneratedName(place(one.object)) }));
  const rounds = inRounds(manifests);
  const clusterState = await withoutObjects(input.clusterState, rounds[0] ?? []);

  const verdicts = new Map<Manifest, Planned>();
  const caveats: Notice[] = [];
  let stored: readonly JsonMap[] = [];
  for (const [index, round] of rounds.entries()) {
    const keys = new Set(index ? round.map(({ object }) => objectKey(object)) : []);
    const written = [...stored.filter((object) => !keys.has(objectKey(object))), ...parametersIn(round, objects)];
    const result = await planObjects(round, [], {
      clusterState,
      schemas,
      client: CLIENT,
      written,
      skipsOwnership: true,
    });
    result.planned.forEach((one, at) => verdicts.set(round[at] as Manifest, withSchemaVerdict(one, input)));
    caveats.push(...result.caveats);
    if (!index) stored = result.planned.flatMap(({ object: { result: one } }) => (one ? [one] : []));
  }
  const report = reportPlan(
    { ...input, client: CLIENT },
    {
      planned: manifests.map((manifest) => verdicts.get(manifest) as Planned),
      client: CLIENT,
      kubeVersion: schemas.catalog.kubeVersion,
      // That a cluster may have guards which the input lacks is true of every run.
      caveats: distinct(caveats).filter(({ code }) => code !== 'GUARDS_NOT_SAVED'),
      leftBehind: [],
    },
  );
  return { ...report, command: 'validate' };
}

/** Each round has an object at most once. Several environments often have the same names, and each copy is a create. */
function inRounds(manifests: readonly Manifest[]): Manifest[][] {
  const rounds: Manifest[][] = [[]];
  const copies = new Map<string, number>();
  for (const manifest of manifests) {
    const identity = identityOf(manifest.object);
    const round = (identity.name && copies.get(storageKey(identity))) || 0;
    copies.set(storageKey(identity), round + 1);
    (rounds[round] ??= []).push(manifest);
  }
  return rounds;
}

/** The objects that may be a policy's parameters. They must be there before the first object that the policy judges. */
function parametersIn(round: readonly Manifest[], all: readonly JsonMap[]): JsonMap[] {
  const policies = all.filter((object) => stringAt(object, 'kind').endsWith('AdmissionPolicy'));
  const kinds = new Set(policies.flatMap((policy) => paramKindOf(policy) ?? []).map(groupKind));
  return kinds.size
    ? round.map(({ object }) => object).filter((object) => kinds.has(groupKind(identityOf(object))))
    : [];
}

/** The cluster state without the input's own objects, so that each of them is created. */
async function withoutObjects(clusterState: ClusterState, manifests: readonly Manifest[]): Promise<ClusterState> {
  const { live, guards = live, admission } = clusterState;
  const identities = manifests.map(({ object }) => identityOf(object));
  const found = await guards.read(identities);
  const replaced = identities.filter((_, index) => found[index]?.status === 'found');
  const [keys, namespaces] = [new Set(replaced.map(storageKey)), new Set(replaced.map(({ namespace }) => namespace))];
  // A quota's status counts the objects that are taken out. Without one, the model counts those that remain.
  const recounted = (object: JsonMap): JsonMap =>
    object['kind'] === 'ResourceQuota' && namespaces.has(identityOf(object).namespace)
      ? omit(object, 'status')
      : object;
  const remaining: LiveState = {
    ...guards,
    async *list(query) {
      for await (const page of guards.list(query)) yield page.filter((one) => !keys.has(objectKey(one))).map(recounted);
    },
  };
  const empty: LiveState = {
    read: (asked) => Promise.resolve(asked.map(() => ({ status: 'absent' }))),
    async *list() {},
    kinds: () => Promise.resolve([]),
  };
  return { ...clusterState, live: empty, guards: remaining, admission: { ...admission, settlesQuotas: true } };
}

/** An accepted object whose kind has no schema is `unknown`. If the user allows that, it has no error. */
function withSchemaVerdict(one: Planned, { ignoreMissingSchemas }: ValidateInput): Planned {
  const { action, caveats } = one.object;
  const missing = action === 'create' && caveats.find(({ code }) => code === 'NO_SCHEMA');
  if (!missing) return one;
  const notices = ignoreMissingSchemas ? { caveats: [missing] } : { errors: [missing], caveats: [] };
  return { ...one, object: { ...one.object, action: 'unknown', result: undefined, ...notices } };
}
