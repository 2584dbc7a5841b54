import type { FileLine } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import type { Line } from './lines.ts';

/** A heading under which items stand. */
export interface Group {
  readonly title: string;
  /** How much it matters to a reviewer. `none` is listed only where there is room for everything. */
  readonly level: 'error' | 'warning' | 'notice' | 'none';
}

/** One object, or one finding. */
export interface Item {
  readonly group: Group;
  /** The object's name. It is a user's text. */
  readonly subject: string;
  readonly verdict: string;
  readonly source?: FileLine;
  readonly lines: readonly Line[];
}

/** A report in the one shape from which Markdown, annotations and HTML are made. It comes only from a redacted result. */
export interface Digest {
  readonly title: string;
  readonly summary: string;
  /** Lines that stand before the groups, such as one for each app. */
  readonly overview?: readonly Line[];
  /** The groups, the most important first. */
  readonly groups: readonly Group[];
  readonly items: readonly Item[];
  /** What concerns the report as a whole. */
  readonly notes: readonly Line[];
}

/** The groups that have items, in order, with those items. */
export function byGroup({ groups, items }: Digest): (readonly [Group, readonly Item[]])[] {
  const found = groupBy(items, ({ group }) => group.title);
  return groups.map((group) => [group, found.get(group.title) ?? []] as const).filter(([, some]) => some.length);
}
