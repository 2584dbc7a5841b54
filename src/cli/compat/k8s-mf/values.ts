import { fieldsOf } from '../../../model/fields/entries.ts';
import { NONE, union } from '../../../model/fields/field-set.ts';
import { manifestOf } from '../../../workflows/ownership/subject/places.ts';
import { unownedIn } from './categories.ts';
import { CATEGORY_NAMES, classify } from './classify.ts';
import { type ReadingFlags, readObject } from './input.ts';
import { fail, printObject } from './output.ts';

interface Flags extends ReadingFlags {
  readonly manager?: string;
  readonly category: string;
  readonly includeDefaults?: boolean;
}

export async function values(flags: Flags, words: readonly string[]): Promise<void> {
  const { manager, category, includeDefaults } = flags;
  const all = category === '' || category === 'All';
  if (!manager && !all && !CATEGORY_NAMES.some((name) => name === category)) fail(`unknown category "${category}"`);
  const { object, type, entries } = await readObject(flags, words);
  const chosen = entries.filter((one) =>
    manager ? one.manager === manager : all || classify(one).category === category,
  );
  const fields = union(fieldsOf(chosen), includeDefaults ? unownedIn(object, type, entries) : NONE);
  printObject(manifestOf(object, fields, type), flags.output);
}
