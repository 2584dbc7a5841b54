import { type JsonList, type JsonMap, at, listAt, stringAt } from '../../object/value.ts';
import { isRequestUri, parseUrl } from '../../text/go-url.ts';
import { notEmpty } from './empty.ts';
import { type Format, DNS_NAME, KIND, SERVICE_NAME, format } from './formats.ts';
import {
  type GroupRules,
  forbidden,
  has,
  invalid,
  is,
  isNew,
  maxItems,
  named,
  not,
  oneOf,
  required,
  text,
  unique,
  when,
} from './rules.ts';
import { CLIENT_RULES } from './webhook-client.ts';

const isProtected = (crd: JsonMap): boolean => /(^|\.)(k8s|kubernetes)\.io$/.test(stringAt(crd, 'spec', 'group'));

const approvalOf = (crd: JsonMap): string => stringAt(crd, 'metadata', 'annotations', 'api-approved.kubernetes.io');
const isApproval = (text: string): boolean =>
  text.startsWith('unapproved') || (isRequestUri(text) && !!parseUrl(text)?.host && !text.startsWith('/'));

const pathUnder = (...roots: string[]): Format =>
  format(new RegExp(`^\\.(?:${roots.join('|')})\\.`), Infinity, `a path under .${roots.join(' or .')}`);
const reviewVersions = (webhook: JsonMap): JsonList => listAt(webhook, 'conversionReviewVersions');

export const CRD_RULES: GroupRules = {
  CustomResourceDefinition: [
    when(
      isNew,
      invalid(
        'metadata.name',
        'must be spec.names.plural, a dot, and spec.group',
        (crd) =>
          at(crd, 'metadata', 'name') !==
          `${stringAt(crd, 'spec', 'names', 'plural')}.${stringAt(crd, 'spec', 'group')}`,
      ),
    ),
    invalid(
      'metadata.annotations',
      'must have api-approved.kubernetes.io in a group of Kubernetes',
      (crd) => isProtected(crd) && !approvalOf(crd),
    ),
    invalid(
      'metadata.annotations',
      "must have a URL or a reason that starts with 'unapproved' in api-approved.kubernetes.io",
      (crd) => isProtected(crd) && approvalOf(crd) && !isApproval(approvalOf(crd)),
    ),
    invalid('spec.versions', 'must keep each version in status.storedVersions', (crd) =>
      listAt(crd, 'status', 'storedVersions').some(
        (name) => !listAt(crd, 'spec', 'versions').some((one) => at(one, 'name') === name),
      ),
    ),
  ],
  CustomResourceDefinitionSpec: [
    named('group', DNS_NAME),
    invalid('group', 'must have a dot in it', (spec) => !stringAt(spec, 'group').includes('.')),
    required('scope'),
    oneOf('scope', 'Namespaced', 'Cluster'),
    unique('versions', 'name'),
    invalid(
      'versions',
      'must have exactly one storage version',
      (spec) => listAt(spec, 'versions').filter((one) => at(one, 'storage')).length !== 1,
    ),
    invalid(
      'preserveUnknownFields',
      'cannot be true; use x-kubernetes-preserve-unknown-fields',
      is('preserveUnknownFields', true),
    ),
  ],
  CustomResourceDefinitionNames: [
    named('plural', SERVICE_NAME),
    named('kind', KIND),
    text('listKind', KIND),
    invalid('listKind', 'cannot be the same as kind', ({ kind, listKind }) => kind && kind === listKind),
    ...['singular', 'shortNames', 'categories'].map((key) => text(key, SERVICE_NAME)),
  ],
  CustomResourceDefinitionVersion: [
    named('name', SERVICE_NAME),
    required('schema.openAPIV3Schema'),
    text('deprecationWarning', format(/^[\p{L}\p{M}\p{N}\p{P}\p{S} ]*$/u, 256, 'at most 256 printable characters')),
    ...notEmpty('deprecationWarning'),
    unique('selectableFields', 'jsonPath'),
    maxItems('selectableFields', 8),
    when(not(is('deprecated', true)), forbidden('deprecationWarning', 'unless the version is deprecated')),
  ],
  CustomResourceColumnDefinition: [
    required('name', 'type', 'jsonPath'),
    oneOf('type', 'integer', 'number', 'string', 'boolean', 'date'),
    oneOf('format', 'int32', 'int64', 'float', 'double', 'byte', 'date', 'date-time', 'password'),
    text('jsonPath', format(/^\./, Infinity, "a JSON path that starts with '.'")),
  ],
  CustomResourceConversion: [
    required('strategy'),
    oneOf('strategy', 'None', 'Webhook'),
    when(is('strategy', 'Webhook'), required('webhook.clientConfig', 'webhook.conversionReviewVersions')),
    when(
      is('strategy', 'None'),
      ...['clientConfig', 'conversionReviewVersions'].map((key) =>
        forbidden(`webhook.${key}`, 'unless the strategy is Webhook'),
      ),
    ),
  ],
  WebhookConversion: [
    text('conversionReviewVersions', SERVICE_NAME),
    invalid(
      'conversionReviewVersions',
      'cannot list a version twice',
      (one) => new Set(reviewVersions(one)).size < reviewVersions(one).length,
    ),
    when(
      has('conversionReviewVersions'),
      invalid(
        'conversionReviewVersions',
        'must include v1 or v1beta1',
        (one) => !reviewVersions(one).some((version) => version === 'v1' || version === 'v1beta1'),
      ),
    ),
  ],
  ...CLIENT_RULES,
  CustomResourceSubresourceScale: [
    named('specReplicasPath', pathUnder('spec')),
    named('statusReplicasPath', pathUnder('status')),
    text('labelSelectorPath', pathUnder('spec', 'status')),
  ],
};
