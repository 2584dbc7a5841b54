import { readRequired, refuseUnrendered } from '../../io/files/read.ts';
import { readRules } from '../../io/rule-files.ts';
import { parsePattern } from '../../model/fields/pattern.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import type { Filter } from '../../workflows/plan/filter.ts';
import type { FilterFlags } from '../filter-flags.ts';
import { warn } from '../terminal.ts';

/** Manifests as they will be applied: no source is empty, and no folder still has to be rendered. */
export function readRendered(sources: readonly string[]): Promise<Manifest[]> {
  refuseUnrendered(sources);
  return readRequired(sources);
}

/** For a command that prints manifests, and so has no report for the caveats of its input. */
export function warnOfInput(manifests: readonly Manifest[]): void {
  for (const { message } of inputCaveats(manifests)) warn(message);
}

/** What `--rules` and `--ignore` hide in a plan. */
export async function readFilter({ rules = [], ignore = [] }: FilterFlags): Promise<Filter> {
  return { rules: await readRules(rules), ignore: ignore.map(parsePattern) };
}
