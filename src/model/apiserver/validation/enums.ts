// Fields that take one of a list of values. A version after the model's may have added to the list.
import { withValuesAt } from '../../fields/edit.ts';
import { formatPath } from '../../fields/path.ts';
import type { Problem } from '../../merge/conform.ts';
import { type Json, type JsonMap, isList, mapAt, stringAt } from '../../object/value.ts';
import type { Catalog } from '../../schema/catalog.ts';
import { FEATURE_GATES } from '../../schema/feature-gates.ts';
import { type Definition, listedValues } from '../../schema/openapi.ts';
import type { Type } from '../../schema/type.ts';
import { type Details, type Rule, UNLISTED, needing } from './rules.ts';

/** A problem whose path has list indexes, as a value that stands in for another may be an item's key. */
export interface Finding extends Problem, Details {}

const GATED_VALUES = FEATURE_GATES.flatMap(([gate, { values: byField = {} }]) =>
  Object.entries(byField).map(([field, values]) => ({ gate, field, values })),
);

const ACCESS_MODES = ['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod'];
/** The OpenAPI of 1.29 lists no values for the items of a list. */
const ITEM_VALUES: ReadonlyMap<string, readonly string[]> = new Map([
  ['admissionregistration.v1.RuleWithOperations.operations', ['*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE']],
  ['core.v1.PersistentVolumeClaimSpec.accessModes', ACCESS_MODES],
  ['core.v1.PersistentVolumeSpec.accessModes', ACCESS_MODES],
  [
    'core.v1.ResourceQuotaSpec.scopes',
    ['BestEffort', 'CrossNamespacePodAffinity', 'NotBestEffort', 'NotTerminating', 'PriorityClass', 'Terminating'],
  ],
  ['core.v1.ServiceSpec.ipFamilies', ['IPv4', 'IPv6']],
  ['networking.v1.NetworkPolicySpec.policyTypes', ['Egress', 'Ingress']],
]);

const isAmong = (value: Json | undefined, values: readonly Json[]): boolean =>
  isList(value) ? value.every((item) => values.includes(item)) : values.includes(value ?? null);

const mustBe = (values: readonly Json[]): string =>
  `must be ${[...new Set(values.map((one) => stringAt(one)))].filter(Boolean).join(' or ')}`;

/** A rule for each field of a struct whose schema lists its values. */
export function enumRules({ name, definition, map }: Type): Rule[] {
  return Object.entries(definition.properties ?? {}).flatMap(([key, property]): Rule[] => {
    const [listed, { modelled }] = [listedValues(property) ?? ITEM_VALUES.get(`${name}.${key}`), property];
    if (!listed) return [];
    const gated = GATED_VALUES.filter(({ field }) => field === `${name}.${key}`);
    // An empty string is no value, unless the field is a pointer. `reclaimPolicy` is the one pointer that may be empty.
    const mayBeEmpty = !map?.fields.get(key)?.pointer || key === 'reclaimPolicy';
    return [
      needing<Rule>([key], (struct, { newer, gates, fault }) => {
        const value = struct[key];
        if (value === undefined || value === null || (value === '' && mayBeEmpty)) return;
        // A schema also lists the values of features that are off.
        const all = newer && modelled && isAmong(value, listed) ? modelled : listed;
        const known = gated.length
          ? all.filter((one) => !gated.some(({ gate, values }) => !gates[gate] && values.includes(stringAt(one))))
          : all;
        if (isAmong(value, known)) return;
        fault(UNLISTED, [key], mustBe(known), { choices: isList(value) ? known.map((one) => [one]) : known });
      }),
    ];
  });
}

/** Whether a text, or one in a list, differs from a known value only by case. No version adds such a value. */
function isMiscased(value: Json | undefined, choices: readonly Json[]): boolean {
  const known = choices.flat().map((one) => stringAt(one));
  const texts = (isList(value) ? value : [value]).map((one) => stringAt(one));
  return texts.some((text) => !known.includes(text) && known.some((one) => one.toLowerCase() === text.toLowerCase()));
}

/** Whether the server may take a field's value although the model does not know it. A cluster's own list is final. */
export function mayBeNew(
  value: Json | undefined,
  field: Definition | undefined,
  choices: readonly Json[],
  { newer, outgrown }: Catalog,
): boolean {
  const listed = outgrown ? undefined : listedValues(field);
  return newer && (listed ? isAmong(value, listed) : !isMiscased(value, choices));
}

export const idOf = ({ path, message }: Problem): string => `${formatPath(path)} ${message}`;

/**
 * An object's findings, less those that rest on a value that may be new. A finding does not if it stands whichever
 * known value takes that one's place.
 */
export function withoutConsequences(object: JsonMap, find: (object: JsonMap) => Finding[]): readonly Finding[] {
  let findings = find(object);
  if (!findings.length) return findings;
  const unlisted = findings.flatMap(({ code, path, choices }) =>
    code === UNLISTED && choices ? [{ path, choices }] : [],
  );
  const rounds = unlisted.reduce((most, { choices }) => Math.max(most, choices.length), 0);
  for (let round = 0; round < rounds && findings.some(({ code }) => code !== UNLISTED); round++) {
    const standIns = unlisted.map(({ path, choices }) => ({ path, value: choices[round % choices.length] }));
    const standing = new Set(find(mapAt(withValuesAt(object, standIns))).map(idOf));
    findings = findings.filter((one) => one.code === UNLISTED || standing.has(idOf(one)));
  }
  return findings;
}
