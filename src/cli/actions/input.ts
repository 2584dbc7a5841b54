import { readRules } from '../../io/rule-files.ts';
import { readSources } from '../../io/sources.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { parsePattern } from '../../model/fields/pattern.ts';
import type { Manifest } from '../../model/object/identity.ts';
import type { Filter } from '../../workflows/plan/filter.ts';
import type { FilterFlags } from '../filter-flags.ts';

/** The objects that `-f` names. Having none is an error, since a gate must not pass on a wrong path. */
export async function readManifests(sources: readonly string[]): Promise<Manifest[]> {
  const manifests = await readSources(sources);
  if (manifests.length) return manifests;
  throw noObjects(sources);
}

export function noObjects(sources: readonly string[]): FieldwiseError {
  return new FieldwiseError(
    'NO_OBJECTS',
    `there are no objects in ${sources.map((one) => (one === '-' ? 'standard input' : one)).join(' or ')}`,
    {
      hint: 'Check the path, or the command that was to print them. In a folder, only .yaml, .yml and .json files are read.',
    },
  );
}

/** What `--rules` and `--ignore` hide in a plan. */
export async function readFilter({ rules = [], ignore = [] }: FilterFlags): Promise<Filter> {
  return { rules: await readRules(rules), ignore: ignore.map(parsePattern) };
}
