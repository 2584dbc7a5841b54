import { roundTrip } from '../../model/apiserver/decode/round-trip.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { groupKind, groupOf, identityOf } from '../../model/object/identity.ts';
import { withMetadata } from '../../model/object/metadata.ts';
import {
  type Json,
  type JsonMap,
  at,
  isEmpty,
  isList,
  isMap,
  mapAt,
  mapValues,
  omit,
  stringAt,
  withAt,
} from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { decodeBytes, encodeBase64 } from '../../model/text/base64.ts';
import type { Prepared } from '../flow.ts';
import type { Kustomization } from './kustomization.ts';
import { withoutCiphertext } from './sops.ts';
import { exclusionOf, isSet, ownerLabels, ownerOfLabels, skipOf, unknownSwitches } from './switches.ts';

const TEMPLATE = ['spec', 'template', 'spec'];
const POD_SPECS = new Map([
  ['Pod', ['spec']],
  ...['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps', 'Job.batch'].map(
    (kind) => [kind, TEMPLATE] as const,
  ),
  ['CronJob.batch', ['spec', 'jobTemplate', ...TEMPLATE]],
]);
const SENT_AS_WRITTEN = ['Role.rbac.authorization.k8s.io', 'ClusterRole.rbac.authorization.k8s.io'];
/** The built-in groups that client-go has no types for. */
const UNTYPED = ['apiextensions.k8s.io', 'apiregistration.k8s.io'];
const CA_BUNDLE = ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'];

const NOT_DECRYPTED: Notice = {
  code: 'SOPS_NOT_DECRYPTED',
  message: 'it is encrypted with SOPS, and the Kustomization has no spec.decryption with the provider sops',
};
const IMMUTABLE_CIPHERTEXT: Notice = {
  code: 'SOPS_IMMUTABLE',
  message: 'it is immutable, so a changed value is refused, or with force the object is deleted and created again',
};
const LABELS_LOST: Notice = {
  code: 'LABELS_DROPPED',
  field: '.metadata.labels',
  message: 'has a value that is not a string, so Flux drops all the labels of the manifest; put it in quotes',
};

/** A manifest as Flux sends it. */
export function prepareForFlux(
  manifest: JsonMap,
  live: JsonMap | undefined,
  catalog: Catalog,
  settings: Kustomization,
): Prepared {
  const { owner = ownerOfLabels(manifest) ?? ownerOfLabels(live), commonMetadata } = settings;
  const optsOut = isSet('decrypt', 'disabled', manifest);
  const plain = settings.decrypts && !optsOut ? withoutCiphertext(manifest, live) : { object: manifest, fields: [] };
  const losesLabels = Object.values(mapAt(manifest, 'metadata', 'labels')).some(
    (value) => typeof (value ?? '') !== 'string',
  );
  const read = withTextAnnotations(
    losesLabels ? withAt(plain.object, ['metadata', 'labels'], undefined) : plain.object,
  );
  const { object: typed, dropped } = throughGoType(withMetadata(read, 'labels', ownerLabels(owner)), catalog);
  const object = withMetadata(
    withMetadata(typed, 'labels', commonMetadata.labels),
    'annotations',
    commonMetadata.annotations,
  );

  const encrypted = isMap(manifest['sops']) && !settings.decrypts && !optsOut;
  const refuses = encrypted && object['kind'] === 'Secret' && isMap(object['sops']);
  const excluded = skipOf(object, live);
  const former = ownerOfLabels(live);
  return {
    object,
    dropped,
    encrypted: plain.fields,
    skipped: excluded && `${excluded} is set${exclusionOf(live) && !exclusionOf(object) ? ' on the live object' : ''}`,
    refusal: refuses ? NOT_DECRYPTED : undefined,
    caveats: [
      ...unknownSwitches(manifest),
      ...(losesLabels ? [LABELS_LOST] : []),
      ...(plain.fields.length && live?.['immutable'] === true ? [IMMUTABLE_CIPHERTEXT] : []),
      ...(encrypted && !refuses
        ? [{ ...NOT_DECRYPTED, message: `${NOT_DECRYPTED.message}, so the ciphertext is sent` }]
        : []),
      ...(former && former !== owner
        ? [
            {
              code: 'SHARED_OBJECT' as const,
              message: `the live object is marked as belonging to another Kustomization, ${former}`,
            },
          ]
        : []),
    ],
  };
}

/** Kustomize writes every annotation back as a string. */
function withTextAnnotations(object: JsonMap): JsonMap {
  const annotations = mapAt(object, 'metadata', 'annotations');
  const asText = mapValues(annotations, (value) => (typeof value === 'object' && value ? value : String(value)));
  return withAt(object, ['metadata', 'annotations'], isEmpty(annotations) ? undefined : asText);
}

/** Flux decodes a built-in kind into its Go type and encodes it again. If decoding fails, it sends the manifest. */
function throughGoType(object: JsonMap, catalog: Catalog): Pick<Prepared, 'object' | 'dropped'> {
  const identity = identityOf(object);
  if (SENT_AS_WRITTEN.includes(groupKind(identity))) return { object };
  if (isCrd(object))
    return { object: isPem(stringAt(object, ...CA_BUNDLE)) ? object : withAt(object, CA_BUNDLE, undefined) };
  const resource = catalog.find(identity);
  const hasType = resource?.origin === 'built-in' && !UNTYPED.includes(groupOf(identity.apiVersion));
  const read = hasType ? roundTrip(object, resource.type) : undefined;
  if (!read || read.problems.length) return { object: omit(object, 'status') };
  const dropped = read.unknown.filter(({ path }) => path[0] !== 'status');
  return { object: omit(withFluxDefaults(read.object, groupKind(identity)), 'status'), dropped };
}

/** Whether a CA bundle is empty or holds a certificate. Charts put a placeholder there, which Flux leaves out. */
function isPem(bundle: string): boolean {
  return !bundle || (decodeBytes(bundle) ?? bundle).includes('-----BEGIN CERTIFICATE-----');
}

function withFluxDefaults(object: JsonMap, kind: string): JsonMap {
  if (kind === 'Service') return mapItems(object, ['spec', 'ports'], withProtocol);
  const podSpec = POD_SPECS.get(kind);
  if (podSpec)
    return mapItems(object, [...podSpec, 'containers'], (container) => mapItems(container, ['ports'], withProtocol));
  if (kind !== 'Secret' || !object['stringData']) return object;
  const encoded = mapValues(mapAt(object, 'stringData'), (value) => encodeBase64(stringAt(value)));
  return { ...omit(object, 'stringData'), data: { ...mapAt(object, 'data'), ...encoded } };
}

function withProtocol(port: JsonMap): JsonMap {
  return { protocol: 'TCP', ...port };
}

function mapItems(object: JsonMap, keys: readonly string[], change: (item: JsonMap) => Json): JsonMap {
  const list = at(object, ...keys);
  return isList(list)
    ? withAt(
        object,
        keys,
        list.map((item) => (isMap(item) ? change(item) : item)),
      )
    : object;
}
