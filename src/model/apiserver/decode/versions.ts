import { groupKind, groupOf, identityOf } from '../../object/identity.ts';
import type { JsonMap } from '../../object/value.ts';
import type { Catalog } from '../../schema/catalog.ts';
import type { Resource } from '../../schema/resource.ts';
import type { Context } from '../context.ts';
import { toAutoscalerV1, toAutoscalerV2 } from '../kinds/autoscaler-versions.ts';
import { decode, recode } from './codec.ts';

const isAutoscaler = (resource: Resource): boolean => groupKind(resource) === 'HorizontalPodAutoscaler.autoscaling';

/** The same kind in another API version; undefined if the server no longer has that version. */
export function resourceIn(apiVersion: string, { catalog, resource }: Context): Resource | undefined {
  if (apiVersion === resource.apiVersion) return resource;
  // Without a CRD, the best guess is that the two versions have the same fields.
  if (resource.origin === 'guessed') return { ...resource, apiVersion };
  return groupOf(apiVersion) === groupOf(resource.apiVersion)
    ? catalog.find({ apiVersion, kind: resource.kind })
    : undefined;
}

/** The version that the server's own rules for a kind work on. */
export function internalVersion(context: Context): Resource {
  return (isAutoscaler(context.resource) && resourceIn('autoscaling/v2', context)) || context.resource;
}

/** An object in another version of its kind. Where the model has no conversion, only its apiVersion changes. */
export function convert(object: JsonMap, target: Resource): JsonMap {
  if (object['apiVersion'] === target.apiVersion) return object;
  if (!isAutoscaler(target)) return { ...object, apiVersion: target.apiVersion };
  const toV1 = target.apiVersion === 'autoscaling/v1';
  if (!toV1 && object['apiVersion'] !== 'autoscaling/v1') return { ...object, apiVersion: target.apiVersion };
  return recode(toV1 ? toAutoscalerV1(object, target.gates) : toAutoscalerV2(object), target).object;
}

/** Whether `convert` is only a guess between these two versions of a kind. */
export function isConversionGuessed(from: string, target: Resource, catalog: Catalog): boolean {
  if (from === target.apiVersion) return false;
  if (target.origin !== 'built-in') return target.origin === 'guessed' || target.convertsByWebhook === true;
  return groupOf(from) !== groupOf(target.apiVersion) && !!catalog.find({ apiVersion: from, kind: target.kind });
}

/** A custom resource is stored in one version, which prunes it and gives it its own defaults. */
export function throughStorage(object: JsonMap, { catalog, resource }: Pick<Context, 'catalog' | 'resource'>): JsonMap {
  const storage = storageOf(resource, catalog);
  return storage
    ? recode(convert(decode(convert(object, storage), storage, 'storage').object, resource), resource).object
    : object;
}

function storageOf(
  { apiVersion, kind, storedAs, convertsByWebhook }: Resource,
  catalog: Catalog,
): Resource | undefined {
  return storedAs && storedAs !== apiVersion && !convertsByWebhook
    ? catalog.find({ apiVersion: storedAs, kind })
    : undefined;
}

/** A saved object as the server would hand it out in this version. */
export function asServed(object: JsonMap, target: Resource, catalog: Catalog): JsonMap {
  if (storageOf(target, catalog)) return throughStorage(object, { catalog, resource: target });
  const saved = catalog.find(identityOf(object));
  const complete = saved?.origin === 'built-in' && saved !== target ? decode(object, saved, 'storage').object : object;
  return decode(convert(complete, target), target, 'storage').object;
}
