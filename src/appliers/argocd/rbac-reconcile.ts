// `kubectl auth reconcile`, which adds permissions and subjects, and never removes any.
import { refuse } from '../../model/apiserver/context.ts';
import { roundTrip } from '../../model/apiserver/decode/round-trip.ts';
import { untouched } from '../../model/apiserver/requests.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { identityOf } from '../../model/object/identity.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import {
  type Json,
  type JsonMap,
  at,
  equal,
  listAt,
  mapAt,
  stringAt,
  textOf,
  withAt,
} from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Flow } from '../flow.ts';

export const RBAC = 'rbac.authorization.k8s.io/v1';

/** Creates a role or a binding, adds what the live one lacks, or recreates a binding that names another role. */
export function* reconcileRbac(manifest: JsonMap, live: JsonMap | undefined, catalog: Catalog, manager: string): Flow {
  const { object, problems } = roundTrip(manifest, catalog.findOrGuess(identityOf(manifest)).type);
  if (problems.length) return refuse(problems);
  if (!live) return yield { verb: 'create', object, manager };
  if (stringAt(live, 'metadata', 'annotations', 'rbac.authorization.kubernetes.io/autoupdate') === 'false')
    return untouched(live);

  if (!equal(object['roleRef'], live['roleRef'])) {
    // kubectl compares the manifest's roleRef with the live one before `apiGroup` gets its default.
    const because = equal(
      withAt(object, ['roleRef', 'apiGroup'], at(live, 'roleRef', 'apiGroup'))['roleRef'],
      live['roleRef'],
    )
      ? 'its roleRef leaves out apiGroup, which counts as another role on every sync'
      : 'its roleRef changes';
    yield { verb: 'delete', because };
    return yield { verb: 'create', object, manager };
  }
  const widened = withGrants(withMissingMetadata(live, object), object);
  return widened === live ? untouched(live) : yield { verb: 'update', object: widened, manager };
}

function withMissingMetadata(live: JsonMap, wanted: JsonMap): JsonMap {
  return ['labels', 'annotations'].reduce((object, key) => {
    const present = mapAt(live, 'metadata', key);
    const all = { ...mapAt(wanted, 'metadata', key), ...present };
    return equal(all, present) ? object : withAt(object, ['metadata', key], all);
  }, live);
}

function withGrants(live: JsonMap, wanted: JsonMap): JsonMap {
  const append = (object: JsonMap, keys: readonly string[], items: readonly Json[]): JsonMap =>
    items.length ? withAt(object, keys, [...listAt(object, ...keys), ...items]) : object;
  const missing = (...keys: string[]): Json[] => {
    const held = new Set(listAt(live, ...keys).map(canonicalJson));
    return listAt(wanted, ...keys).filter((item) => !held.has(canonicalJson(item)));
  };
  if (live['roleRef']) return append(live, ['subjects'], missing('subjects'));

  const rulesOn = rulesByResource(listAt(live, 'rules'));
  const rules = listAt(wanted, 'rules')
    .flatMap(permissionsOf)
    .filter((permission) => !rulesOn(permission).some((rule) => grants(rule, permission)));
  const role = append(live, ['rules'], rules);
  if (!wanted['aggregationRule']) return withAt(role, ['aggregationRule'], undefined);
  const selectors = ['aggregationRule', 'clusterRoleSelectors'];
  return append(role, selectors, missing(...selectors));
}

/** Splits a rule into rules that each allow one verb on one resource or URL. */
function permissionsOf(rule: Json): JsonMap[] {
  const combine = (...keys: string[]): JsonMap[] =>
    keys.reduce<JsonMap[]>(
      (partial, key) => partial.flatMap((one) => listAt(rule, key).map((word) => ({ ...one, [key]: [word] }))),
      [{}],
    );
  const named = listAt(rule, 'resourceNames').length ? ['resourceNames'] : [];
  return [...combine('apiGroups', 'resources', 'verbs', ...named), ...combine('nonResourceURLs', 'verbs')];
}

/** Returns a lookup of the rules that may grant a permission: those that list its group and resource, or wildcards. */
function rulesByResource(rules: readonly Json[]): (permission: JsonMap) => readonly Json[] {
  const keysOf = (groups: readonly Json[], resources: readonly Json[]): string[] =>
    groups.flatMap((group) => resources.map((resource) => `${textOf(group)}\0${textOf(resource)}`));
  const listed = rules.flatMap((rule) =>
    keysOf(listAt(rule, 'apiGroups'), listAt(rule, 'resources')).map((key) => ({ key, rule })),
  );
  const byKey = groupBy(listed, ({ key }) => key);
  const onUrls = rules.filter((rule) => listAt(rule, 'nonResourceURLs').length);
  return (permission) => {
    if (permission['nonResourceURLs']) return onUrls;
    const resource = textOf(listAt(permission, 'resources')[0]);
    const keys = keysOf([...listAt(permission, 'apiGroups'), '*'], [resource, '*', ofAnyResource(resource)]);
    return keys.flatMap((key) => byKey.get(key) ?? []).map(({ rule }) => rule);
  };
}

/** The wildcard for the same subresource of every resource. */
function ofAnyResource(resource: string): string {
  return resource.replace(/^[^/]*\//, '*/');
}

function grants(rule: Json, permission: JsonMap): boolean {
  const allows = (key: string, fits: (listed: string, asked: string) => boolean): boolean =>
    listAt(permission, key).every((asked) => listAt(rule, key).some((one) => fits(stringAt(one), stringAt(asked))));
  const exactOrAll = (listed: string, asked: string): boolean => listed === asked || listed === '*';
  const names = listAt(rule, 'resourceNames');
  return (
    allows('verbs', exactOrAll) &&
    allows('apiGroups', exactOrAll) &&
    allows('resources', (listed, asked) => exactOrAll(listed, asked) || listed === ofAnyResource(asked)) &&
    allows('nonResourceURLs', (listed, asked) =>
      listed.endsWith('*') ? asked.startsWith(listed.replace(/\*+$/, '')) : listed === asked,
    ) &&
    (!names.length || names.includes(listAt(permission, 'resourceNames')[0] ?? null))
  );
}
