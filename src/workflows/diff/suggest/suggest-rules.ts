import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type DiffInput, compareSets } from '../compare-sets.ts';
import { staleInDiff } from '../stale.ts';
import { type DraftRule, formatRules, toRule } from './draft.ts';
import { draftRules } from './rules.ts';

/** Rules can cause new differences, as when they patch a CRD's default. One more round is nearly always enough. */
const MAX_ROUNDS = 8;

/** A rule file that hides every difference when it is given after the diff's own rules. It contains no secret. */
export function suggestRules(input: DiffInput): string {
  let drafts: readonly DraftRule[] = [];
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    const own = drafts.map(toRule);
    const rules = [...(input.rules ?? []), ...own];
    const comparison = compareSets({ ...input, rules });
    const more = draftRules(comparison);
    if (!more.length) {
      const stale = new Set(staleInDiff(rules, comparison).map(({ rule }) => rule));
      const useful = own.map((rule) => !stale.has(rule));
      return formatRules(drafts.filter((_, index) => useful[index]));
    }
    drafts = [...drafts, ...more];
  }
  throw new FieldwiseError('NO_RULES_FOUND', 'no rules were found that close this diff', {
    hint: 'See what differs without --suggest-rules, and write a rule by hand for objects that share a name.',
  });
}
