const INVISIBLE = /[\p{C}\u2028\u2029]/gu;

/** Quotes a shell word. Unprintable characters are written as octal escapes, so that the user sees all that runs. */
function shellWord(word: string): string {
  if (/^[\w./:@,+-][\w./:@,+=-]*$/.test(word)) return word;
  if (!word.match(INVISIBLE)) return `'${word.replaceAll("'", String.raw`'\''`)}'`;
  const bytes = (text: string): string =>
    [...new TextEncoder().encode(text)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  return `$'${word.replace(/['\\!]/g, bytes).replace(INVISIBLE, bytes)}'`;
}

/** A command that is ready to paste into bash or zsh. */
export function commandLine(words: readonly string[]): string {
  return words.map(shellWord).join(' ');
}
