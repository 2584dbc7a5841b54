import { groupKind } from '../../manifest/identity.ts';
import type { Resource } from '../../schema/resource.ts';
import { APPS_RULES } from './apps.ts';
import { BATCH_RULES } from './batch.ts';
import { CLUSTER_RULES } from './cluster.ts';
import { CORE_RULES } from './core.ts';
import type { KindRules } from './rules.ts';

const RULES: ReadonlyMap<string, KindRules> = new Map(
  Object.entries({ ...CORE_RULES, ...APPS_RULES, ...BATCH_RULES, ...CLUSTER_RULES }),
);

export function rulesFor(resource: Resource): KindRules {
  return (resource.origin === 'built-in' && RULES.get(groupKind(resource))) || {};
}
