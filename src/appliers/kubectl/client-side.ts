import { asServed } from '../../model/apiserver/decode/versions.ts';
import { type Outcome, type Patch, untouched } from '../../model/apiserver/requests.ts';
import type { Notice } from '../../model/errors/errors.ts';
import {
  LAST_APPLIED_PATH,
  formatLastApplied,
  hasNullAnnotation,
  lastApplied,
  lastAppliedText,
} from '../../model/fields/last-applied.ts';
import { threeWayMergePatch } from '../../model/merge/merge-patch.ts';
import { withoutNulls } from '../../model/merge/strategic/apply.ts';
import { threeWayStrategicPatch } from '../../model/merge/strategic/create.ts';
import { ACTION, DELETE_FROM, ORDER_OF, PatchError, RETAIN_KEYS } from '../../model/merge/strategic/directives.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, isEmpty, mapAt, mapValues, withAt } from '../../model/object/value.ts';
import { minorOf } from '../../model/schema/bundle.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Resource } from '../../model/schema/resource.ts';
import type { Applier, Flow } from '../flow.ts';
import { repeatedKeyCaveats } from './repeated-keys.ts';

interface ClientSideOptions {
  readonly manager: string;
  /** Whether an unknown field is refused. */
  readonly strict: boolean;
}

export const NO_LAST_APPLIED: Notice = {
  code: 'NO_LAST_APPLIED',
  message:
    'the live object has no last-applied annotation, so this apply removes nothing that the manifest has dropped',
};

const STRAY_DIRECTIVES: Notice = {
  code: 'STRAY_DIRECTIVES',
  message:
    "the fields with a $ come from kubectl's patch, which edits an item that the live object has lost; " +
    'put the item back first, or apply server-side',
};

const isDirective = ({ field = '', message }: Notice): boolean =>
  [ACTION, ORDER_OF, DELETE_FROM, RETAIN_KEYS].some((key) => `${field} ${message}`.includes(`.${key}`));

/** Plain `kubectl apply`. */
export function kubectlClientSide(manager: string): Applier {
  return {
    manager,
    discoversOnce: true,
    *apply(manifest, live, catalog) {
      const { read, caveats } = asKubectlReads(manifest, catalog);
      const outcome = yield* applyClientSide(read, live, catalog, { manager, strict: true });
      return { ...outcome, caveats: [...outcome.caveats, ...caveats] };
    },
  };
}

/** kubectl is taken to be of its server's version, though it may be one minor version ahead or behind. */
function asKubectlReads(manifest: JsonMap, { kubeVersion }: Catalog): { read: JsonMap; caveats: Notice[] } {
  const minor = minorOf(kubeVersion);
  if (minor > 33 || !hasNullAnnotation(manifest)) return { read: manifest, caveats: [] };
  const message = `has a null, for which kubectl before 1.33 leaves out all the annotations; the plan is for kubectl ${kubeVersion}`;
  return {
    read: minor < 33 ? withAt(manifest, ['metadata', 'annotations'], {}) : manifest,
    caveats: [{ code: 'KUBECTL_VERSION_ASSUMED', field: '.metadata.annotations', message }],
  };
}

/** A create, or a patch made from the manifest, the last-applied annotation and the live object. */
export function* applyClientSide(
  manifest: JsonMap,
  live: JsonMap | undefined,
  catalog: Catalog,
  options: ClientSideOptions,
): Flow {
  const annotated = withLastApplied(manifest);
  const target = identityOf(manifest);
  if (!live || catalog.whyNotServed(target))
    return yield { verb: 'create', object: withoutNulls(annotated) as JsonMap, ...options };

  const previous = lastAppliedText(live) ? lastApplied(live) : {};
  if (!previous) return cannotPatch('the last-applied annotation of the live object is not JSON');
  const resource = catalog.findOrGuess(target, live);
  const current = live['apiVersion'] === target.apiVersion ? live : asServed(live, resource, catalog);
  const patch = threeWayPatch(previous, annotated, current, resource);
  if (typeof patch === 'string') return cannotPatch(patch);
  const caveats = patch.type === 'strategic' ? repeatedKeyCaveats([annotated, previous, current], resource.type) : [];
  if (isEmpty(patch.patch)) return { ...untouched(asServed(live, resource, catalog)), caveats };

  const outcome = yield { verb: 'patch', target, ...patch, ...options };
  const strays = outcome.status === 'invalid' && outcome.errors.some(isDirective) ? [STRAY_DIRECTIVES] : [];
  return { ...outcome, caveats: [...caveats, ...strays, ...(lastAppliedText(live) ? [] : [NO_LAST_APPLIED])] };
}

/** A manifest with the annotation that records it. */
export function withLastApplied(manifest: JsonMap): JsonMap {
  const annotations = mapValues(mapAt(manifest, 'metadata', 'annotations'), (value) => value ?? '');
  const recorded = withAt(manifest, ['metadata', 'annotations'], annotations);
  return withAt(recorded, LAST_APPLIED_PATH, formatLastApplied(recorded));
}

/** A strategic merge patch for a built-in kind, and a JSON merge patch for any other; or why there can be none. */
export function threeWayPatch(
  previous: JsonMap,
  manifest: JsonMap,
  live: JsonMap,
  resource: Resource,
): Pick<Patch, 'type' | 'patch'> | string {
  if (resource.origin !== 'built-in') return { type: 'merge', patch: threeWayMergePatch(previous, manifest, live) };
  try {
    return { type: 'strategic', patch: threeWayStrategicPatch(previous, manifest, live, resource.type) };
  } catch (error) {
    if (error instanceof PatchError) return error.message;
    throw error;
  }
}

export function cannotPatch(reason: string): Outcome {
  return {
    status: 'invalid',
    errors: [{ code: 'CANNOT_PATCH', message: `no patch can be made: ${reason}` }],
    caveats: [],
  };
}
