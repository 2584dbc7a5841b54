import { groupKind } from '../../object/identity.ts';
import { perGates } from '../../schema/feature-gates.ts';
import type { Resource } from '../../schema/resource.ts';
import { APPS_RULES } from './apps.ts';
import { BATCH_RULES } from './batch.ts';
import { clusterRules } from './cluster.ts';
import { coreRules } from './core.ts';
import { type KindRules, ALL_BUT_STATUS } from './rules.ts';

type Resolved = KindRules & Required<Pick<KindRules, 'statusResets' | 'statusKeeps' | 'countsGenerations'>>;

const builtInRules = perGates(
  (gates) => new Map(Object.entries({ ...coreRules(gates), ...APPS_RULES, ...BATCH_RULES, ...clusterRules(gates) })),
);
const byResource = new WeakMap<Resource, Resolved>();

/** A kind's rules, with the usual ones where it has none of its own. */
export function rulesFor(resource: Resource): Resolved {
  let rules = byResource.get(resource);
  if (!rules) {
    const own =
      resource.origin === 'built-in'
        ? (builtInRules(resource.gates).get(groupKind(resource)) ?? {})
        : customRules(resource);
    const { statusResets = [['spec']], statusKeeps = statusResets, countsGenerations = false }: KindRules = own;
    byResource.set(resource, (rules = { ...own, statusResets, statusKeeps, countsGenerations }));
  }
  return rules;
}

function customRules({ gates }: Resource): KindRules {
  return { countsGenerations: true, ...(gates.CRDStatusMetadataOwnership && { statusResets: ALL_BUT_STATUS }) };
}
