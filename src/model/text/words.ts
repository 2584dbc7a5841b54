/** `1 field`, `2 fields`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** `a`, `a and b`, `a, b and c`. */
export function listOf(words: readonly string[]): string {
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} and ${words.at(-1)}` : words.join('');
}

/** `a, b and 3 more`, where more than `limit` words are given. */
export function firstOf(words: readonly string[], limit: number): string {
  const more = words.length > limit ? ` and ${words.length - limit} more` : '';
  return words.slice(0, limit).join(', ') + more;
}

/** The text, or its first `length` characters and an ellipsis. */
export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/\p{Surrogate}$/u, '')}…` : text;
}

/** `3 valid`, `1 refused`: each amount that is not zero, with its words. */
export function tallies(rows: readonly (readonly [amount: number, words: string])[]): string[] {
  return rows.flatMap(([amount, words]) => (amount ? `${amount} ${words}` : []));
}
