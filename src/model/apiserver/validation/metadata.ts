import { groupKind } from '../../object/identity.ts';
import { type JsonMap, at, listAt, mapAt, stringAt } from '../../object/value.ts';
import {
  type Format,
  ANNOTATION_KEY,
  API_VERSION,
  DNS_LABEL,
  DNS_NAME,
  IP,
  LABEL_VALUE,
  PATH_SEGMENT,
  QUALIFIED_NAME,
  SERVICE_NAME,
  format,
} from './formats.ts';
import {
  type GroupRules,
  type Rule,
  type Test,
  entries,
  forbidden,
  invalid,
  is,
  isNew,
  named,
  needing,
  not,
  notNegative,
  oneOf,
  refused,
  required,
  text,
  when,
  within,
} from './rules.ts';

const ANNOTATION_BYTES = 256 * 1024;

/** Whether annotations are within the size that the server allows for all of them together. */
export function annotationsFit(annotations: JsonMap): boolean {
  return fitsIn(
    Object.keys(annotations).reduce((all, key) => all + key + stringAt(annotations, key), ''),
    ANNOTATION_BYTES,
  );
}

export function fitsIn(content: string, bytes: number): boolean {
  return content.length * 3 <= bytes || new TextEncoder().encode(content).length <= bytes;
}

export const labels = (key: string): Rule => entries(key, QUALIFIED_NAME, LABEL_VALUE);

/** The kinds whose names are not domain names. */
const NAMES: ReadonlyMap<string, Format> = new Map([
  ['Namespace', DNS_LABEL],
  ['Service', SERVICE_NAME],
  ['IPAddress.networking.k8s.io', IP],
  ...[
    ...['Role', 'ClusterRole', 'RoleBinding', 'ClusterRoleBinding'].map((kind) => `${kind}.rbac.authorization.k8s.io`),
    'Event',
    'PodDisruptionBudget.policy',
    'CertificateSigningRequest.certificates.k8s.io',
    'APIService.apiregistration.k8s.io',
  ].map((kind) => [kind, PATH_SEGMENT] as const),
]);

const checkName: Rule = ({ name, generateName }, { outline, unmodelled, gates, fault }) => {
  const usual = unmodelled ? PATH_SEGMENT : (NAMES.get(groupKind(outline)) ?? DNS_NAME);
  const { test, wanted } = usual === SERVICE_NAME && gates.RelaxedServiceNameValidation ? DNS_LABEL : usual;
  if (!name && !generateName) fault('REQUIRED', ['name'], 'is required');
  if (name && !test(stringAt(name))) fault('INVALID_VALUE', ['name'], `must be ${wanted}`);
  // The server puts a letter in the place of a dash at the end, and of the character before it.
  if (generateName && usual !== PATH_SEGMENT && !test(stringAt(generateName).replace(/.-$/s, 'a')))
    fault('INVALID_VALUE', ['generateName'], `must be ${wanted}, but may end in '-'`);
};

/** The API groups whose kinds, Events aside, take no finalizer without a domain but Kubernetes' own. */
const STRICT_ON_FINALIZERS =
  /^(?:v1$|(?:apps|autoscaling|batch|(?:certificates|discovery|flowcontrol\.apiserver|networking|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)\/)/;
export const FINALIZER = format(
  /\/|^(?:kubernetes|orphan|foregroundDeletion)$/,
  Infinity,
  'a name with a domain, such as example.com/cleanup',
);

const isOwn: Test = (_metadata, { path }) => path.length === 1;
const ofNoClaimTemplate: Test = (_metadata, { path }) => path[1] !== 'volumeClaimTemplates';
const ofNoAutoscaler = not(within('HorizontalPodAutoscaler'));
const finalizes = (metadata: JsonMap, name: string): boolean => listAt(metadata, 'finalizers').includes(name);

export const META_RULES: GroupRules = {
  ObjectMeta: [
    when(ofNoClaimTemplate, labels('labels')),
    when(
      ofNoClaimTemplate,
      entries('annotations', ANNOTATION_KEY),
      refused(
        'TOO_LONG',
        'annotations',
        'must hold at most 256 KiB in all',
        needing<Test>(['annotations'], (one) => !annotationsFit(mapAt(one, 'annotations'))),
      ),
    ),
    when(isOwn, when(isNew, checkName, text('namespace', DNS_LABEL), notNegative('generation'))),
    when(
      isOwn,
      text('finalizers', QUALIFIED_NAME),
      when(
        (_metadata, { outline }) => STRICT_ON_FINALIZERS.test(outline.apiVersion) && outline.kind !== 'Event',
        text('finalizers', FINALIZER),
      ),
      invalid(
        'finalizers',
        'cannot hold both orphan and foregroundDeletion',
        needing<Test>(['finalizers'], (one) => finalizes(one, 'orphan') && finalizes(one, 'foregroundDeletion')),
      ),
      invalid(
        'ownerReferences',
        'can have only one controller',
        needing<Test>(
          ['ownerReferences'],
          (one) => listAt(one, 'ownerReferences').filter((owner) => at(owner, 'controller')).length > 1,
        ),
      ),
    ),
  ],
  OwnerReference: [
    when(
      (_owner, { path }) => path.length === 3,
      named('apiVersion', API_VERSION),
      required('kind', 'name', 'uid'),
      when(is('apiVersion', 'v1'), invalid('kind', 'cannot be Event', is('kind', 'Event'))),
    ),
  ],
  LabelSelector: [when(ofNoAutoscaler, labels('matchLabels'))],
  LabelSelectorRequirement: [
    when(
      ofNoAutoscaler,
      named('key', QUALIFIED_NAME),
      required('operator'),
      oneOf('operator', 'In', 'NotIn', 'Exists', 'DoesNotExist'),
      when(is('operator', 'In', 'NotIn'), required('values')),
      when(is('operator', 'Exists', 'DoesNotExist'), forbidden('values', 'with this operator')),
      text('values', { ...LABEL_VALUE, test: (value) => !value || LABEL_VALUE.test(value) }),
    ),
  ],
};
