import { groupBy } from '../../model/object/group-by.ts';
import { canonicalJson } from '../../model/object/json-text.ts';
import type { Subject } from './subject.ts';

/** The two manifests of one object. One is missing for an object that was added or removed. */
export type Pair =
  | { readonly left: Subject; readonly right: Subject }
  | { readonly left: Subject; readonly right?: undefined }
  | { readonly left?: undefined; readonly right: Subject };

/** Pairs manifests by kind, namespace and name, in the right side's order. Those that only the left has come last. */
export function pairByName(given: readonly Subject[], right: readonly Subject[]): Pair[] {
  const left = asOneFile(given, right);
  const [lefts, rights] = [groupBy(left, (one) => one.key), groupBy(right, (one) => one.key)];
  const partners = new Map<Subject, Subject>();
  for (const [key, group] of rights) pairSameName(lefts.get(key) ?? [], group, partners);
  const paired = new Set(partners.values());
  return [
    ...right.map((one): Pair => ({ left: partners.get(one), right: one }) as Pair),
    ...left.filter((one) => !paired.has(one)).map((one): Pair => ({ left: one })),
  ];
}

/** Documents without a kind are paired by file name. If each side is one file, the two names need not be equal. */
function asOneFile(left: readonly Subject[], right: readonly Subject[]): readonly Subject[] {
  const isPlain = ({ identity, nameless }: Subject): boolean => nameless && !identity.kind;
  const plain = right.find(isPlain);
  const isOneFile = (side: readonly Subject[]): boolean =>
    side.every(({ source }) => source.file === side[0]?.source.file);
  if (!plain || !isOneFile(left) || !isOneFile(right)) return left;
  return left.map((one) => (isPlain(one) ? { ...one, key: plain.key } : one));
}

/** Among manifests that share a name, the last ones pair up first, then equal ones, and the rest in their order. */
function pairSameName(left: readonly Subject[], right: readonly Subject[], partners: Map<Subject, Subject>): void {
  if (left.length === 1 && right.length === 1) return void partners.set(right[0] as Subject, left[0] as Subject);
  const free = new Set(left);
  const take = (one: Subject, partner: Subject | undefined): void => {
    if (partner && free.delete(partner)) partners.set(one, partner);
  };
  // The last copy is the one that an apply leaves, so the same copies in another order are a difference.
  const last = right.at(-1);
  if (last && !last.nameless) take(last, left.at(-1));
  if (left.length > 1 || right.length > 1) {
    const text = (one: Subject): string => canonicalJson(one.object);
    const identical = groupBy([...free].reverse(), text);
    for (const one of right) if (!partners.has(one)) take(one, identical.get(text(one))?.pop());
  }
  const rest = free.values();
  for (const one of right) if (!partners.has(one)) take(one, rest.next().value);
}
