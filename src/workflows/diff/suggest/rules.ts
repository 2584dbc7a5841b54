import { FieldwiseError } from '../../../model/errors/errors.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { identityOf, label } from '../../../model/object/identity.ts';
import { canonicalJson } from '../../../model/object/json-text.ts';
import { type JsonMap, at, equal, isMap, stringAt, withAt } from '../../../model/object/value.ts';
import type { ChangeFilter } from '../changes/filter.ts';
import type { Compared } from '../compare-pair.ts';
import { type Comparison, type DiffInput, compareSets } from '../compare-sets.ts';
import { staleInDiff } from '../diff.ts';
import type { Subject } from '../pairs/pair.ts';
import { type DraftOperation, type DraftRule, formatRules, toRule } from './draft.ts';
import { patchesFor } from './patches.ts';
import { splitByPinning, unpinnedIn } from './unpinned.ts';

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
  throw new FieldwiseError('NO_RULES_FOUND', 'no rules were found that hide every difference', {
    hint: 'See what differs without --suggest-rules, and write a rule by hand for objects that share a name.',
  });
}

/** The values that identify some objects, by JSON pointer. Null means that the field must be absent. */
type Target = JsonMap;
/** Finds the objects on both sides that have an object's kind and name, and those that also have its namespace. */
type Namesakes = Readonly<Record<'anywhere' | 'inNamespace', (object: JsonMap) => readonly JsonMap[]>>;

/** Rules for each difference of a comparison, to run after the rules that it already had. */
function draftRules({ compared, outcomes, context }: Comparison): DraftRule[] {
  const asRead = indexByName(outcomes.map(({ input }) => input.object));
  const asPatched = indexByName(outcomes.flatMap(({ output }) => (output ? [output.object] : [])));

  function rulesFor({ pair: { left, right }, difference }: Compared): DraftRule[] {
    if (!difference) return [];
    if (!left || !right)
      return [ignoreRule(right ?? left, `is only on the ${left ? 'left' : 'right'}`, asRead, context)];
    const renamed = left.key !== right.key;
    const { name } = right.identity;
    const moved = renamed ? withAt(left.asPatched, ['metadata', 'name'], name) : left.asPatched;
    const pair = [left.asPatched, right.asPatched];
    const isNamespaced = right.identity.namespace !== '';
    const first = renamed ? targetsOf([left.asPatched], pair, asPatched, isNamespaced) : [];
    const targets = targetsOf([moved, right.asPatched], pair, asPatched, isNamespaced);
    // If no name or namespace tells the pair from other objects, each side is ignored by its exact content.
    if (!first || !targets)
      return [left, right].map((one) => ignoreRule(one, 'differs, and its name is not unique', asRead, context));

    const unpinned = unpinnedIn({ ...difference, versions: [left.object, right.object] }, context);
    const patches = patchesFor({ left, right, changes: difference.changes }, unpinned, context);
    const steps = [{ op: 'replace', path: '/metadata/name', value: name } as const];
    return [
      ...first.map((target) => ({
        name: `${label(left.identity)} is named ${name}`,
        todo: false,
        match: testsOf(target),
        steps,
      })),
      ...patches.flatMap((patch) =>
        targets.map((target) => ({ ...patch, match: [...testsOf(target), ...patch.match] })),
      ),
    ];
  }
  return compared.flatMap(rulesFor);
}

function ignoreRule(
  { asRead: object, identity, sensitive }: Subject,
  why: string,
  { anywhere, inNamespace }: Namesakes,
  filter: ChangeFilter,
): DraftRule {
  const namespace = identity.namespace || at(object, 'metadata', 'namespace') || anywhere(object).length > 1;
  const target = namespace ? placed(object) : named(object);
  const alone = !!identityOf(object).name && inNamespace(object).length === 1;
  const unpinned = unpinnedIn({ kind: identity.kind, sensitive }, filter);
  const match = alone || sensitive ? [] : splitByPinning(object, [], '', unpinned, false).match;
  return { name: `${label(identity)} ${why}`, todo: true, match: [...testsOf(target), ...match], steps: [] };
}

/** Targets that match these objects and none outside their pair, even one that is added later. Undefined if there are none. */
function targetsOf(
  objects: readonly JsonMap[],
  pair: readonly JsonMap[],
  { anywhere, inNamespace }: Namesakes,
  isNamespaced: boolean,
): Target[] | undefined {
  const [first] = objects as [JsonMap];
  const isOther = (object: JsonMap): boolean => !pair.includes(object);
  // A document without a kind has no identity for a rule to match.
  if (!identityOf(first).kind || !objects.every((object) => equal(named(object), named(first)))) return undefined;
  if (!isNamespaced && !anywhere(first).some(isOther)) return [named(first)];
  if (objects.some((object) => inNamespace(object).some(isOther))) return undefined;
  const targets = objects.map(placed);
  return equal(targets[0], targets[1]) ? targets.slice(1) : targets;
}

function testsOf(target: Target): DraftOperation[] {
  return Object.entries(target).map(([path, value]) => ({ op: 'test', path, value }));
}

function indexByName(objects: readonly JsonMap[]): Namesakes {
  const keyOf = (object: JsonMap): string => {
    const { kind, name } = identityOf(object);
    return [kind, name, name ? '' : stringAt(object, 'metadata', 'generateName')].join('\0');
  };
  const lookUp = (key: typeof keyOf): Namesakes['anywhere'] => {
    let groups: ReadonlyMap<string, readonly JsonMap[]> | undefined;
    return (object) => (groups ??= groupBy(objects, key)).get(key(object)) ?? [];
  };
  return { anywhere: lookUp(keyOf), inNamespace: lookUp((object) => canonicalJson(placed(object))) };
}

function named(object: JsonMap): Target {
  const prefix = stringAt(object, 'metadata', 'generateName');
  return {
    ...stated(object, 'kind'),
    ...stated(object, 'metadata', 'name'),
    ...(prefix && !identityOf(object).name && { '/metadata/generateName': prefix }),
  };
}

function placed(object: JsonMap): Target {
  return { ...named(object), ...stated(object, 'metadata', 'namespace') };
}

/** A target that tests a field for its current value, or for its absence. Empty if the field's parent is missing. */
function stated(object: JsonMap, ...keys: readonly string[]): Target {
  const value = at(object, ...keys) ?? null;
  return isMap(at(object, ...keys.slice(0, -1))) ? { [`/${keys.join('/')}`]: value } : {};
}
