// The labels that a new version of a chart changes on every object.
import { groupBy } from '../../model/object/group-by.ts';
import { type Identity, label } from '../../model/object/identity.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import { count, firstOf } from '../../model/text/words.ts';
import type { Change } from '../../workflows/diff/changes/changes.ts';
import { isPackaging } from '../../workflows/diff/changes/filter.ts';
import type { PlannedChange } from '../../workflows/plan/result.ts';
import { changeLines } from './changes.ts';
import type { Digest, Group } from './digest.ts';
import { type Line, line } from './lines.ts';
import { filled } from './places.ts';

interface Changed extends Identity {
  readonly changes: readonly PlannedChange[];
}

export interface SharedLabels {
  /** The changes that `lines` stand for. */
  readonly changes: ReadonlySet<Change>;
  readonly lines: readonly Line[];
}

const MIN_OBJECTS = 3;
export const ONLY_SHARED = 'only the shared labels';

export function sharedLabels(objects: readonly Changed[]): SharedLabels {
  const isCandidate = ({ path, immutable, origin = 'manifest' }: PlannedChange): boolean =>
    isPackaging(path) && !immutable && origin === 'manifest';
  const uses = objects.flatMap((object) => object.changes.filter(isCandidate).map((change) => ({ object, change })));
  const editOf = ({ path, before, after }: Change): string =>
    canonicalJson([path.slice(-2), before ?? null, after ?? null]);
  const shared = [...groupBy(uses, ({ change }) => editOf(change)).values()]
    .map((same) => ({
      changes: same.map(({ change }) => change),
      names: [...new Set(same.map(({ object }) => object))].map(label),
    }))
    .filter(({ names }) => names.length >= MIN_OBJECTS);
  const lines = shared.flatMap(({ changes, names }) => {
    const first = changes[0] as Change;
    const [map, key] = first.path.slice(-2) as string[];
    const field = `${map === 'labels' ? 'label' : 'annotation'} ${key} of ${count(names.length, 'object')}`;
    const more = (): Line[] => names.map((name) => line(`    ${name}`, 'faint'));
    return changeLines({ ...first, field }).map(({ text, tone }, index) =>
      index ? line(text, tone) : { text: `${text} (${firstOf(names, 1)})`, tone, more },
    );
  });
  return {
    changes: new Set(shared.flatMap(({ changes }) => changes)),
    lines: lines.length ? [line('Shared labels, shown once:', 'heading'), ...lines] : [],
  };
}

/** Says that shared labels change in an object's pod template, since that is a reason for a restart. */
export function templateLabelLines(changes: readonly Change[], shared: SharedLabels): Line[] {
  const inTemplate = changes.some((change) => shared.changes.has(change) && change.path[0] !== 'metadata');
  return inTemplate ? [line('~ the shared labels change in its template too', 'changed')] : [];
}

/** The group of the objects in which nothing else changes. */
export const RELABELLED: Group = { title: 'Only the shared labels change', level: 'notice' };

/** Names the objects of that group. */
export function onlySharedLines({ items }: Digest): Line[] {
  const names = items.filter(({ group }) => group === RELABELLED).map(({ subject }) => subject);
  return names.length ? filled('Nothing else changes in', names).map((text) => line(text, 'faint')) : [];
}
