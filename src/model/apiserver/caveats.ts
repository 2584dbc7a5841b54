import type { Notice } from '../errors/errors.ts';
import { entriesOf } from '../fields/entries.ts';
import { formatPath } from '../fields/path.ts';
import { groupKind } from '../object/identity.ts';
import { type JsonMap, at, stringAt } from '../object/value.ts';
import { removalOf } from '../schema/removed.ts';
import { closest } from '../text/suggest.ts';
import type { Context } from './context.ts';
import { forEachStruct, keyedPath } from './decode/structs.ts';
import { isConversionGuessed } from './decode/versions.ts';
import { DNS_NAME } from './validation/formats.ts';

/** The caveats that hold for every write to this object. */
export function caveatsOn(stored: JsonMap | undefined, { catalog, resource }: Context): Notice[] {
  const caveats: Notice[] = [];
  if (resource.origin === 'guessed') {
    const unknown = 'its defaults, list keys and checks are unknown';
    const lacked = `Kubernetes 1.${resource.minor} has no ${resource.apiVersion} ${resource.kind}, so ${unknown}`;
    const message = removalOf(resource)
      ? lacked
      : catalog.outgrown
        ? `${lacked}; if it has a CRD, add that with --crds`
        : `the CRD of ${groupKind(resource)} was not found, so ${unknown}; add it with --crds`;
    caveats.push({ code: 'NO_SCHEMA', message });
  }
  if (at(stored, 'metadata', 'deletionTimestamp')) {
    caveats.push({
      code: 'BEING_DELETED',
      message: 'the live object is being deleted, and is removed once its last finalizer is',
    });
  }
  const versions = stored
    ? [stringAt(stored, 'apiVersion'), ...(entriesOf(stored) ?? []).map((e) => e.apiVersion)]
    : [];
  for (const apiVersion of new Set(versions)) {
    if (!isConversionGuessed(apiVersion, resource, catalog)) continue;
    const message = `the live object was written or saved as ${apiVersion}; its fields are taken to be the same in ${resource.apiVersion}`;
    caveats.push({ code: 'CONVERSION_GUESSED', message });
  }
  return caveats;
}

/** A caveat for a new object whose name is invalid for a custom resource, but may be valid for an aggregated API. */
export function uncertainNameCaveats(object: JsonMap, { resource, live }: Context): Notice[] {
  if (live || !resource.mayBeCustom) return [];
  const name = stringAt(object, 'metadata', 'name');
  if (!name || DNS_NAME.test(name)) return [];
  const message = `${JSON.stringify(name)} is refused if ${groupKind(resource)} comes from a CRD, whose objects' names must be ${DNS_NAME.wanted}; only an aggregated API may take it`;
  return [{ code: 'NAME_MAY_BE_REFUSED', field: '.metadata.name', message }];
}

/** A caveat for a kind of which the model has only the schema, and for each field that a newer server may have. */
export function unmodelledFields(object: JsonMap, { catalog, resource }: Context): Notice[] {
  const caveats: Notice[] = [];
  if (resource.schemaOnly) {
    const message = `the model has only the schema of ${resource.apiVersion} ${resource.kind}, and not the server's defaults and checks`;
    caveats.push({ code: 'KIND_NOT_MODELLED', message });
  }
  if (!catalog.outgrown) return caveats;
  forEachStruct(object, resource.type, (struct, _name, { map }, path) => {
    if (!map?.open) return;
    for (const key of Object.keys(struct).filter((one) => !map.fields.has(one))) {
      const meant = closest(key, map.fields.keys());
      caveats.push({
        code: 'FIELD_NOT_MODELLED',
        field: formatPath(keyedPath([...path, key], object, resource.type)),
        message: `is not a field in Kubernetes 1.${resource.minor}; it is kept as written, but the server refuses it unless ${catalog.kubeVersion} has it${meant ? `; did you mean ${meant}?` : ''}`,
      });
    }
  });
  return caveats;
}
