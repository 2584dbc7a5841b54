import type { Path } from '../../../model/fields/path.ts';
import { type Pattern, covers } from '../../../model/fields/pattern.ts';
import { type Json, isEmpty, isList, mapValues } from '../../../model/object/value.ts';
import type { Change } from './changes.ts';

/** Which changes a report leaves out. */
export interface ChangeFilter {
  readonly ignore?: readonly Pattern[];
  readonly preset?: 'packaging';
}

export interface Filtered {
  readonly changes: readonly Change[];
  /** How many changes were left out, counting each field taken out of a value that was added or removed whole. */
  readonly hidden: number;
}

/** Returns whether a path is hidden, and counts it if so. */
type Hides = (path: Path) => boolean;

/** The changes that a filter leaves. `before` and `after` are the two objects that the changes' paths lead into. */
export function filterChanges(
  changes: readonly Change[],
  { ignore = [], preset }: ChangeFilter,
  before: Json | undefined,
  after: Json | undefined,
): Filtered {
  if (!ignore.length && !preset) return { changes, hidden: 0 };
  let hidden = 0;
  const left = changes.flatMap((change) => {
    const roots = rootsOf(change, before, after);
    const hides: Hides = (path) => {
      const found = (!!preset && isPackaging(path)) || ignore.some((pattern) => covers(pattern, path, roots));
      if (found) hidden++;
      return found;
    };
    return remainder(change, [], hides) ?? [];
  });
  return { changes: left, hidden };
}

/** The side that a change's list indexes refer to. In the other side, the same index may be another item. */
function rootsOf({ type, path }: Change, before: Json | undefined, after: Json | undefined): (Json | undefined)[] {
  if (type !== 'removed') return [after];
  if (!path.slice(0, -1).some((step) => typeof step === 'number')) return [before];
  return typeof path.at(-1) === 'number' ? [] : [after];
}

function remainder(change: Change, outer: Path, hides: Hides): Change | undefined {
  const { type, flag, inside } = change;
  const path = [...outer, ...change.path];
  if (hides(path) || (flag !== undefined && hides([...path.slice(0, -1), flag]))) return undefined;
  if (type === 'added' || type === 'removed') {
    const side = type === 'added' ? 'after' : 'before';
    const value = trimmed(change[side] ?? null, path, hides);
    return value === undefined ? undefined : { ...change, [side]: value };
  }
  if (!inside?.changes.length) return change;
  const changes = inside.changes.flatMap((inner) => remainder(inner, path, hides) ?? []);
  return changes.length ? { ...change, inside: { ...inside, changes } } : undefined;
}

/** A value without its hidden parts. Undefined if nothing is left, unless the value is a list item. */
function trimmed(value: Json, path: Path, hides: Hides): Json | undefined {
  if (typeof value !== 'object' || value === null || isEmpty(value)) return value;
  const part = (child: Json, step: string | number): Json | undefined =>
    hides([...path, step]) ? undefined : trimmed(child, [...path, step], hides);
  const rest = isList(value) ? value.map(part).filter((item) => item !== undefined) : mapValues(value, part);
  // An emptied list item stays, since its presence matters: a NetworkPolicy rule without its one peer allows everyone.
  return isEmpty(rest) && typeof path.at(-1) === 'string' ? undefined : rest;
}

// `release`, `version` and `app.kubernetes.io/instance` are missing on purpose: monitors and meshes select by them.
const LABELS: ReadonlySet<unknown> = new Set([
  'app.kubernetes.io/managed-by',
  'app.kubernetes.io/version',
  'argocd.argoproj.io/instance',
  'chart',
  'helm.sh/chart',
  'helm.toolkit.fluxcd.io/name',
  'helm.toolkit.fluxcd.io/namespace',
  'heritage',
  'kustomize.toolkit.fluxcd.io/name',
  'kustomize.toolkit.fluxcd.io/namespace',
  'tanka.dev/environment',
]);

const ANNOTATIONS: ReadonlySet<unknown> = new Set([
  ...LABELS,
  'alpha.config.kubernetes.io/transformations',
  'argocd.argoproj.io/tracking-id',
  'config.kubernetes.io/origin',
  'meta.helm.sh/release-name',
  'meta.helm.sh/release-namespace',
]);

/** Whether a path leads to a label or annotation that only says which chart, version or tool made the object. */
export function isPackaging(path: Path): boolean {
  const [metadata, map, key] = [path.at(-3), path.at(-2), path.at(-1)];
  const listed = map === 'labels' ? LABELS.has(key) : map === 'annotations' && ANNOTATIONS.has(key);
  // A StatefulSet's claim templates are immutable, so a chart label there is what makes an upgrade fail.
  return listed && metadata === 'metadata' && !path.includes('volumeClaimTemplates');
}
