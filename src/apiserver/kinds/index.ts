import { groupKind } from '../../manifest/identity.ts';
import type { Resource } from '../../schema/resource.ts';
import { APPS_RULES } from './apps.ts';
import { BATCH_RULES } from './batch.ts';
import { clusterRules } from './cluster.ts';
import { coreRules } from './core.ts';
import type { KindRules } from './rules.ts';

const byVersion = new Map<number, ReadonlyMap<string, KindRules>>();

const byResource = new WeakMap<Resource, KindRules>();

export function rulesFor(resource: Resource): KindRules {
  let rules = byResource.get(resource);
  if (!rules) byResource.set(resource, (rules = findRules(resource)));
  return rules;
}

function findRules(resource: Resource): KindRules {
  const { origin, minor } = resource;
  let rules = byVersion.get(minor);
  if (!rules) {
    rules = new Map(Object.entries({ ...coreRules(minor), ...APPS_RULES, ...BATCH_RULES, ...clusterRules(minor) }));
    byVersion.set(minor, rules);
  }
  return (origin === 'built-in' && rules.get(groupKind(resource))) || {};
}
