import { groupBy } from '../../../model/object/group-by.ts';
import { groupKind } from '../../../model/object/identity.ts';
import type { DiffCaveat } from '../result.ts';
import { type Pair, type Subject, kindAcrossVersions } from './pair.ts';
import { type Likeness, type Profile, likeness, profileOf, rarityWeigher } from './similarity.ts';

interface Candidate extends Likeness {
  readonly left: Subject;
  readonly right: Subject;
}

/** The search for renames among the objects of one kind and namespace. */
interface Search {
  readonly lefts: readonly Subject[];
  /** The added objects that reached MAX_CANDIDATES before all similar removed objects were tried. */
  readonly cutShort: readonly Subject[];
  readonly candidates: readonly Candidate[];
}

/** With up to this many removed objects, each added one is scored against them all. */
const FEW = 100;
/** With more, each is scored against at most this many, which keeps the work linear. */
const MAX_CANDIDATES = 16;
/** Only this many of a name's last words are used to find candidates. */
const MAX_WORDS = 16;
/** Their names say which API they serve, so one with another name is a different object. */
const NEVER_RENAMED = new Set(['CustomResourceDefinition.apiextensions.k8s.io', 'APIService.apiregistration.k8s.io']);

/** Joins a removed and an added object of one kind and namespace wherever they are alike. */
export function pairRenames(pairs: readonly Pair[]): { pairs: readonly Pair[]; caveats: DiffCaveat[] } {
  if (pairs.every(({ left }) => left) || pairs.every(({ right }) => right)) return { pairs, caveats: [] };
  const subjectOf = ({ left, right }: Pair): Subject => right ?? left;
  const eligible = [...groupBy(pairs, (pair) => subjectOf(pair).key).values()]
    .flatMap((sameName) => (sameName.length === 1 ? sameName : []))
    .filter((pair) => !subjectOf(pair).nameless && subjectOf(pair).identity.kind)
    .filter((pair) => !NEVER_RENAMED.has(groupKind(subjectOf(pair).identity)));
  const groups = groupBy(eligible, (pair) => subjectOf(pair).key.split('\0', 2).join('\0'));
  const searches = [...groups.values()].map(search);
  const partners = choose(searches.flatMap(({ candidates }) => candidates));
  const taken = new Set(partners.values());
  const unsure = searches.flatMap(({ lefts, cutShort }) => {
    const missed = lefts.some((left) => !taken.has(left)) && cutShort.find((right) => !partners.has(right));
    return missed ? [kindAcrossVersions(missed.identity)] : [];
  });
  return {
    pairs: pairs.flatMap((pair): Pair[] => {
      if (!pair.right) return taken.has(pair.left) ? [] : [pair];
      const left = partners.get(pair.right);
      return [left ? { left, right: pair.right } : pair];
    }),
    caveats: [...new Set(unsure)].map((kind) => ({
      code: 'RENAME_SEARCH_LIMITED',
      message: `each added ${kind} was compared with only ${MAX_CANDIDATES} of those removed, so a rename may have been missed`,
    })),
  };
}

/** Picks the left partner of each right object: sure matches by score, then unsure ones with the same name prefixes. */
function choose(candidates: readonly Candidate[]): Map<Subject, Subject> {
  const partners = new Map<Subject, Subject>();
  const taken = new Set<Subject>();
  const known = new Set<string | undefined>();
  const take = ({ left, right, prefixes }: Candidate): void => {
    if (taken.has(left) || partners.has(right)) return;
    taken.add(left);
    partners.set(right, left);
    known.add(prefixes);
  };
  const best = (some: readonly Candidate[]): Candidate[] => some.toSorted((one, other) => other.score - one.score);
  best(candidates.filter(({ sure }) => sure)).forEach(take);
  best(candidates.filter(({ sure, prefixes }) => !sure && known.has(prefixes))).forEach(take);
  return partners;
}

function search(group: readonly Pair[]): Search {
  if (group.every(({ left }) => left) || group.every(({ right }) => right))
    return { lefts: [], cutShort: [], candidates: [] };
  const removed = group.flatMap(({ left, right }) => (right ? [] : [profileOf(left)]));
  const added = group.flatMap(({ left, right }) => (left ? [] : [profileOf(right)]));
  const kept = group.flatMap(({ left, right }) => (left && right ? [profileOf(right)] : []));
  // An object that kept its name is counted twice, once for each side.
  const weigh = rarityWeigher([...removed, ...added, ...kept, ...kept]);
  const [lefts, rights] = [removed.map(weigh), added.map(weigh)];

  const findCandidates = candidateFinder(lefts);
  const lists = rights.map((right) => ({ right, ...findCandidates(right) }));
  return {
    lefts: lefts.map(({ subject }) => subject),
    cutShort: lists.flatMap(({ right, complete }) => (complete ? [] : [right.subject])),
    candidates: lists.flatMap(({ right, candidates }) =>
      candidates.flatMap((left) => {
        const found = likeness(left, right);
        return found ? [{ ...found, left: left.subject, right: right.subject }] : [];
      }),
    ),
  };
}

/** Returns a function that finds the objects sharing the rarest traits with a given one. `complete` if it found all. */
function candidateFinder(
  lefts: readonly Profile[],
): (right: Profile) => { candidates: readonly Profile[]; complete: boolean } {
  if (lefts.length <= FEW) return () => ({ candidates: lefts, complete: true });
  const holders = new Map<string, Profile[]>();
  for (const left of lefts)
    for (const searchKey of searchKeysOf(left)) if (!holders.get(searchKey)?.push(left)) holders.set(searchKey, [left]);
  return (right) => {
    const lists = [...searchKeysOf(right)].map((searchKey) => holders.get(searchKey) ?? []);
    const found = new Set<Profile>();
    for (const list of lists.sort((one, other) => one.length - other.length)) {
      for (const left of list) {
        if (found.size === MAX_CANDIDATES && !found.has(left)) return { candidates: [...found], complete: false };
        found.add(left);
      }
    }
    return { candidates: [...found], complete: true };
  };
}

/** The keys to find candidates by. A name's prefixes and suffixes can be rare even when each of its words is common. */
function searchKeysOf({ parts: all, words, content }: Profile): Set<string> {
  const parts = all.slice(-MAX_WORDS);
  const runs = parts.flatMap((_, at) => [parts.slice(at).join('-'), parts.slice(0, at + 1).join('-')]);
  return new Set([...runs, ...words.weights.keys(), ...content.weights.keys()]);
}
