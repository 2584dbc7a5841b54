import { groupKind } from '../../object/identity.ts';
import type { Resource } from '../../schema/resource.ts';
import { APPS_RULES } from './apps.ts';
import { BATCH_RULES } from './batch.ts';
import { clusterRules } from './cluster.ts';
import { coreRules } from './core.ts';
import type { KindRules } from './rules.ts';

type Resolved = KindRules & Required<Pick<KindRules, 'statusResets' | 'statusKeeps' | 'countsGenerations'>>;

const byVersion = new Map<number, ReadonlyMap<string, KindRules>>();
const byResource = new WeakMap<Resource, Resolved>();

/** A kind's rules, with the usual ones where it has none of its own. */
export function rulesFor(resource: Resource): Resolved {
  let rules = byResource.get(resource);
  if (!rules) {
    const own = resource.origin === 'built-in' ? builtInRules(resource) : { countsGenerations: true };
    const { statusResets = [['spec']], statusKeeps = statusResets, countsGenerations = false }: KindRules = own;
    byResource.set(resource, (rules = { ...own, statusResets, statusKeeps, countsGenerations }));
  }
  return rules;
}

function builtInRules(resource: Resource): KindRules {
  const { minor } = resource;
  let rules = byVersion.get(minor);
  if (!rules) {
    rules = new Map(Object.entries({ ...coreRules(minor), ...APPS_RULES, ...BATCH_RULES, ...clusterRules(minor) }));
    byVersion.set(minor, rules);
  }
  return rules.get(groupKind(resource)) ?? {};
}
