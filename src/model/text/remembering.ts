const MAX_ENTRIES = 1000;
const MAX_LENGTH = 200;

/** Caches a pure function of a short string. Use it only for a small set of arguments, such as field names. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    const found = known.get(text);
    if (found !== undefined) return found;
    if (text.length > MAX_LENGTH) return compute(text);
    if (known.size >= MAX_ENTRIES) known.clear();
    // V8 keeps a whole file's text in memory for as long as a slice of it lives, so the key is copied.
    const copy = text.split('').join('');
    const result = compute(copy);
    known.set(copy, result);
    return result;
  };
}
