// The labels and annotations that Flux writes and reads.
import type { Notice } from '../../model/errors/errors.ts';
import { type JsonMap, stringAt } from '../../model/object/value.ts';
import { unknownWords } from '../gitops/mistyped.ts';

export const FLUX = 'kustomize.toolkit.fluxcd.io/';

const VALUES = {
  ssa: ['Override', 'Merge', 'IfNotPresent', 'Ignore'],
  reconcile: ['enabled', 'disabled'],
  force: ['enabled', 'disabled'],
  prune: ['enabled', 'disabled'],
  decrypt: ['enabled', 'disabled'],
  substitute: ['enabled', 'disabled'],
} as const;
type Switch = keyof typeof VALUES;

function valuesOf(key: string, object: JsonMap | undefined): string[] {
  return ['labels', 'annotations'].map((place) => stringAt(object, 'metadata', place, FLUX + key)).filter(Boolean);
}

/** Whether any of the objects has the setting, as a label or an annotation and in any case. */
export function isSet<K extends Switch>(
  key: K,
  value: (typeof VALUES)[K][number],
  ...objects: readonly (JsonMap | undefined)[]
): boolean {
  return objects.some((object) => valuesOf(key, object).some((one) => one.toLowerCase() === value.toLowerCase()));
}

/** The label or annotation, on any of these objects, that makes Flux neither apply nor prune it. */
export function exclusionOf(...objects: readonly (JsonMap | undefined)[]): string | undefined {
  if (isSet('reconcile', 'disabled', ...objects)) return `${FLUX}reconcile: disabled`;
  return isSet('ssa', 'Ignore', ...objects) ? `${FLUX}ssa: Ignore` : undefined;
}

/** The label or annotation that makes Flux skip a manifest, if there is one. */
export function skipOf(manifest: JsonMap, live: JsonMap | undefined): string | undefined {
  const isPresent = live && isSet('ssa', 'IfNotPresent', manifest);
  return exclusionOf(manifest, live) ?? (isPresent ? `${FLUX}ssa: IfNotPresent` : undefined);
}

export function unknownSwitches(manifest: JsonMap): Notice[] {
  return Object.entries(VALUES).flatMap(([key, known]: [string, readonly string[]]) => {
    const unknown = valuesOf(key, manifest).filter(
      (one) => !known.some((word) => word.toLowerCase() === one.toLowerCase()),
    );
    return unknownWords(unknown, known, `a value of ${FLUX}${key}`);
  });
}

/** `NAMESPACE/NAME` of the Kustomization whose labels an object has. */
export function ownerOfLabels(object: JsonMap | undefined): string | undefined {
  const parts = ['namespace', 'name'].map((key) => stringAt(object, 'metadata', 'labels', FLUX + key));
  return parts.every(Boolean) ? parts.join('/') : undefined;
}

export function ownerLabels(owner: string | undefined): JsonMap {
  const [namespace, name] = owner?.split('/') ?? [];
  return namespace && name ? { [`${FLUX}name`]: name, [`${FLUX}namespace`]: namespace } : {};
}
