import { at, listAt, stringAt, withAt } from '../../manifest/value.ts';
import { type GroupDefaults, always, fill, fillUnder } from './fill.ts';

export const APIEXTENSIONS_DEFAULTS: GroupDefaults = {
  CustomResourceDefinition: (crd) => {
    const storage = listAt(crd, 'spec', 'versions').find((version) => at(version, 'storage'));
    const path = ['status', 'storedVersions'];
    return storage && !listAt(crd, ...path).length ? withAt(crd, path, [stringAt(storage, 'name')]) : crd;
  },
  CustomResourceDefinitionSpec: (spec) => {
    const kind = stringAt(spec, 'names', 'kind');
    const names = kind ? fillUnder(spec, 'names', { singular: kind.toLowerCase(), listKind: `${kind}List` }) : spec;
    return fill(names, { conversion: { strategy: 'None' } });
  },
  ServiceReference: always({ port: 443 }),
};
