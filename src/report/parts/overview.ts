// What a reviewer must not miss, by name.
import { type Digest, type Group, type Item, membersOf, namesOf } from './digest.ts';
import { type Line, type Paint, type Tone, joinBlocks, line } from './lines.ts';
import { filled } from './places.ts';

const TONES: Readonly<Record<Group['level'], Tone | undefined>> = {
  error: 'refused',
  warning: 'warning',
  notice: undefined,
  none: 'faint',
};
/** How many names of a group the overview gives in text. */
const MAX_NAMED = 30;

/** The groups of the overview, each with all of its members. */
export function overviewOf(digest: Digest): (readonly [Group, readonly Item[]])[] {
  return membersOf(digest).filter(
    ([{ level, inOverview }]) => inOverview ?? (level === 'error' || level === 'warning'),
  );
}

/** The end of a text report: the verdict, and then the names. */
export function overviewLines(digest: Digest): Line[] {
  const named = overviewOf(digest).flatMap(([{ title, level }, items]) => {
    const names = namesOf(items);
    const rest = names.length - MAX_NAMED;
    const texts = filled(
      `${title} (${names.length}):`,
      rest > 0 ? [...names.slice(0, MAX_NAMED), `and ${rest} more`] : names,
    );
    return texts.map((text) => line(`  ${text}`, TONES[level]));
  });
  return [line(digest.summary, 'heading'), ...named];
}

/** A report without the details of its items. */
export function summarized(digest: Digest): Digest {
  return { ...digest, items: digest.items.map((item) => ({ ...item, lines: [], contents: undefined })) };
}

/** One line an item, the gravest first. */
export function renderSummaryText(digest: Digest, paint: Paint): string {
  const rank = ({ group }: Item): number => digest.groups.findIndex(({ title }) => title === group.title);
  const lines = digest.items
    .filter(({ group }) => group.level !== 'none')
    .toSorted((left, right) => rank(left) - rank(right))
    .flatMap((item) => namesOf([item]).map((name) => line(`${name}: ${item.verdict}`, TONES[item.group.level])));
  return joinBlocks([digest.overview ?? [], lines, [...digest.notes, ...overviewLines(digest)]], paint);
}
