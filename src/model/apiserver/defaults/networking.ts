import { type GroupDefaults, always, fill } from './fill.ts';

export const NETWORKING_DEFAULTS: GroupDefaults = {
  NetworkPolicyPort: always({ protocol: 'TCP' }),
  NetworkPolicySpec: (spec) => fill(spec, { policyTypes: spec['egress'] ? ['Ingress', 'Egress'] : ['Ingress'] }),
  IngressClassParametersReference: always({ scope: 'Cluster' }),
};
