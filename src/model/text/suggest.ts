/** The candidate that a word is most likely a misspelling of, if any is close. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let limit = word.length > 5 ? 2 : 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > limit) continue;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (distance <= limit) [best, limit] = [candidate, distance - 1];
  }
  return best;
}

/** Insertions, deletions, replacements and swaps of neighbours each count as one edit. */
function editDistance(from: string, to: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: to.length + 1 }, (_, column) => column);
  const cell = (row: readonly number[], column: number): number => row[column] ?? Infinity;
  for (let i = 1; i <= from.length; i++) {
    const row = [i];
    for (let j = 1; j <= to.length; j++) {
      const replace = cell(previous, j - 1) + (from[i - 1] === to[j - 1] ? 0 : 1);
      const swap = from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1] ? cell(older, j - 2) + 1 : Infinity;
      row.push(Math.min(cell(previous, j) + 1, cell(row, j - 1) + 1, replace, swap));
    }
    [older, previous] = [previous, row];
  }
  return cell(previous, to.length);
}
