import { at, listAt, omit, stringAt, withAt } from '../../object/value.ts';
import { storageVersion } from '../../schema/crd.ts';
import { type GroupDefaults, always, fill, fillUnder } from './fill.ts';

export const STORED_VERSIONS = ['status', 'storedVersions'];

export const APIEXTENSIONS_DEFAULTS: GroupDefaults = {
  CustomResourceDefinition: (crd) => {
    const name = storageVersion(crd);
    return name === undefined || listAt(crd, ...STORED_VERSIONS).length ? crd : withAt(crd, STORED_VERSIONS, [name]);
  },
  CustomResourceDefinitionSpec: (spec) => {
    const kind = stringAt(spec, 'names', 'kind');
    const names = kind ? fillUnder(spec, 'names', { singular: kind.toLowerCase(), listKind: `${kind}List` }) : spec;
    return fill(names, { conversion: { strategy: 'None' } });
  },
  // The internal version has no struct for the webhook, so an empty one is lost.
  CustomResourceConversion: (conversion) =>
    at(conversion, 'webhook', 'clientConfig') || listAt(conversion, 'webhook', 'conversionReviewVersions').length
      ? conversion
      : omit(conversion, 'webhook'),
  ServiceReference: always({ port: 443 }),
};
