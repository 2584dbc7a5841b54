import { type Normalized, normalize } from '../../model/apiserver/normalize.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { formatPath } from '../../model/fields/path.ts';
import { type Manifest, groupKind, identityOf } from '../../model/object/identity.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { withDropped } from '../diff/sides.ts';
import { ENCRYPTED, isEncrypted } from '../rewrite/encrypted.ts';
import { stripDefaults } from './strip-defaults.ts';

/** A manifest with its defaults filled in or taken out. One that the server would refuse is left as it was. */
export interface Defaulted extends Manifest {
  readonly errors: readonly Notice[];
  readonly caveats: readonly Notice[];
}

export const NO_KIND: Notice = { code: 'NO_KIND', message: 'it needs both an apiVersion and a kind' };

export function defaults(manifests: readonly Manifest[], catalog: Catalog, mode: 'fill' | 'strip'): Defaulted[] {
  return manifests.map((manifest) => {
    const modelled = normalize(manifest.object, catalog);
    return defaultsOf(manifest, modelled, catalog, mode, modelled);
  });
}

/** Fills or strips the defaults of one manifest, given its normalized form, and the model's if that is at hand. */
export function defaultsOf(
  manifest: Manifest,
  normalized: Normalized,
  catalog: Catalog,
  mode: 'fill' | 'strip',
  modelled?: Normalized,
): Defaulted {
  const identity = identityOf(manifest.object);
  const asWritten = { ...manifest, errors: [], caveats: [] };
  if (isEncrypted(manifest.object)) return { ...asWritten, caveats: [ENCRYPTED] };
  if (!identity.kind || !identity.apiVersion) return { ...asWritten, errors: [NO_KIND] };
  if (normalized.errors.length) return { ...asWritten, errors: normalized.errors };
  const resource = catalog.find(identity);
  if (!resource) {
    const message = `the CRD of ${groupKind(identity)} was not found, so its defaults are unknown; add it with --crds`;
    return { ...asWritten, caveats: [{ code: 'NO_SCHEMA', message }] };
  }
  const unknown = normalized.dropped.map(({ path }): Notice => ({
    code: 'UNKNOWN_FIELD',
    message: 'is not a field that the server knows; it was left as written',
    field: formatPath(path),
  }));
  const object =
    mode === 'fill' ? withDropped(normalized) : stripDefaults(manifest.object, resource.type, catalog, modelled);
  return { ...asWritten, object, caveats: [...unknown, ...(mode === 'fill' ? normalized.caveats : [])] };
}
