import { type Entry, entriesOf } from '../../model/fields/entries.ts';
import { has, isNone, subset } from '../../model/fields/field-set.ts';
import { LAST_APPLIED_KEYS } from '../../model/fields/last-applied.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { type Category, type ManagerTable, findRule } from './table.ts';

/** The manager under which Flux writes a Helm release. */
export const HELM_CONTROLLER = 'helm-controller';

/** What kind of manager an entry belongs to. */
export interface Role {
  readonly category: Category;
  readonly product?: string;
  /** The table of managers lacks the name, so the category was guessed from the entry. */
  readonly guessed: boolean;
  /** How it sends its manifests. Absent when it sends none, or did so only once, like `kubectl create`. */
  readonly method?: 'server-side' | 'client-side';
}

/** A managedFields entry with the role of its manager. */
export interface Holder extends Entry, Role {}

/** The manager that owns the last-applied annotation, so that kubectl's server-side apply does not prune it. */
export const LAST_APPLIED_MANAGER = 'kubectl-last-applied';
const ONE_OFF = ['kubectl-create', 'kubectl-replace'];

/** An object's entries with their roles; none if its managedFields are malformed. */
export function holdersOf(object: JsonMap, table: ManagerTable): Holder[] {
  return (entriesOf(object) ?? []).map((entry) => withRole(entry, table));
}

export function withRole(entry: Entry, table: ManagerTable): Holder {
  const { manager, operation, subresource, fields } = entry;
  const rule = findRule(table, manager);
  const as = (category: Category, method?: Role['method']): Holder => ({
    ...entry,
    category,
    product: rule?.product,
    guessed: !rule,
    method,
  });
  const byHand = manager === 'kubectl' || rule?.category === 'manual';
  if (subresource) return as(byHand ? 'manual' : subresource === 'scale' ? 'autoscaler' : 'controller');
  const category = rule?.category;
  if (operation === 'Apply') {
    // The rule `kubectl*` is for hand edits, but an `Apply` entry under such a name is never one.
    if (category && category !== 'applier' && rule.name !== 'kubectl*') return as(category);
    return as('applier', manager === LAST_APPLIED_MANAGER ? undefined : 'server-side');
  }
  if (has(fields, LAST_APPLIED_KEYS) && (!rule || category === 'applier')) return as('applier', 'client-side');
  if (byHand) return as('manual');
  if (category !== 'applier' || ONE_OFF.includes(manager)) return as(category ?? 'unknown');
  // Flux and Argo CD also update their own custom resources as controllers, under the same manager names.
  return manager === 'helm' || hasContent(entry) ? as(category, 'client-side') : as('controller');
}

/** Whether an entry owns more than a controller usually does, which is annotations, finalizers and the status. */
export function hasContent({ fields }: Entry): boolean {
  const isContent = (key: string): boolean => !['f:metadata', 'f:status', 'f:operation'].includes(key);
  return [...fields.children.keys()].some(isContent) || !isNone(subset(fields, ['f:metadata', 'f:labels']));
}

/** Whether the manager is a controller or an autoscaler, which would write its fields again. */
export function isAutomatic({ category }: Role): boolean {
  return category === 'controller' || category === 'autoscaler';
}

/** Whether an entry is Helm's, run by itself or inside Flux. */
export function isHelm({ manager, product }: Holder): boolean {
  return product === 'Helm' || manager === HELM_CONTROLLER;
}
