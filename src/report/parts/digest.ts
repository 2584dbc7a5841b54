import type { FileLine } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import type { Line } from './lines.ts';

/** A heading under which items stand. */
export interface Group {
  readonly title: string;
  /** How much it matters to a reviewer. `none` is listed only where there is room for everything. */
  readonly level: 'error' | 'warning' | 'notice' | 'none';
  /** Whether the overview names its items. By default it does for errors and warnings. */
  readonly inOverview?: boolean;
}

/** One object, or one finding. */
export interface Item {
  readonly group: Group;
  /** The other groups that it belongs to. Those count and name it, and its details stand only under `group`. */
  readonly also?: readonly Group[];
  /** The object's kind, a space, and its name. It is a user's text. */
  readonly subject: string;
  /** The names of other objects with the same outcome, which it stands for. */
  readonly alike?: readonly string[];
  readonly verdict: string;
  readonly source?: FileLine;
  readonly lines: readonly Line[];
  /** A new object as YAML, for the reader to unfold. */
  readonly contents?: () => string;
}

/** A report in the one shape from which Markdown, annotations and HTML are made. It comes only from a redacted result. */
export interface Digest {
  readonly title: string;
  readonly summary: string;
  /** Lines that stand before the groups, such as one for each app. */
  readonly overview?: readonly Line[];
  /** The two things that are compared. */
  readonly inputs?: { readonly left: string; readonly right: string };
  /** Whether a filter by manager picks lines, and not only items. */
  readonly hasOwnedLines?: boolean;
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

/** The same, and an item stands in every group that it belongs to. */
export function membersOf({ groups, items }: Digest): (readonly [Group, readonly Item[]])[] {
  const membersIn = ({ title }: Group): Item[] =>
    items.filter((item) => groupsOf(item).some((group) => group.title === title));
  return groups.map((group) => [group, membersIn(group)] as const).filter(([, some]) => some.length);
}

/** The names of all the objects that these items stand for. */
export function namesOf(items: readonly Item[]): string[] {
  return items.flatMap(({ subject, alike = [] }) => [subject, ...alike]);
}

export function groupsOf({ group, also = [] }: Item): Group[] {
  return [group, ...also];
}

export function kindOf({ subject }: Item): string {
  return /^\(.*?\)|^\S*/.exec(subject)?.[0] ?? '';
}
