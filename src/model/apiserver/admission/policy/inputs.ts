// The values of `object`, `request` and the other inputs of an expression. What only a server has is an unknown.
import type { Value } from '../../../cel/index.ts';
import { groupKind, groupOf, identityOf, versionOf } from '../../../object/identity.ts';
import { formatJson } from '../../../object/json-text.ts';
import { mapContainers } from '../../../object/pod-spec.ts';
import { isSensitive } from '../../../object/sensitive.ts';
import { type Json, type JsonMap, at, listAt, mapAt, omit, stringAt, withAt } from '../../../object/value.ts';
import type { Resource } from '../../../schema/resource.ts';
import { convert, isConversionGuessed } from '../../decode/versions.ts';
import { hasHealthCheck } from '../../kinds/service.ts';
import { UID_LABELS } from '../../validation/batch.ts';
import { engines } from '../../validation/custom/engines.ts';
import { type AdmissionContext, operationOf } from '../plugin.ts';
import { TOKEN_VOLUME } from '../plugins/pod-defaults.ts';
import { UNKNOWN_USER } from '../user.ts';
import { requestNamespace } from './bindings.ts';
import { namespaceOf, pluralOf } from './match.ts';

/** A write, as one policy or webhook sees it. */
export interface Subject {
  readonly object: JsonMap;
  /** The version that it is converted to. */
  readonly resource: Resource;
  readonly params: JsonMap | null;
  readonly context: AdmissionContext;
  /** Whether the server has prepared the object for storage, as it has for validating admission. */
  readonly isPrepared?: boolean;
}

export function holdsSecrets({ object, params, context }: Subject): boolean {
  return [object, context.live, params].some((one) => one && isSensitive(one));
}

/** Its name is the reason that a caveat gives. */
const unknown = (reason: string): Value => new (engines().Unknown)(reason);

type Overlay = Readonly<Record<string, Value | undefined>>;

/** A JSON map with some of its values given as CEL's. */
function overlaid(map: JsonMap, values: Overlay): Value {
  const { LazyObject, fromJson } = engines();
  const given = Object.keys(values).filter((key) => values[key] !== undefined);
  return new LazyObject(
    [...Object.keys(map), ...given].map((key) => [
      key,
      () => (given.includes(key) ? (values[key] as Value) : fromJson(map[key] as Json)),
    ]),
  );
}

export function inputsOf(subject: Subject): Record<string, Value> {
  const { object, resource, params, context, isPrepared } = subject;
  const { fromJson } = engines();
  const { live, catalog, subresource } = context;
  const unseen =
    (subresource === 'scale' && unknown('it sees a Scale')) ||
    (isConversionGuessed(context.resource.apiVersion, resource, catalog) &&
      unknown(`it sees the object as ${resource.apiVersion}`));
  const seen = convert(isPrepared ? withTokenName(object) : object, resource);
  const isMasked = params && isSensitive(params) && formatJson(params).includes('"***"');
  const authorizer = unknown("it asks the server's authorizer");
  return {
    object: context.deletes ? null : unseen || (isPrepared ? withSupplied(seen, live) : fromJson(seen)),
    oldObject: live ? unseen || fromJson(convert(live, resource)) : null,
    params: isMasked ? unknown('its parameters are masked') : fromJson(params),
    request: requestOf(subject),
    namespaceObject: context.resource.namespaced ? namespaceValue(namespaceOf(object, context)) : null,
    authorizer,
    'authorizer.requestResource': authorizer,
  };
}

function namespaceValue(namespace: JsonMap | undefined): Value {
  if (!namespace) return unknown('the namespace is not at hand');
  const metadata = omit(mapAt(namespace, 'metadata'), 'managedFields', 'ownerReferences');
  return engines().fromJson({ metadata, spec: mapAt(namespace, 'spec'), status: mapAt(namespace, 'status') });
}

/** Policies tell the token's volume by the start of its name, to which the server adds a random suffix. */
function withTokenName(object: JsonMap): JsonMap {
  const isToken = (one: Json): boolean => at(one, 'name') === TOKEN_VOLUME;
  if (object['kind'] !== 'Pod' || !listAt(object, 'spec', 'volumes').some(isToken)) return object;
  const rename = (one: Json): Json => (isToken(one) ? { ...mapAt(one), name: `${TOKEN_VOLUME}-xxxxx` } : one);
  const renamed = (owner: JsonMap, ...keys: readonly string[]): JsonMap =>
    withAt(owner, keys, at(owner, ...keys) && listAt(owner, ...keys).map(rename));
  return mapContainers(renamed(object, 'spec', 'volumes'), (container) => renamed(container, 'volumeMounts'));
}

/** A map in which each of these keys that it lacks is unknown. */
function lacking(map: JsonMap, keys: readonly string[], more: Overlay = {}): Value {
  const missing = keys
    .filter((key) => !map[key])
    .map((key) => [key, unknown(`it depends on the ${key} that the server chooses`)]);
  return overlaid(map, { ...Object.fromEntries(missing), ...more });
}

/** The object with what the server has filled in by then, and the model leaves out. */
function withSupplied(object: JsonMap, live: JsonMap | undefined): Value {
  return overlaid(object, {
    metadata: lacking(mapAt(object, 'metadata'), ['uid', 'creationTimestamp'], {
      resourceVersion: stringAt(live, 'metadata', 'resourceVersion') || undefined,
    }),
    ...suppliedParts(object, live),
  });
}

function suppliedParts(object: JsonMap, live: JsonMap | undefined): Overlay {
  const spec = mapAt(object, 'spec');
  switch (groupKind(identityOf(object))) {
    case 'Service':
      return spec['type'] === 'ExternalName' ? {} : { spec: withAllocations(spec) };
    case 'Job.batch':
      return spec['manualSelector'] ? {} : { spec: withUidLabels(spec) };
    case 'PersistentVolume':
      return live ? {} : { status: lacking(mapAt(object, 'status'), ['lastPhaseTransitionTime']) };
    case 'PersistentVolumeClaim':
      // A new claim gets its default phase only when it is read back from storage.
      return live ? {} : { status: engines().fromJson({}) };
    default:
      return {};
  }
}

function withAllocations(spec: JsonMap): Value {
  const hasNodePorts = spec['type'] === 'NodePort' || spec['allocateLoadBalancerNodePorts'] === true;
  const ports = hasNodePorts && listAt(spec, 'ports').map((port) => lacking(mapAt(port), ['nodePort']));
  const chosen = ['clusterIP', 'clusterIPs', 'ipFamilies', ...(hasHealthCheck(spec) ? ['healthCheckNodePort'] : [])];
  return lacking(spec, chosen, ports ? { ports: new (engines().CelList)(ports) } : {});
}

function withUidLabels(spec: JsonMap): Value {
  const template = mapAt(spec, 'template');
  const labels = lacking(mapAt(template, 'metadata', 'labels'), UID_LABELS);
  const metadata = overlaid(mapAt(template, 'metadata'), { labels });
  return lacking(spec, ['selector'], { template: overlaid(template, { metadata }) });
}

function requestOf({ object, resource, context }: Subject): Value {
  const { live, subresource, manager, admission } = context;
  const plural = pluralOf(context);
  const versioned = ({ apiVersion }: Resource): JsonMap => ({
    group: groupOf(apiVersion),
    version: versionOf(apiVersion),
  });
  const resourceOf = (one: Resource): Value =>
    overlaid(versioned(one), { resource: plural ?? unknown("the kind's resource name is not known") });
  const namespace = requestNamespace(object);
  const request: JsonMap = {
    kind: { ...versioned(resource), kind: resource.kind },
    requestKind: { ...versioned(context.resource), kind: resource.kind },
    ...(subresource && { subResource: subresource, requestSubResource: subresource }),
    name: identityOf(object).name,
    ...(namespace && { namespace }),
    operation: operationOf(context),
    dryRun: false,
  };
  const options = {
    apiVersion: 'meta.k8s.io/v1',
    kind: context.deletes ? 'DeleteOptions' : live ? 'UpdateOptions' : 'CreateOptions',
    ...(manager && { fieldManager: manager }),
  };
  const chosen = context.deletes ? ['propagationPolicy', 'gracePeriodSeconds', 'preconditions'] : ['fieldValidation'];
  return overlaid(request, {
    options: overlaid(
      options,
      Object.fromEntries(chosen.map((key) => [key, unknown(`it depends on the ${key} that the client sends`)])),
    ),
    resource: resourceOf(resource),
    requestResource: resourceOf(context.resource),
    userInfo: admission.user ? engines().fromJson({ ...admission.user }) : unknown(UNKNOWN_USER),
  });
}
