import { compareText } from '../model/text/text-order.ts';

/** Compares two kinds by their position in a list. Kinds that are not listed come last, sorted by name. */
export function kindOrder(list: string): (left: string, right: string) => number {
  const ranks = new Map(list.split(/\s+/).map((kind, index) => [kind, index]));
  const rank = (kind: string): number => ranks.get(kind) ?? ranks.size;
  return (left, right) => rank(left) - rank(right) || compareText(left, right);
}
