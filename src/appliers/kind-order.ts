import { compareText } from '../model/text/text-order.ts';

/** Compares two kinds by their place in a list of words. Kinds that it lacks come last, by their names. */
export function kindOrder(list: string): (left: string, right: string) => number {
  const ranks = new Map(list.split(/\s+/).map((kind, index) => [kind, index]));
  const rank = (kind: string): number => ranks.get(kind) ?? ranks.size;
  return (left, right) => rank(left) - rank(right) || compareText(left, right);
}
