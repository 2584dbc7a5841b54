import { formatPath } from '../../model/fields/path.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { isMap, stringAt } from '../../model/object/value.ts';
import { type Change, changesBetween } from '../../workflows/diff/changes.ts';
import { lookInside } from '../../workflows/diff/embedded.ts';
import { programOf } from '../../workflows/diff/likeness.ts';
import { changeLines } from './changes.ts';
import type { Line } from './lines.ts';

/** Changes as lines. A container that gives way to one with the same image is shown as what differs between the two. */
export function withRenamedItems(changes: readonly Change[]): Line[] {
  const imageOf = ({ before, after }: Change): string => stringAt(before ?? after, 'image');
  const containers = changes.filter((change) => isMap(change.path.at(-1)) && imageOf(change));
  if (containers.length < 2) return changes.flatMap(changeLines);
  const groups = groupBy(
    containers,
    (change) => `${formatPath(change.path.slice(0, -1))} ${programOf(imageOf(change))}`,
  );
  const shownAs = new Map<Change, readonly Change[]>();
  for (const [removed, added, third] of groups.values()) {
    if (removed?.type !== 'removed' || added?.type !== 'added' || third) continue;
    shownAs.set(removed, []).set(added, lookInside(changesBetween(removed.before, added.after, undefined, added.path)));
  }
  return changes.flatMap((change) => shownAs.get(change) ?? change).flatMap(changeLines);
}
