import { distinct } from '../../model/errors/errors.ts';
import { type StaleRule, redactStale } from '../redact/rules.ts';
import { countHidden } from '../rules/apply.ts';
import { type DiffInput, compareSets } from './compare-sets.ts';
import type { DiffHidden, Differences, ObjectDiff } from './result.ts';
import { staleInDiff } from './stale.ts';

export type { DiffInput };

/** The JSON report, once the secrets in its objects are masked. */
export interface Diff extends Differences {
  readonly kind: 'diff';
  readonly staleRules: readonly StaleRule[];
}

/** How two sets of manifests differ in what an API server would store. */
export function diff(input: DiffInput): Diff {
  const comparison = compareSets(input);
  const { compared, context, outcomes, hooks, caveats } = comparison;
  const objects = compared.flatMap(({ difference }) => difference ?? []);
  const count = (status: ObjectDiff['status']): number => objects.filter((one) => one.status === status).length;
  return {
    kind: 'diff',
    formatVersion: 1,
    kubeVersion: input.bundle.kubeVersion,
    comparedAs: context.comparedAs,
    summary: {
      changed: count('changed'),
      renamed: count('renamed'),
      added: count('added'),
      removed: count('removed'),
      unchanged: compared.length - objects.length,
    },
    hidden: {
      by: hidingOptions(input),
      ...countHidden(outcomes),
      changes: compared.reduce((sum, { hidden }) => sum + hidden, 0),
      hooks,
    },
    staleRules: redactStale(staleInDiff(input.rules ?? [], comparison), input.showSecrets ?? false),
    caveats: distinct([...caveats, ...compared.flatMap((one) => one.caveats)]),
    objects,
  };
}

function hidingOptions({ rules, ignore, preset, skipHooks }: DiffInput): DiffHidden['by'] {
  const used = { rules: rules?.length, ignore: ignore?.length, preset, 'skip-hooks': skipHooks };
  return (['rules', 'ignore', 'preset', 'skip-hooks'] as const).filter((means) => used[means]);
}
