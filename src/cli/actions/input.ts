import { readRules } from '../../io/rule-files.ts';
import { readRequired, refuseUnrendered } from '../../io/sources.ts';
import { parsePattern } from '../../model/fields/pattern.ts';
import type { Manifest } from '../../model/object/identity.ts';
import type { Filter } from '../../workflows/plan/filter.ts';
import type { FilterFlags } from '../filter-flags.ts';

export { noObjects, readRequired as readManifests } from '../../io/sources.ts';

/** Manifests as they will be applied: no source is empty, and no folder still has to be rendered. */
export function readRendered(sources: readonly string[]): Promise<Manifest[]> {
  refuseUnrendered(sources);
  return readRequired(sources);
}

/** What `--rules` and `--ignore` hide in a plan. */
export async function readFilter({ rules = [], ignore = [] }: FilterFlags): Promise<Filter> {
  return { rules: await readRules(rules), ignore: ignore.map(parsePattern) };
}
