import { stringAt } from '../../manifest/value.ts';
import { type GroupDefaults, always, fill, fillUnder } from './fill.ts';

export const APIEXTENSIONS_DEFAULTS: GroupDefaults = {
  CustomResourceDefinitionSpec: (spec) => {
    const kind = stringAt(spec, 'names', 'kind');
    const names = kind ? fillUnder(spec, 'names', { singular: kind.toLowerCase(), listKind: `${kind}List` }) : spec;
    return fill(names, { conversion: { strategy: 'None' } });
  },
  ServiceReference: always({ port: 443 }),
};
