import { whyUnsendable } from '../appliers/requests.ts';
import { placement } from '../cluster/placement.ts';
import { type AdmissionOptions, admissionSettings } from '../model/apiserver/admission/settings.ts';
import type { Lookup } from '../model/apiserver/context.ts';
import { asServed } from '../model/apiserver/decode/versions.ts';
import type { Outcome, Write } from '../model/apiserver/requests.ts';
import { loadEngines } from '../model/apiserver/validation/custom/engines.ts';
import { write } from '../model/apiserver/write.ts';
import { type Notice, describeNotices } from '../model/errors/errors.ts';
import { formatPath } from '../model/fields/path.ts';
import {
  type Identity,
  BUILT_IN_NAMESPACES,
  groupKind,
  identityOf,
  label,
  storageKey,
  withGeneratedName,
} from '../model/object/identity.ts';
import { type JsonMap, at, equal, mapAt, stringAt } from '../model/object/value.ts';
import { loadBundle, standInCaveats } from '../model/schema/bundle.ts';
import { createCatalog } from '../model/schema/catalog.ts';
import { isCrd } from '../model/schema/crd.ts';
import { ApiError } from './api-error.ts';
import { type KubernetesObject, checkChoice, toJsonMap } from './input.ts';

export interface ApiServerOptions {
  /** Such as `1.34`, the default. */
  readonly kubeVersion?: string;
  /** Such as `{ ImageVolume: true }`. */
  readonly featureGates?: Readonly<Record<string, boolean>>;
  /** The clock, for tests that want the same times in every run. */
  readonly now?: () => Date;
  /** Runs the default admission plugins and the stored policies. The server then starts with the usual namespaces. */
  readonly admission?: boolean | AdmissionOptions;
  /** Told each warning about a write. */
  readonly onWarning?: (warning: Caveat) => void;
}

/** Names one object. Without a namespace it is in `default`, unless its kind has none. */
export interface ObjectName {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** Something that the model could not know, so that a real server may answer otherwise. */
export interface Caveat {
  readonly code: string;
  readonly message: string;
  readonly field?: string;
  /** Absent when it holds for every write. */
  readonly object?: Required<ObjectName>;
}

export interface WriteOptions {
  readonly fieldManager: string;
  /** For `scale`, send the object with the wanted `spec.replicas`. */
  readonly subresource?: 'status' | 'scale';
}

/**
 * The model as a server that keeps what it is sent. A write returns the stored object, or throws an ApiError.
 * It runs no controllers and allocates no addresses. Without `admission`, it needs no Namespace objects.
 */
export interface ApiServer {
  readonly create: (object: object, options: Pick<WriteOptions, 'fieldManager'>) => KubernetesObject;
  readonly update: (object: object, options: WriteOptions) => KubernetesObject;
  /** Server-side apply. */
  readonly apply: (object: object, options: WriteOptions & { readonly force?: boolean }) => KubernetesObject;
  /** A JSON merge patch, unless `type` says otherwise. */
  readonly patch: (
    name: ObjectName,
    patch: object,
    options: WriteOptions & { readonly type?: 'merge' | 'strategic' },
  ) => KubernetesObject;
  readonly get: (name: ObjectName) => KubernetesObject | undefined;
  /** Every object in the order of creation, or those of one kind. It can be given to `plan` as the live state. */
  readonly list: (kind?: Pick<ObjectName, 'apiVersion' | 'kind'>) => KubernetesObject[];
  /** Removes an object at once, whatever its finalizers, and says whether there was one. */
  readonly delete: (name: ObjectName) => boolean;
  /** The caveats of all writes so far, refused ones included, each once. With a name, those that concern that object. */
  readonly caveats: (name?: ObjectName) => Caveat[];
}

/** An empty API server in memory. Create a CRD in it to give its custom resources a schema. */
export async function createApiServer({
  kubeVersion,
  featureGates,
  now = () => new Date(),
  admission: options = false,
  onWarning,
}: ApiServerOptions = {}): Promise<ApiServer> {
  const [bundle] = await Promise.all([loadBundle(kubeVersion, featureGates), loadEngines()]);
  const store = new Map<string, JsonMap>();
  let catalog = createCatalog(bundle);
  let revision = 0;
  const caveats = new Map<string, Caveat>(standInCaveats(bundle).map((caveat) => [caveat.code, caveat]));

  const lookup: Lookup = ({ namespace, name, holding, ...kind }) => ({
    objects: [...store.values()].filter((object) => {
      const one = identityOf(object);
      return (
        groupKind(one) === groupKind(kind) &&
        (!namespace || one.namespace === namespace) &&
        (!name || one.name === name) &&
        (!holding || holding.valuesOf(object).includes(holding.value))
      );
    }),
    isComplete: true,
  });
  // No controller keeps a quota's status here, so each write counts the objects anew.
  const admission = options
    ? { ...admissionSettings(options === true ? {} : options), lookup, settlesQuotas: true }
    : undefined;

  const placed = (object: JsonMap): JsonMap => placement(catalog, 'default')(object);
  const identify = ({ apiVersion, kind, namespace = '', name }: ObjectName): Identity =>
    identityOf(placed({ apiVersion, kind, metadata: { namespace, name } }));
  const handOut = (object: JsonMap, apiVersion = stringAt(object, 'apiVersion')): KubernetesObject => {
    const resource = catalog.findOrGuess({ ...identityOf(object), apiVersion }, object);
    return structuredClone(asServed(object, resource, catalog)) as KubernetesObject;
  };

  function keep(key: string, object: JsonMap | undefined): void {
    const changesSchemas = isCrd(object ?? store.get(key) ?? {});
    if (object) store.set(key, object);
    else store.delete(key);
    if (changesSchemas) catalog = createCatalog(bundle, [...store.values()]);
  }

  function send(target: Identity, request: Write): KubernetesObject {
    checkRequest(request, target);
    const live = store.get(storageKey(target));
    const time = `${now().toISOString().slice(0, 19)}Z`;
    const outcome = write(request, live, { catalog, now: time, admission });
    for (const { code, message } of outcome.warnings ?? []) onWarning?.({ code, message, object: target });
    for (const caveat of outcome.caveats) caveats.set(JSON.stringify([caveat, target]), { ...caveat, object: target });
    const object = storedBy(outcome, target);
    if (live && at(object, 'metadata', 'resourceVersion') && equal(object['metadata'], live['metadata']))
      return handOut(object);
    const uid = `00000000-0000-4000-8000-${String(++revision).padStart(12, '0')}`;
    const metadata = { uid, creationTimestamp: time, ...mapAt(object, 'metadata'), resourceVersion: String(revision) };
    keep(storageKey(target), { ...object, metadata });
    return handOut({ ...object, metadata });
  }

  function sendObject(value: object, request: (object: JsonMap) => Write): KubernetesObject {
    const object = placed(toJsonMap(value));
    const errors = whyUnsendable(object);
    if (errors.length) throw refusal(identityOf(object), errors);
    return send(identityOf(object), request(object));
  }

  const nameSuffix = (): string => (revision + 1).toString(36).padStart(5, '0');

  for (const name of admission ? BUILT_IN_NAMESPACES : []) {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name } };
    sendObject(namespace, (object) => ({ verb: 'create', object, manager: 'kube-apiserver' }));
  }

  return {
    create: (value, { fieldManager: manager }) =>
      sendObject(withGeneratedName(toJsonMap(value), nameSuffix()), (object) => ({ verb: 'create', object, manager })),
    update: (value, { fieldManager: manager, subresource }) =>
      sendObject(value, (object) => ({ verb: 'update', object, manager, subresource })),
    apply: (value, { fieldManager: manager, subresource, force }) =>
      sendObject(value, (object) => ({ verb: 'apply', object, manager, subresource, force })),
    patch(name, patch, { fieldManager: manager, subresource, type = 'merge' }) {
      checkChoice('type', type, ['merge', 'strategic']);
      const target = identify(name);
      return send(target, { verb: 'patch', target, type, patch: toJsonMap(patch), manager, subresource });
    },
    get(name) {
      const object = store.get(storageKey(identify(name)));
      return object && !catalog.whyNotServed(name) ? handOut(object, name.apiVersion) : undefined;
    },
    list: (kind) =>
      [...store.values()]
        .filter((object) => !kind || groupKind(identityOf(object)) === groupKind(kind))
        .map((object) => handOut(object, kind?.apiVersion)),
    delete(name) {
      const key = storageKey(identify(name));
      const existed = store.has(key);
      keep(key, undefined);
      return existed;
    },
    caveats(name) {
      const key = name && storageKey(identify(name));
      return structuredClone(
        [...caveats.values()].filter(({ object }) => !key || !object || storageKey(object) === key),
      );
    },
  };
}

/** What kubectl never sends, and so the model does not look for. */
function checkRequest(request: Write, target: Identity): void {
  checkChoice('subresource', 'subresource' in request ? request.subresource : undefined, ['status', 'scale']);
  if (request.verb === 'apply' && !request.manager)
    throw refusal(target, [{ code: 'NO_FIELD_MANAGER', message: 'an apply needs a fieldManager' }]);
  if (request.verb === 'create' && at(request.object, 'metadata', 'resourceVersion')) {
    const message = 'must not be set on an object to be created';
    throw refusal(target, [{ code: 'VERSION_ON_CREATE', field: '.metadata.resourceVersion', message }]);
  }
}

function storedBy(outcome: Outcome, target: Identity): JsonMap {
  if (outcome.status === 'stored') return outcome.object;
  if (outcome.status === 'invalid') throw refusal(target, outcome.errors);
  const causes = outcome.conflicts.map(({ path, owner: { manager } }) => ({
    code: 'FIELD_MANAGER_CONFLICT' as const,
    field: formatPath(path),
    message: `is owned by ${manager}`,
    manager,
  }));
  throw refusal(target, causes);
}

const REASONS: ReadonlyMap<string, ApiError['reason']> = new Map([
  ['FIELD_MANAGER_CONFLICT', 'Conflict'],
  ['STALE_OBJECT', 'Conflict'],
  ['ALREADY_EXISTS', 'AlreadyExists'],
  ['NOT_FOUND', 'NotFound'],
  ['NOT_SERVED', 'NotFound'],
  ['NO_NAMESPACE', 'NotFound'],
  ['NAMESPACE_TERMINATING', 'Forbidden'],
  ['ADMISSION_DENIED', 'Forbidden'],
  ['VERSION_ON_CREATE', 'InternalError'],
]);

function refusal(target: Identity, causes: readonly Notice[]): ApiError {
  // Unlike the plugins, a policy answers Invalid by default.
  const others = causes.filter(({ message }) => !/^\w+AdmissionPolicy /.test(message));
  const reason = others.map(({ code }) => REASONS.get(code)).find(Boolean) ?? 'Invalid';
  return new ApiError(reason, `${label(target)}: ${describeNotices(causes)}`, causes);
}
