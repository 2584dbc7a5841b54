import { groupKind, groupOf, identityOf } from '../manifest/identity.ts';
import type { JsonMap } from '../manifest/value.ts';
import type { Catalog } from '../schema/catalog.ts';
import type { Resource } from '../schema/resource.ts';
import { decode } from './codec.ts';
import type { Context } from './context.ts';
import { convertAutoscaler } from './kinds/autoscaler-versions.ts';

/** The same kind in another API version; undefined if the server no longer has that version. */
export function resourceIn(apiVersion: string, { catalog, resource }: Context): Resource | undefined {
  if (apiVersion === resource.apiVersion) return resource;
  // Without a CRD, or across groups (Events), the best guess is that the two versions have the same fields.
  const other = catalog.find({ apiVersion, kind: resource.kind });
  const alike = resource.origin === 'guessed' || (other && groupOf(apiVersion) !== groupOf(resource.apiVersion));
  return alike ? { ...resource, apiVersion } : other;
}

/** An object in another version of its kind. Where the model has no conversion, only its apiVersion changes. */
export function convert(object: JsonMap, target: Resource): JsonMap {
  if (object['apiVersion'] === target.apiVersion) return object;
  const isAutoscaler = groupKind(target) === 'HorizontalPodAutoscaler.autoscaling';
  if (!isAutoscaler) return { ...object, apiVersion: target.apiVersion };
  return decode(convertAutoscaler(object, target.apiVersion), target, 'request').object;
}

/** Whether `convert` is only a guess between these two versions of a kind. */
export function isConversionGuessed(from: string, target: Resource, catalog: Catalog): boolean {
  if (from === target.apiVersion) return false;
  if (target.origin !== 'built-in') return target.origin === 'guessed' || target.convertsByWebhook === true;
  return groupOf(from) !== groupOf(target.apiVersion) && !!catalog.find({ apiVersion: from, kind: target.kind });
}

/** A saved object as the server would hand it out in this version. */
export function asServed(object: JsonMap, target: Resource, catalog: Catalog): JsonMap {
  const saved = catalog.find(identityOf(object));
  const complete = saved && saved !== target ? decode(object, saved, 'storage').object : object;
  return decode(convert(complete, target), target, 'storage').object;
}
