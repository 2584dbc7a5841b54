import { type GroupDefaults, always, fill, ownFieldsOnly } from './fill.ts';

export const NETWORKING_DEFAULTS: GroupDefaults = {
  NetworkPolicyPort: always({ protocol: 'TCP' }),
  NetworkPolicySpec: ownFieldsOnly((spec) =>
    fill(spec, { policyTypes: spec['egress'] ? ['Ingress', 'Egress'] : ['Ingress'] }),
  ),
  IngressClassParametersReference: always({ scope: 'Cluster' }),
};
