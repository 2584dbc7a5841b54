import { withoutBookkeeping } from '../../../model/apiserver/normalize.ts';
import type { Path } from '../../../model/fields/path.ts';
import { label } from '../../../model/object/identity.ts';
import { isMap, withAt } from '../../../model/object/value.ts';
import { applyRules } from '../../rules/apply.ts';
import type { Change } from '../changes/changes.ts';
import { filterChanges, isPackaging } from '../changes/filter.ts';
import { type DiffContext, comparePair } from '../compare-pair.ts';
import type { Subject } from '../pairs/pair.ts';
import { type DraftRule, toRule } from './draft.ts';
import { type Edit, editsBetween, isSelecting } from './edits.ts';
import type { Unpinned } from './unpinned.ts';

/** If more edits than this may be needless, all are kept instead of being tried one by one. */
const MAX_TRIALS = 40;

interface Differing {
  readonly left: Subject;
  readonly right: Subject;
  readonly changes: readonly Change[];
}

/** The patch rules that hide one pair's changes, once both objects have the same name. The caller adds the name tests. */
export function patchesFor({ left, right, changes }: Differing, unpinned: Unpinned, context: DiffContext): DraftRule[] {
  const object = left.key === right.key ? left.object : withAt(left.object, ['metadata', 'name'], right.identity.name);
  const named = { ...left, key: right.key, object };
  const real = filterChanges(changes, { preset: 'packaging' }, left.object, right.object).changes.filter(
    ({ follows }) => !follows,
  );
  const touches = (edit: Edit, some: readonly Change[]): boolean => some.some(({ path }) => overlap(edit.path, path));
  const toDraft = (edit: Edit): DraftRule => ({
    name: `${label(right.identity)}: ${edit.name}`,
    todo: touches(edit, real) || !touches(edit, changes),
    match: edit.match,
    steps: edit.steps,
  });
  const closes = (some: readonly Edit[]): boolean => {
    const rules = some.map((edit) => toRule(toDraft(edit)));
    const patched = (side: Subject): Subject => ({ ...side, object: applyRules(rules, side).output?.object ?? {} });
    return !comparePair({ left: patched(named), right: patched(right) }, context).difference;
  };

  // Together these edits hide every change, but many only respell a value or set a default. Those are dropped below.
  const edits = editsBetween(withoutBookkeeping(object), withoutBookkeeping(right.object), unpinned).filter(
    ({ path }) => !unpinned.packaging || !isPackaging(path) || isSelecting(path, right.object),
  );
  // An edit to a packaging label is needed if a selector uses the label, although the preset hides the change.
  const isPlain = (edit: Edit): boolean => touches(edit, changes) || (unpinned.packaging && isPackaging(edit.path));
  const plain = edits.filter(isPlain);
  if (plain.length === edits.length || closes(plain)) return plain.map(toDraft);
  const maybeNeedless = edits.filter((edit) => !isPlain(edit));
  const needed = (maybeNeedless.length > MAX_TRIALS ? [] : maybeNeedless).reduce((kept, edit) => {
    const fewer = kept.filter((one) => one !== edit);
    return closes(fewer) ? fewer : kept;
  }, edits);
  return needed.map(toDraft);
}

/** Whether one path may lead into the other. The first is in a manifest, the second in the stored object. */
function overlap(written: Path, stored: Path): boolean {
  return written.every((step, depth) => {
    const other = stored[depth];
    if (other === undefined || (depth === 0 && step === 'stringData' && other === 'data')) return true;
    if (typeof step === 'string' || typeof other === 'string') return step === other;
    return !isMap(step) || !isMap(other) || other['name'] === undefined || step['name'] === other['name'];
  });
}
