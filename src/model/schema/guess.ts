import { type FieldSet, NONE, unionOf } from '../fields/field-set.ts';
import { parseFieldsV1, stepOf } from '../fields/fields-v1.ts';
import { type Identity, groupOf } from '../object/identity.ts';
import { type Json, type JsonMap, at, isEmpty, isList, isMap, listAt } from '../object/value.ts';
import { type CrdIndex, isServedByCrd } from './crd-state.ts';
import type { Linker } from './link.ts';
import type { Definition } from './openapi.ts';
import type { KindName, Release, Resource } from './resource.ts';

const OPEN: Definition = { 'x-kubernetes-preserve-unknown-fields': true };

/** What serves a kind that has no schema at hand: a CRD, an API with checks of its own, or either. */
type Provider = 'crd' | 'api' | 'unknown';

/** The provider of a kind, as far as the known kinds and the apiVersions of the CRDs at hand give it away. */
export function providerOf({ apiVersion }: KindName, known: readonly KindName[], crds: CrdIndex): Provider {
  const group = groupOf(apiVersion);
  // A CRD's group must have a dot in it.
  if (!group.includes('.') || known.some((one) => groupOf(one.apiVersion) === group)) return 'api';
  // An aggregated API takes over a whole version of a group.
  return isServedByCrd(apiVersion, crds) ? 'crd' : 'unknown';
}

/**
 * A resource for a kind whose CRD is not at hand. The live object's managedFields give away part of the schema:
 * which lists have keys, which maps are atomic, and whether there is a status subresource.
 */
export function guessResource(
  identity: Identity,
  live: JsonMap | undefined,
  provider: Provider,
  link: Linker,
  release: Release,
): Resource {
  const entries = listAt(live, 'metadata', 'managedFields');
  const owned = unionOf(entries.map((entry) => parseFieldsV1(at(entry, 'fieldsV1') ?? {}) ?? NONE));
  return {
    apiVersion: identity.apiVersion,
    kind: identity.kind,
    namespaced: identity.namespace !== '',
    type: link({ ...guess(owned, live ? [live] : []), type: 'object', 'x-kubernetes-embedded-resource': true }),
    ...release,
    origin: 'guessed',
    unmodelled: provider !== 'crd',
    mayBeCustom: provider === 'unknown',
    hasStatus: entries.some((entry) => at(entry, 'subresource') === 'status'),
  };
}

/** A definition that explains how these values came to be owned by this set. */
function guess(owned: FieldSet, values: readonly Json[]): Definition {
  const children = [...owned.children];
  const steps = children.map(([key]) => stepOf(key));
  if (children.some(([key]) => key.startsWith('v:'))) return { ...OPEN, 'x-kubernetes-list-type': 'set' };
  if (steps.some(isMap)) {
    const item = unionOf([...owned.children.values()]);
    return {
      ...OPEN,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': [...new Set(steps.filter(isMap).flatMap(Object.keys))],
      items: guess(item, values.filter(isList).flat()),
    };
  }
  if (!children.length) {
    const whole = owned.member && values.some((value) => isMap(value) && !isEmpty(value));
    return whole ? { ...OPEN, 'x-kubernetes-map-type': 'atomic' } : OPEN;
  }
  const properties = children.map(([key, child]) => {
    const name = key.slice(2);
    const below = values.map((value) => at(value, name) ?? null);
    return [name, guess(child, below)] as const;
  });
  return { ...OPEN, properties: Object.fromEntries(properties) };
}
