import { type JsonMap, at, listAt, stringAt } from '../../object/value.ts';
import { DNS_NAME, SERVICE_NAME } from './formats.ts';
import {
  type GroupRules,
  type Test,
  forbidden,
  has,
  invalid,
  is,
  isNew,
  named,
  not,
  oneOf,
  only,
  required,
  text,
  unique,
  when,
} from './rules.ts';
import { CLIENT_RULES } from './webhooks.ts';

const isProtected = (crd: JsonMap): boolean => /(^|\.)(k8s|kubernetes)\.io$/.test(stringAt(crd, 'spec', 'group'));

/** Inside these, a schema only constrains values and declares nothing. */
const declares: Test = (_schema, { path }) => {
  // The step after `properties` is a field's name, which may be any word.
  for (let index = 0; index < path.length; index += path[index] === 'properties' ? 2 : 1)
    if (['allOf', 'anyOf', 'oneOf', 'not'].includes(path[index] as string)) return false;
  return true;
};
const isFreeForm: Test = (schema) =>
  schema['x-kubernetes-preserve-unknown-fields'] || schema['x-kubernetes-int-or-string'];

export const CRD_RULES: GroupRules = {
  ...CLIENT_RULES,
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
      invalid(
        'metadata.annotations',
        'must have api-approved.kubernetes.io in a group of Kubernetes',
        (crd) => isProtected(crd) && !at(crd, 'metadata', 'annotations', 'api-approved.kubernetes.io'),
      ),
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
    required('kind'),
    ...['singular', 'shortNames', 'categories'].map((key) => text(key, SERVICE_NAME)),
  ],
  CustomResourceDefinitionVersion: [
    named('name', SERVICE_NAME),
    when(isNew, required('schema.openAPIV3Schema')),
    when(not(is('deprecated', true)), forbidden('deprecationWarning', 'unless the version is deprecated')),
  ],
  CustomResourceColumnDefinition: [
    required('name', 'type', 'jsonPath'),
    oneOf('type', 'integer', 'number', 'string', 'boolean', 'date'),
  ],
  CustomResourceConversion: [
    required('strategy'),
    oneOf('strategy', 'None', 'Webhook'),
    when(is('strategy', 'Webhook'), required('webhook.clientConfig', 'webhook.conversionReviewVersions')),
    when(is('strategy', 'None'), forbidden('webhook.clientConfig', 'unless the strategy is Webhook')),
  ],
  JSONSchemaProps: [
    oneOf('type', 'object', 'array', 'string', 'integer', 'number', 'boolean'),
    ...['$ref', 'id', 'definitions', 'dependencies', 'patternProperties', 'additionalItems', 'uniqueItems'].map((key) =>
      forbidden(key, "in a CRD's schema"),
    ),
    oneOf('x-kubernetes-list-type', 'atomic', 'set', 'map'),
    when(is('x-kubernetes-list-type', 'map'), required('x-kubernetes-list-map-keys')),
    when(has('x-kubernetes-list-type'), only('type', 'array')),
    when(has('x-kubernetes-map-type'), only('type', 'object')),
    when(
      isNew,
      when(not(has('type')), when(declares, when(not(isFreeForm), required('type')))),
      when(is('type', 'array'), when(declares, required('items'))),
    ),
  ],
};
