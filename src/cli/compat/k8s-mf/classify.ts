// How k8s-mf classes managers.
import { COMMON_MANAGERS, findRule } from '../../../appliers/managers/table.ts';
import type { Entry } from '../../../model/fields/entries.ts';

export const CATEGORY_NAMES = ['Applier', 'AdmissionController', 'AsyncController', 'Unknown'] as const;

interface Classification {
  readonly display: string;
  readonly category: (typeof CATEGORY_NAMES)[number];
  readonly heuristic?: true;
}

export function classifyName(manager: string): Classification {
  const rule = findRule(COMMON_MANAGERS, manager);
  if (!rule) return { display: manager, category: 'Unknown' };
  const isController = rule.category === 'controller' || rule.category === 'autoscaler';
  return { display: rule.product ?? manager, category: isController ? 'AsyncController' : 'Applier' };
}

export function classify({ manager, operation, subresource }: Entry): Classification {
  const named = classifyName(manager);
  if (named.category !== 'Unknown' || (operation === 'Update' && subresource !== 'status')) return named;
  return { ...named, category: operation === 'Apply' ? 'Applier' : 'AsyncController', heuristic: true };
}
