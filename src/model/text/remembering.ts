const MAX_ENTRIES = 1000;
const MAX_LENGTH = 200;

/** A pure function of a short text, which keeps its results. The same few keys, amounts and images fill every set. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    const found = known.get(text);
    if (found !== undefined) return found;
    if (text.length > MAX_LENGTH) return compute(text);
    if (known.size >= MAX_ENTRIES) known.clear();
    // A slice of a file's text would keep all of that text in memory.
    const copy = text.split('').join('');
    const result = compute(copy);
    known.set(copy, result);
    return result;
  };
}
