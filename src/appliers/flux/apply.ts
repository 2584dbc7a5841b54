// The requests of Flux's kustomize-controller.
import { asServed } from '../../model/apiserver/decode/versions.ts';
import { type Apply, type Patch, untouched } from '../../model/apiserver/requests.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Entry, entriesOf, fieldsOf } from '../../model/fields/entries.ts';
import { LAST_APPLIED } from '../../model/fields/last-applied.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, withAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Applier, Flow } from '../flow.ts';
import { forcedDeletion } from '../gitops/force.ts';
import { FLUX_MANAGER } from '../recognize.ts';
import { replaceEntries } from '../requests.ts';
import { hasDrifted, ignoredByPointers, ignoredPointers, withoutDrift } from './drift.ts';
import type { Kustomization } from './kustomization.ts';
import { prepareForFlux } from './prepare.ts';
import { reconcileOrder, stageOf } from './stages.ts';
import { FLUX, isSet } from './switches.ts';

const OBSOLETE = [
  ['annotations', LAST_APPLIED],
  ['annotations', `${FLUX}checksum`],
  ['annotations', 'fluxcd.io/sync-checksum'],
  ['labels', 'fluxcd.io/sync-gc-mark'],
];

const SECOND_RUN: Notice = {
  code: 'SECOND_RUN_DELETES',
  message:
    'the live object had no managedFields, so this run keeps the fields that the manifest lacks, and the next deletes them',
};

/** One reconciliation of a Kustomization. */
export function fluxClient(kustomization: Kustomization): Applier {
  return {
    manager: FLUX_MANAGER,
    controller: { name: 'flux', managers: [FLUX_MANAGER] },
    compare: reconcileOrder,
    ignored: (live) => ignoredByPointers(ignoredPointers(kustomization.ignore, live), true),
    stageOf,
    prepare: (manifest, live, catalog) => prepareForFlux(manifest, live, catalog, kustomization),
    apply: (object, live, catalog) => reconcile(object, live, catalog, kustomization),
  };
}

function* reconcile(object: JsonMap, live: JsonMap | undefined, catalog: Catalog, settings: Kustomization): Flow {
  const request: Apply = { verb: 'apply', object, manager: FLUX_MANAGER, force: true };
  if (!live) return yield request;

  const tried = yield { verb: 'try', write: request };
  if (tried.status !== 'stored') {
    const force = settings.force ? 'spec.force' : isSet('force', 'enabled', object, live) && `${FLUX}force`;
    const deletion = force && forcedDeletion(tried, 'apply', force);
    if (!deletion) return tried;
    yield deletion;
    return yield request;
  }

  const merges = isSet('ssa', 'Merge', object, live);
  const cleanup = merges ? undefined : cleanupPatch(live, settings.overrideManagers);
  const cleaned = cleanup ? yield cleanup : untouched(live);
  if (cleaned.status !== 'stored') return cleaned;

  const ignored = ignoredPointers(settings.ignore, tried.object);
  const current = asServed(cleaned.object, catalog.findOrGuess(identityOf(object), live), catalog);
  // A server's dry run has the form of the stored object, and the model's that of the served one, so both are compared.
  if (!cleanup && ![live, current].every((one) => hasDrifted(one, tried.object, ignored))) return untouched(live);

  const sent = withoutDrift(object, current, tried.object, ignored, catalog);
  if (sent.errors.length) return { status: 'invalid', errors: sent.errors, caveats: [] };
  const outcome = cleanup || sent.object !== object ? yield { ...request, object: sent.object } : tried;
  const unfinished = !merges && outcome.status === 'stored' && cleanupPatch(outcome.object, []);
  return { ...outcome, caveats: unfinished && !entriesOf(live)?.length ? [SECOND_RUN] : [] };
}

/** The patch by which Flux takes over kubectl's fields, so that its apply prunes them. Undefined if none is needed. */
function cleanupPatch(live: JsonMap, overridden: readonly string[]): Patch | undefined {
  const obsolete = OBSOLETE.filter((keys) => at(live, 'metadata', ...keys) !== undefined);
  const entries = entriesOf(live) ?? [];
  const taken = takeOver(entries, overridden);
  if (!taken && !obsolete.length) return undefined;
  const request = replaceEntries(live, taken ?? entries, FLUX_MANAGER);
  return {
    ...request,
    patch: obsolete.reduce((patch, keys) => withAt(patch, ['metadata', ...keys], null), request.patch),
  };
}

/** Whether Flux takes over an entry's fields. `overridden` has the name prefixes of `--override-manager`. */
export function isTakenByFlux({ manager, operation, subresource }: Entry, overridden: readonly string[]): boolean {
  const prefixes = ['kubectl', ...overridden, ...(operation === 'Update' ? ['before-first-apply', FLUX_MANAGER] : [])];
  return !subresource && prefixes.some((prefix) => manager.startsWith(prefix));
}

/** Unlike kubectl, Flux also merges the entries of other API versions, and does not convert their fields. */
function takeOver(entries: readonly Entry[], overridden: readonly string[]): Entry[] | undefined {
  const own = entries.find(({ manager, operation }) => manager === FLUX_MANAGER && operation === 'Apply');
  const taken = entries.filter((entry) => entry !== own && isTakenByFlux(entry, overridden));
  if (!taken[0]) return undefined;
  const base = own ?? taken[0];
  return [
    ...entries.filter((entry) => entry !== own && !isTakenByFlux(entry, overridden)),
    { ...base, manager: FLUX_MANAGER, operation: 'Apply', fields: fieldsOf([base, ...taken]) },
  ];
}
